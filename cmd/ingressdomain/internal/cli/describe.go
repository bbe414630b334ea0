package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// policyJSON is a policy, as far as it bears on one of its patterns.
type policyJSON struct {
	Name              string                      `json:"name"`
	Configured        bool                        `json:"configured,omitempty"`
	Namespaces        []string                    `json:"namespaces,omitempty"`
	NamespaceSelector *v1alpha1.NamespaceSelector `json:"namespaceSelector,omitempty"`
	Sharing           v1alpha1.Sharing            `json:"sharing"`
	Wildcards         v1alpha1.WildcardMode       `json:"wildcards"`
	Enforcement       v1alpha1.Enforcement        `json:"enforcement"`
	Paths             []v1alpha1.PathPrefix       `json:"paths,omitempty"`
	Through           *v1alpha1.Entrances         `json:"through,omitempty"`
	Contact           string                      `json:"contact,omitempty"`
	// Proved is set if DomainProofs give it.
	Proved bool `json:"proved,omitempty"`
}

func describePolicy(ref policy.Ref, p *v1alpha1.DomainPolicy) policyJSON {
	return policyJSON{
		Name: ref.Name, Configured: ref.Configured,
		Namespaces: p.Spec.Namespaces, NamespaceSelector: p.Spec.NamespaceSelector,
		Sharing:     cmp.Or(p.Spec.Sharing, v1alpha1.SharingShared),
		Wildcards:   cmp.Or(p.Spec.Wildcards, v1alpha1.WildcardsExclusive),
		Enforcement: cmp.Or(p.Spec.Enforcement, v1alpha1.EnforcementDeny),
		Paths:       p.Spec.Paths, Through: p.Spec.Through, Contact: p.Spec.Contact, Proved: p.Spec.Proof != nil,
	}
}

func describeOwners(listed []string, selector *v1alpha1.NamespaceSelector) string {
	var owners []string
	if len(listed) > 0 {
		owners = append(owners, text.Some(listed))
	}
	if selector != nil {
		owners = append(owners, describeSelector(selector))
	}
	return cmp.Or(strings.Join(owners, " and "), "nobody")
}

// String leaves out what has its default value. A tenant is not told a policy's name.
func (p policyJSON) String() string {
	subject := "owned by "
	if p.Proved {
		subject = "proved by "
	} else if p.Name != "" {
		subject = policy.Ref{Name: p.Name, Configured: p.Configured}.String() + " for "
	}
	text := subject + describeOwners(p.Namespaces, p.NamespaceSelector) + p.limits()
	if p.Sharing == v1alpha1.SharingFirstCome {
		text += ", as a first-come pool"
	}
	if p.Wildcards != v1alpha1.WildcardsExclusive {
		text += ", with wildcards: " + string(p.Wildcards)
	}
	if p.Enforcement == v1alpha1.EnforcementWarn {
		text += ", rehearsed only"
	}
	if p.Contact != "" {
		text += ", contact " + strconv.Quote(p.Contact)
	}
	return text
}

func (p policyJSON) limits() (limits string) {
	if len(p.Paths) > 0 {
		paths := make([]string, len(p.Paths))
		for i, path := range p.Paths {
			paths[i] = string(path)
		}
		limits = ", at " + text.Some(paths)
	}
	return limits + describeThrough(p.Through)
}

func describeThrough(through *v1alpha1.Entrances) string {
	if through == nil {
		return ""
	}
	all := slices.Concat(through.Classes, through.Gateways, through.ALBGroups, through.Selectors, through.EntryPoints)
	for _, port := range through.Ports {
		all = append(all, fmt.Sprint("port ", port))
	}
	return ", through " + text.Some(all)
}

// grantJSON is a DomainGrant, as far as it bears on one of its hosts.
type grantJSON struct {
	Namespace  string   `json:"namespace"`
	Name       string   `json:"name"`
	Namespaces []string `json:"namespaces,omitempty"`
	// Selects is set if it has a namespaceSelector.
	Selects  bool     `json:"selects,omitempty"`
	Paths    []string `json:"paths,omitempty"`
	HandOver bool     `json:"handOver,omitempty"`
}

func describeGrant(object *kinds.Object) grantJSON {
	g := grantJSON{Namespace: object.Namespace, Name: object.Name, Paths: object.Grant.Paths(), HandOver: object.Grant.HandsOver()}
	g.Namespaces, g.Selects = object.Grant.Namespaces()
	return g
}

func (g grantJSON) String() string {
	grantees := slices.Clone(g.Namespaces)
	if g.Selects {
		grantees = append(grantees, "namespaces by label")
	}
	described := fmt.Sprintf("DomainGrant %s/%s to %s", g.Namespace, g.Name, text.Some(grantees))
	if g.Name == "" { // A tenant is not told who lends.
		described = "lent to " + text.Some(grantees)
	}
	if g.HandOver {
		described += ", to hand over"
	}
	if len(g.Paths) > 0 {
		described += ", at " + text.Some(g.Paths)
	}
	return described
}

func describeSelector(selector *v1alpha1.NamespaceSelector) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, key+"="+string(selector.MatchLabels[key]))
	}
	for _, requirement := range selector.MatchExpressions {
		terms = append(terms, strings.TrimSuffix(fmt.Sprintf("%s %s %v", requirement.Key, requirement.Operator, requirement.Values), " []"))
	}
	if len(terms) == 0 {
		return "all namespaces"
	}
	return "namespaces with " + strings.Join(terms, ", ")
}
