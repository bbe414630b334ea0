// Package policyfile writes generated DomainPolicies for a person to read and apply.
package policyfile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
)

const (
	// ReviewAnnotation holds what a person should decide about a policy.
	ReviewAnnotation = v1alpha1.GroupName + "/review"
	// maxItems is the schema's bound on hosts and namespaces.
	maxItems = 1000
)

// New returns the policies that say spec, which is one unless a list is too long for
// the schema. They are named "family.subject", then "family-2.subject" and so on.
func New(family, subject string, spec v1alpha1.DomainPolicySpec, review string) []v1alpha1.DomainPolicy {
	var policies []v1alpha1.DomainPolicy
	for _, hosts := range chunks(spec.Hosts) {
		for _, namespaces := range chunks(spec.Namespaces) {
			name := family
			if len(policies) > 0 {
				name = fmt.Sprintf("%s-%d", family, len(policies)+1)
			}
			p := v1alpha1.DomainPolicy{
				TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainPolicy"},
				// Argo CD applies everything else in wave 0.
				ObjectMeta: metav1.ObjectMeta{Name: fit(name, subject), Annotations: map[string]string{"argocd.argoproj.io/sync-wave": "-1"}},
				Spec:       spec,
			}
			p.Spec.Hosts, p.Spec.Namespaces = hosts, namespaces
			if review != "" {
				p.Annotations[ReviewAnnotation] = review
			}
			policies = append(policies, p)
		}
	}
	return policies
}

func chunks(items []string) [][]string {
	if len(items) == 0 {
		return [][]string{nil}
	}
	return slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(items))), maxItems))
}

func fit(family, subject string) string {
	if name := family + "." + subject; len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	return fmt.Sprintf("%s.%.16x", family, sha256.Sum256([]byte(subject)))
}

// Write writes policies as YAML documents.
func Write(w io.Writer, policies []v1alpha1.DomainPolicy) error {
	var out strings.Builder
	for i := range policies {
		data, err := yaml.Marshal(&policies[i])
		if err != nil {
			return err
		}
		out.WriteString("---\n")
		if review := policies[i].Annotations[ReviewAnnotation]; review != "" {
			out.WriteString("# REVIEW: " + text.Line(review) + "\n")
		}
		out.Write(data)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
