package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	namespacePlaceholder = "{namespace}"
	flatLabel            = "*-" + namespacePlaceholder
	namePlaceholder      = "{name}"
)

// pattern is a valid entry of spec.hosts.
type pattern string

func parsePattern(text string) (pattern, error) {
	if len(text) > validation.DNS1123SubdomainMaxLength {
		return "", fmt.Errorf("must be at most %d characters", validation.DNS1123SubdomainMaxLength)
	}
	labels := strings.Split(strings.TrimPrefix(text, "*."), ".")
	if labels[0] == flatLabel && !strings.HasPrefix(text, "*.") {
		labels[0] = "x"
	} else if i := slices.Index(labels, namespacePlaceholder); i >= 0 {
		labels[i] = "x"
	}
	if !isName(strings.Join(labels, ".")) {
		return "", errors.New(`must be a lower-case hostname, optionally after "*.", in which one whole label may be "{namespace}", or else the first "*-{namespace}"`)
	}
	return pattern(text), nil
}

// split returns the labels that a host must end in, and whether it must have more.
func (p pattern) split() (suffix string, wildcard bool) {
	return strings.CutPrefix(string(p), "*.")
}

// isFlat reports whether a label can be something, a hyphen, and a namespace. The placeholder
// stands for all labels.
func isFlat(label string) bool { return strings.Contains(label, "-") || label == namespacePlaceholder }

// cutLast splits off the rightmost label.
func cutLast(name string) (rest, label string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

func isName(text string) bool {
	return len(validation.IsDNS1123Subdomain(text)) == 0
}

func expand(template, namespace, name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(template, namespacePlaceholder, namespace), namePlaceholder, name)
}
