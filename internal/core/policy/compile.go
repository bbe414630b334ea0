package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// Ref identifies a policy. A stored and a configured policy may share a name.
type Ref struct {
	Name string
	// Configured is set for a policy from the plugin's configuration.
	Configured bool
}

func (r Ref) String() string {
	if r.Configured {
		return "configured policy " + strconv.Quote(r.Name)
	}
	return "DomainPolicy " + strconv.Quote(r.Name)
}

// tier says which views see a policy.
type tier uint8

const (
	enforced  tier = iota // Every view.
	rehearsed             // Only the rehearsal.
	tiers
)

// Policy is a DomainPolicy, reduced to what verdicts need. It is immutable.
type Policy struct {
	ref         Ref
	patterns    []pattern
	namespaces  []string  // Sorted.
	selector    *selector // Nil without a namespaceSelector.
	privileges  []v1alpha1.Privilege
	wildcards   v1alpha1.WildcardMode
	defaultHost string
	paths       []prefix   // With none, it is "/".
	through     *entrances // Nil for any.
	contact     string
	permits     map[permitKey][]permit
	hold        time.Duration // Zero if it sets none.
	proof       *v1alpha1.ProvedBy
	adopted     bool
	firstCome   bool
	tier        tier
	drafted     bool

	// twin is a copy of the policy that holds its "*-{namespace}" patterns. It has them as
	// "{namespace}", since the two are equally specific. flat marks that copy.
	twin *Policy
	flat bool
}

// Compile always returns a policy. With an error, it is one that reserves the valid
// hosts of the original and gives nothing, so that a mistake frees no name. For the
// same reason a pool stays a pool.
func Compile(in *v1alpha1.DomainPolicy) (*Policy, error) {
	p := compileReservation(in)
	err := p.compileRights(&in.Spec)
	var flat []pattern
	p.patterns = slices.DeleteFunc(p.patterns, func(pat pattern) bool {
		rest, isFlat := strings.CutPrefix(string(pat), "*-")
		if isFlat {
			flat = append(flat, pattern(rest))
		}
		return isFlat
	})
	if len(flat) > 0 {
		twin := *p
		twin.patterns, twin.flat, twin.firstCome = flat, true, true
		p.twin = &twin
	}
	return p, err
}

func compileReservation(in *v1alpha1.DomainPolicy) *Policy {
	spec := &in.Spec
	p := &Policy{ref: Ref{Name: in.Name}, firstCome: spec.Sharing == v1alpha1.SharingFirstCome, paths: compilePrefixes(spec.Paths), proof: spec.Proof}
	if spec.Enforcement == v1alpha1.EnforcementWarn {
		p.tier = rehearsed
	}
	for _, host := range spec.Hosts {
		if parsed, err := parsePattern(host); err == nil {
			p.patterns = append(p.patterns, parsed)
		}
	}
	slices.Sort(p.patterns)
	p.patterns = slices.Compact(p.patterns)
	return p
}

func (p *Policy) compileRights(spec *v1alpha1.DomainPolicySpec) error {
	if errs := Validate(spec, field.NewPath("spec")); len(errs) > 0 {
		return errs.ToAggregate()
	}
	if spec.NamespaceSelector != nil {
		p.selector = compileSelector(labelSelector(spec.NamespaceSelector))
	}
	p.namespaces = slices.Sorted(slices.Values(spec.Namespaces))
	p.privileges = slices.Clone(spec.Privileges)
	p.wildcards = cmp.Or(spec.Wildcards, v1alpha1.WildcardsExclusive)
	p.defaultHost, p.contact = spec.DefaultHost, spec.Contact
	p.permits, p.adopted = compilePermits(spec.Permits), spec.Adopted
	p.hold, _ = time.ParseDuration(spec.Hold) // With none, it is zero.
	if spec.Through != nil {
		p.through = compileEntrances(spec.Through)
	}
	return nil
}

// variants returns the policy, and its twin if it has one.
func (p *Policy) variants() []*Policy {
	if p.twin == nil {
		return []*Policy{p}
	}
	return []*Policy{p, p.twin}
}

// allPatterns has the flat patterns as "{namespace}", which matches more.
func (p *Policy) allPatterns() []pattern {
	if p.twin == nil {
		return p.patterns
	}
	return slices.Concat(p.patterns, p.twin.patterns)
}

func (p *Policy) isNarrow() bool { return len(p.paths) > 0 || p.through != nil }

func (p *Policy) lists(namespace string) bool {
	_, found := slices.BinarySearch(p.namespaces, namespace)
	return found
}

// compare orders policies, so that no message depends on the order of their arrival.
func (p *Policy) compare(other *Policy) int {
	switch {
	case p.ref.Name != other.ref.Name:
		return cmp.Compare(p.ref.Name, other.ref.Name)
	case p.ref.Configured == other.ref.Configured:
		return 0
	case p.ref.Configured:
		return 1
	default:
		return -1
	}
}
