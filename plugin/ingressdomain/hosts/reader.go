package hosts

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// Reader finds the uses of Ingresses. The zero Reader knows the built-in
// annotations.
type Reader struct {
	extra map[string]syntax
}

// NewReader returns a Reader that also reads hostKeys as comma-separated lists of
// hosts and rawConfigKeys as snippets. A built-in key is read both ways, so adding
// one never hides a use.
func NewReader(hostKeys, rawConfigKeys []string) Reader {
	extra := make(map[string]syntax, len(hostKeys)+len(rawConfigKeys))
	for _, key := range hostKeys {
		extra[key] = hostList
	}
	for _, key := range rawConfigKeys {
		extra[key] = snippet
	}
	return Reader{extra: extra}
}

// Uses returns the uses of ing: rules, TLS, the default backend, then annotations
// by key. The hosts in the spec must have passed the API server's validation.
func (r Reader) Uses(ing *networkingv1.Ingress) []Use {
	spec := &ing.Spec
	uses := make([]Use, 0, len(spec.Rules)+len(spec.TLS))
	for i := range spec.Rules {
		host := spec.Rules[i].Host
		uses = append(uses, Use{Kind: kindOf(host), Value: host, place: inRule, outer: int32(i)})
	}
	for i := range spec.TLS {
		for j, host := range spec.TLS[i].Hosts {
			if host != "" && !isIP(host) {
				uses = append(uses, Use{Kind: kindOf(host), Value: host, place: inTLS, outer: int32(i), inner: int32(j)})
			}
		}
	}
	if spec.DefaultBackend != nil {
		kind := DefaultBackend
		if len(spec.Rules) == 0 {
			kind = CatchAll
		}
		uses = append(uses, Use{Kind: kind, place: inDefaultBackend})
	}

	for _, key := range r.knownKeys(ing.Annotations) {
		found := &collector{uses: uses, key: key, rules: spec.Rules}
		if read := syntaxOf(key); read != nil {
			read(found, ing.Annotations[key])
		}
		if read := r.extra[key]; read != nil {
			read(found, ing.Annotations[key])
		}
		uses = found.uses
	}
	return uses
}

func (r Reader) knownKeys(annotations map[string]string) []string {
	var keys []string
	for key := range annotations {
		if r.knows(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (r Reader) knows(key string) bool {
	return r.extra[key] != nil || syntaxOf(key) != nil
}

func kindOf(host string) Kind {
	switch {
	case host == "":
		return CatchAll
	case strings.HasPrefix(host, "*."):
		return Wildcard
	default:
		return Name
	}
}
