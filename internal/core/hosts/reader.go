package hosts

import (
	"maps"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Reader finds the uses in annotations. The zero Reader knows the built-in keys.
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

// AppendAnnotations appends the uses of annotations, by key, to those of the object's
// spec, from which some annotations derive their hosts.
func (r Reader) AppendAnnotations(uses []Use, at *Place, annotations map[string]string) []Use {
	if at.Bearer == 0 {
		return uses
	}
	var keys []string
	for key := range annotations {
		if r.knows(key, at.Bearer) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return uses
	}
	slices.Sort(keys)

	found := &collector{uses: uses, own: uses, annotations: annotations, seen: sets.New[Use]()}
	for _, key := range keys {
		found.next = Use{place: at, key: unique.Make(key)}
		for _, m := range [...]meaning{*meaningOf(key, at.Bearer), {syntax: r.extra[key]}} {
			if m.syntax != nil {
				found.next.Role = m.role
				m.syntax(found, annotations[key])
			}
		}
	}
	return found.uses
}

// KnowsAny reports whether annotations at a place can have a use.
func (r Reader) KnowsAny(at *Place, annotations map[string]string) bool {
	for key := range annotations {
		if r.knows(key, at.Bearer) {
			return true
		}
	}
	return false
}

// Keys returns, sorted, the keys that count at a place, and the stems of those that are
// known by how they begin.
func (r Reader) Keys(at *Place) (keys, stems []string) {
	keys = slices.Collect(maps.Keys(r.extra))
	for _, m := range meanings {
		if m.bearers&at.Bearer != 0 && m.isStem {
			stems = append(stems, m.key)
		} else if m.bearers&at.Bearer != 0 {
			keys = append(keys, m.key)
		}
	}
	slices.Sort(keys)
	slices.Sort(stems)
	return keys, stems
}

// HostKeys returns, sorted, the built-in keys that list hosts. One that ends in "*" stands for every longer one too.
func HostKeys() []string {
	keys := sets.New[string]()
	for _, row := range table {
		found := &collector{seen: sets.New[Use]()}
		if row.syntax(found, "a.test"); slices.ContainsFunc(found.uses, func(use Use) bool { return use.Kind == RawConfig }) {
			continue
		}
		for _, prefix := range row.prefixes {
			for _, name := range row.names {
				keys.Insert(prefix + name)
			}
		}
	}
	return sets.List(keys)
}

func (r Reader) knows(key string, bearer Bearer) bool {
	return meaningOf(key, bearer).syntax != nil || r.extra[key] != nil
}
