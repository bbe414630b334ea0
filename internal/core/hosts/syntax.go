package hosts

import (
	"cmp"
	"encoding/json"
	"strings"
)

// A syntax reads the value of an annotation as its controller does.
type syntax func(found *collector, value string)

func snippet(found *collector, value string) {
	if strings.TrimSpace(value) != "" {
		found.add(RawConfig, value)
	}
}

func oneHost(found *collector, value string) {
	found.host(value)
}

func hostList(found *collector, value string) {
	for item := range strings.SplitSeq(value, ",") {
		found.host(item)
	}
}

// onlyHosts is a hostList that replaces all that the object is matched by, so with no item it matches everything.
func onlyHosts(found *collector, value string) {
	if hostList(found, value); items(value).Len() == 0 {
		found.add(CatchAll, "")
	}
}

// gardenerNames is dnsNames, in which two words stand for the hosts of the object's spec.
func gardenerNames(found *collector, value string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "*" && item != "all" {
			dnsNames(found, strings.TrimPrefix(item, "@."))
		}
	}
}

// nginxServerNames is a hostList in which ".x" means both x and "*.x".
func nginxServerNames(found *collector, value string) {
	for item := range strings.SplitSeq(value, ",") {
		parent, dotted := strings.CutPrefix(strings.TrimSpace(item), ".")
		if name, ok := Fold(parent); dotted && ok && KindOf(name) == Name {
			found.host(name)
			found.host("*." + name)
		} else {
			found.host(item)
		}
	}
}

// isYes takes for yes all that any of the controllers does.
func isYes(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return value == "1" || value == "t" || value == "true"
}

// wwwTwins adds or removes "www." on each routed host.
func wwwTwins(found *collector, value string) {
	if !isYes(value) {
		return
	}
	for _, use := range found.own {
		if use.Kind != Name || !use.routes() {
			continue
		}
		twin, hadWWW := strings.CutPrefix(use.Value, "www.")
		if !hadWWW {
			twin = "www." + use.Value
		}
		found.host(twin)
	}
}

// mcpServer makes Higress match every host, unless a second annotation lists some.
func mcpServer(found *collector, value string) {
	if isYes(value) && items(cmp.Or(found.annotations[nginx+mcpDomains], found.annotations[higress+mcpDomains])).Len() == 0 {
		found.host("*")
	}
}

// pathMatcher is pasted into a Traefik rule, where other text can match other hosts.
func pathMatcher(found *collector, value string) {
	if value != "Path" && value != "PathPrefix" && value != "PathRegexp" {
		snippet(found, value)
	}
}

// albConditions decodes into structs as the controller does, so member names match
// in any case.
func albConditions(found *collector, value string) {
	var conditions []struct {
		Field            string
		HostHeaderConfig struct{ Values, RegexValues []string }
	}
	if err := json.Unmarshal([]byte(value), &conditions); err != nil {
		snippet(found, value)
		return
	}
	for _, condition := range conditions {
		if condition.Field != "host-header" {
			continue
		}
		config := condition.HostHeaderConfig
		if len(config.Values)+len(config.RegexValues) == 0 {
			found.add(RawConfig, condition.Field)
		}
		for _, host := range config.Values {
			found.host(host)
		}
		for _, regex := range config.RegexValues {
			found.add(RawConfig, regex)
		}
	}
}

// dnsNames is a hostList from which external-dns removes every space.
func dnsNames(found *collector, value string) {
	for item := range strings.SplitSeq(strings.ReplaceAll(value, " ", ""), ",") {
		found.host(AsRecord(item))
	}
}

func commonName(found *collector, value string) {
	if name, ok := InCommonName(value); ok {
		found.host(name)
	}
}
