package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

const (
	// ChallengeLabel goes before a domain in the name of its record.
	ChallengeLabel = "_ingressdomain-challenge"
	// OwnerKey begins the text of such a record.
	OwnerKey = "owner="
	// ProvedPrefix goes before a domain in the name of the policy that records its owners.
	ProvedPrefix = "proof."
)

// ProvableDomain returns a domain that was typed by a person as an Ingress would spell it. The error says what to write.
func ProvableDomain(text string) (string, error) {
	const longest = validation.DNS1123SubdomainMaxLength - len(ChallengeLabel+".")
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "*.") {
		return "", errors.New(`leave out "*.", since a proof covers every name below its domain`)
	}
	var domain string
	var err error
	if len(text) <= 4*validation.DNS1123SubdomainMaxLength { // Punycode takes quadratic time.
		domain, err = idna.Lookup.ToASCII(text)
	}
	domain = strings.TrimSuffix(domain, ".")
	switch suffix, _ := publicsuffix.PublicSuffix(domain); {
	case err != nil || !isName(domain) || hosts.IsIP(domain):
		return "", errors.New(`write a domain such as "customer.example", with no scheme, port or path`)
	case len(domain) > longest || slices.ContainsFunc(strings.Split(domain, "."), func(label string) bool { return len(label) > validation.DNS1123LabelMaxLength }):
		return "", fmt.Errorf("write a domain of at most %d characters in ASCII, and 63 in each label", longest)
	case suffix == domain:
		return "", errors.New("write a domain that you registered, and not a public suffix")
	case hosts.ServiceNamespace("x.x."+domain) != "" || hosts.ServiceNamespace(domain) != "":
		return "", errors.New("write a domain that you registered, and not one of the cluster's own")
	}
	return domain, nil
}

// RecordOf returns the record that proves a domain for a namespace.
func RecordOf(cluster, namespace, domain string) *v1alpha1.ProofRecord {
	return &v1alpha1.ProofRecord{Name: ChallengeLabel + "." + domain + ".", Type: "TXT", Value: OwnerKey + cluster + "/" + namespace}
}

// DescribeRecord spells one as in a zone file.
func DescribeRecord(r *v1alpha1.ProofRecord) string {
	return fmt.Sprintf("%s %s %q", r.Name, r.Type, r.Value)
}

// NamedBy returns the namespaces of a cluster that the texts of some records name, sorted. More
// pairs may follow the owner, after a space or a comma.
func NamedBy(cluster string, texts []string) (namespaces []string) {
	for _, text := range texts {
		first, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(text), ",", " "), " ")
		if namespace, ours := strings.CutPrefix(strings.ToLower(first), OwnerKey+cluster+"/"); ours && len(validation.IsDNS1123Label(namespace)) == 0 {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// ProvedPolicy returns the policy that records the owners of a domain.
func ProvedPolicy(domain string, owners []string, proof v1alpha1.ProvedBy) *v1alpha1.DomainPolicy {
	return &v1alpha1.DomainPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: ProvedPrefix + domain, Labels: map[string]string{v1alpha1.ProvedLabel: "true"}},
		Spec: v1alpha1.DomainPolicySpec{
			Hosts: []string{domain, "*." + domain}, Namespaces: owners, Proof: &proof,
			Sharing: v1alpha1.SharingShared, Wildcards: v1alpha1.WildcardsExclusive, Enforcement: v1alpha1.EnforcementDeny,
		},
	}
}

// proofOver returns the proved domain that governs a name or wildcard, and whether a policy does instead.
func (v View) proofOver(host string) (domain string, byPolicy bool) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	m, governed := v.governing(searchFor(host))
	if !governed || v.first(m).proof == nil {
		return "", governed
	}
	return strings.TrimPrefix(v.first(m).ref.Name, ProvedPrefix), false
}

// IsProved reports whether a proof governs a name or wildcard.
func (v View) IsProved(host string) bool {
	domain, _ := v.proofOver(host)
	return domain != ""
}

// IsProvable reports whether a proof could govern a name or wildcard.
func (v View) IsProvable(host string) bool {
	_, byPolicy := v.proofOver(host)
	return v.index.cluster != "" && !byPolicy
}

// OfferProofs adds to a namespace's violations the records that would end them.
func (v View) OfferProofs(namespace string, violations []Violation) {
	for i := 0; v.index.cluster != "" && i < len(violations); i++ {
		switch violations[i].Reason {
		case ReasonHostUnlisted, ReasonHostClaimed, ReasonHostNotOwned, ReasonHostNotVerified, ReasonWildcardUnlisted, ReasonWildcardNotOwned:
			host := violations[i].Use.Value
			proved, byPolicy := v.proofOver(host)
			registered, _ := publicsuffix.EffectiveTLDPlusOne(strings.TrimPrefix(host, "*.")) // It is empty after an error.
			if domain, err := ProvableDomain(cmp.Or(proved, registered)); err == nil && !byPolicy {
				violations[i].Proof = RecordOf(v.index.cluster, namespace, domain)
			}
		}
	}
}
