package policy

import "strings"

// Default is the answer to what a rule with no host should get.
type Default struct {
	// Host is empty if nothing is to be filled in.
	Host string
	// Obstacle says why Host is empty although a policy has a defaultHost.
	Obstacle string
	// UsedLabels is set if other namespace labels might have changed the answer.
	UsedLabels bool
}

// DefaultHost returns the host for the hostless rules of the named Ingress. The
// name is empty while the API server has yet to generate it.
func (v View) DefaultHost(namespace Namespace, name string) Default {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()

	s := subject{View: v, namespace: namespace}
	var host string
	var needsName, disagree bool
	s.through(v.giving(func(x *Index) *roster { return &x.defaultHosts }), func(p *Policy) bool {
		needsName = needsName || name == "" && strings.Contains(p.defaultHost, namePlaceholder)
		expanded := expand(p.defaultHost, namespace.Name, name)
		disagree = disagree || host != "" && host != expanded
		host = expanded
		return false
	})

	answer := Default{UsedLabels: s.usedLabels}
	switch {
	case needsName:
		answer.Obstacle = "the default host contains the name of the Ingress, which generateName leaves open"
	case disagree:
		answer.Obstacle = "the policies of this namespace disagree on the default host"
	case host != "" && !isName(host):
		answer.Obstacle = "the default host would be longer than a hostname can be"
	default:
		answer.Host = host
	}
	return answer
}
