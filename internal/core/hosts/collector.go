package hosts

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// collector gathers the uses of annotations.
type collector struct {
	uses []Use
	// own are the uses of the object's spec.
	own         []Use
	annotations map[string]string
	// next has the place and role of the annotation that is being read.
	next Use
	// seen has the uses of annotations, so that repeats cost nothing.
	seen sets.Set[Use]
}

func (c *collector) add(kind Kind, value string) {
	c.next.Kind, c.next.Value = kind, value
	if !c.seen.Has(c.next) {
		c.seen.Insert(c.next)
		c.uses = append(c.uses, c.next)
	}
}

// host adds text that stands where a controller expects a host. Whatever is neither
// a name, a wildcard nor an IP address may be a regex or a glob, so it is raw config.
func (c *collector) host(text string) {
	text = strings.TrimSpace(text)
	if text == "" || IsIP(text) {
		return
	}
	if name, ok := Fold(text); !ok {
		c.add(RawConfig, text)
	} else if !IsIP(name) {
		c.add(KindOf(name), name)
	}
}
