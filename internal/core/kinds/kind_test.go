package kinds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/fixture"
)

const dnsKey = fixture.DNSKey

// object returns an object in the namespace "own". A bare kind is one of Gateway API.
func object(ofType, spec string, annotations ...string) *unstructured.Unstructured {
	if strings.Contains(ofType, " ") {
		return fixture.Object(ofType, "own", "web", spec, annotations...)
	}
	return fixture.GatewayAPI(ofType, "own", "web", spec, annotations...)
}

func read(written, stored *unstructured.Unstructured) Footprint {
	kind := table[slices.IndexFunc(table, func(k *Kind) bool {
		return k.name == written.GetKind() && k.resource.Group == written.GroupVersionKind().Group
	})]
	var before runtime.Object
	if stored != nil {
		before = stored
	}
	return Reader{}.Read(kind, written, before)
}

func unstructuredKinds() []*Kind { return slices.DeleteFunc(All(), (*Kind).Typed) }

func describe(uses []hosts.Use) string {
	var all []string
	for _, use := range uses {
		what := map[hosts.Kind]string{hosts.CatchAll: "catch-all", hosts.OwnCatchAll: "own catch-all", hosts.RawConfig: "raw", hosts.Unreadable: "unreadable"}[use.Kind]
		if use.IsHost() {
			what = [...]string{"route", "solver", "listener", "certificate", "dns", "mention"}[use.Role] + " " + use.Value
		}
		all = append(all, use.Field()+" "+what)
	}
	return strings.Join(all, "; ")
}

type usesCase struct {
	object *unstructured.Unstructured
	want   string
}

func testUses(t *testing.T, cases map[string]usesCase) {
	t.Helper()
	for name, tc := range cases {
		if got := describe(read(tc.object, nil).Uses); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

// change says whether an update from one spec to another widens, and whether its reverse does.
type change struct {
	kind, from, to string
	widens, back   bool
}

func testChanges(t *testing.T, cases map[string]change) {
	t.Helper()
	for name, tc := range cases {
		from, to := object(tc.kind, tc.from), object(tc.kind, tc.to)
		if widens, back := read(to, from).Widens, read(from, to).Widens; widens != tc.widens || back != tc.back {
			t.Errorf("%s: it widens: %t, and its reverse: %t; want %t and %t", name, widens, back, tc.widens, tc.back)
		}
	}
}

func TestEveryVersionIsRead(t *testing.T) {
	for _, kind := range slices.DeleteFunc(unstructuredKinds(), (*Kind).AlwaysEnforced) {
		for _, version := range kind.Versions() {
			written := object(kind.resource.Group+"/"+version+" "+kind.name, "", dnsKey, "a.test")
			if got := describe(read(written, nil).Uses); !strings.HasSuffix(got, "metadata.annotations["+dnsKey+"] dns a.test") || fixture.ResourceOf(written).GroupResource() != kind.resource {
				t.Errorf("%s in %s: got %s", kind, version, got)
			}
		}
	}
}

func TestWhatCannotBeReadIsAUse(t *testing.T) {
	numbered := object("TCPRoute", "")
	numbered.Object["metadata"] = map[string]any{"annotations": map[string]any{"port": int64(80)}}
	scalar := object("Gateway", "")
	scalar.Object["spec"] = "text"
	testUses(t, map[string]usesCase{
		"a string for a list":        {object("HTTPRoute", fixture.OnEdge+", hostnames: a.test"), "spec.hostnames unreadable"},
		"a parent that is no object": {object("HTTPRoute", "parentRefs: shared, hostnames: [a.test]"), "spec.parentRefs unreadable"},
		"a field deep inside":        {object("HTTPRoute", "rules: [{matches: [{path: /}]}]"), "spec.rules.matches.path unreadable"},
		"the rest is still read":     {object("Gateway", "listeners: [{hostname: a.test, protocol: HTTP, port: http}]"), "spec.listeners.port unreadable; spec.listeners[0].hostname listener a.test"},
		"a spec that is no object":   {scalar, "spec unreadable"},
		"an annotation's number":     {numbered, "metadata.annotations unreadable"},
		"an unknown version":         {object("HTTPRoute/v2", "names: [a.test]"), "apiVersion unreadable"},
		"a host in another spelling": {object("TLSRoute", fixture.OnEdge+`, hostnames: [A.test, a.test., "*", "", "a.test:443", null]`),
			"spec.hostnames[0] unreadable; spec.hostnames[1] unreadable; spec.hostnames[2] unreadable; spec.hostnames[3] unreadable; spec.hostnames[4] unreadable; spec.hostnames[5] unreadable"},
		"a field that no verdict needs may be anything": {object("HTTPRoute", fixture.OnEdge+", hostnames: [a.test], rules: [{filters: 1}]"), "spec.hostnames[0] route a.test"},
	})
	testChanges(t, map[string]change{
		"it can still lose its finalizer": {"HTTPRoute", "hostnames: a.test", "hostnames: a.test", false, false},
		"any change of it is judged":      {"HTTPRoute", "hostnames: a.test", "hostnames: b.test", true, true},
		"so is its repair":                {"HTTPRoute", "parentRefs: 1", "", true, true},
	})
}

func TestAnnotationsWidenAnyKind(t *testing.T) {
	spec := fixture.OnEdge + ", hostnames: [a.test]"
	for name, tc := range map[string]struct {
		spec          string
		before, after []string
		widens        bool
	}{
		"a new host":                        {spec, nil, []string{dnsKey, "b.test"}, true},
		"a new DNS target":                  {spec, nil, []string{"external-dns.kubernetes.io/target", "192.0.2.1"}, true},
		"not a removed host":                {spec, []string{dnsKey, "b.test"}, nil, false},
		"not a note":                        {spec, nil, []string{"example.com/note", "b.test"}, false},
		"a host that a removal brings out":  {spec, []string{"higress.io/mcp-server", "true", "higress.io/mcp-server-match-rule-domains", "a.test"}, []string{"higress.io/mcp-server", "true"}, true},
		"a hostless route's lost restraint": {fixture.OnEdge, []string{"konghq.com/snis", "a.test"}, nil, true},
	} {
		if got := read(object("HTTPRoute", tc.spec, tc.after...), object("HTTPRoute", tc.spec, tc.before...)).Widens; got != tc.widens {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnAnnotationWidensInAVersionThatCannotBeRead(t *testing.T) {
	plain, annotated := object("HTTPRoute/v2", ""), object("HTTPRoute/v2", "", dnsKey, "victim.test")
	if gained, kept := read(annotated, plain).Widens, read(annotated, annotated).Widens; !gained || kept {
		t.Errorf("gaining it widens: %t; keeping it widens: %t", gained, kept)
	}
}

func TestPlurals(t *testing.T) {
	if got := fmt.Sprint(ingress.Plural(), gateway.Plural(), (&description{Resource: "httpproxies.a.test", Kind: "HTTPProxy"}).declare().Plural(), (&description{Resource: "mice.a.test", Kind: "Mouse"}).declare().Plural()); got != "IngressesGatewaysHTTPProxiesmice" {
		t.Errorf("got %s", got)
	}
}

// FuzzSpec checks that no spec makes a kind panic or change its object, and that
// writing an object over itself never widens.
func FuzzSpec(f *testing.F) {
	f.Add(`{"parentRefs": [{"name": "a", "sectionName": "b"}], "hostnames": ["a.test"], "rules": [{"matches": [{"headers": [{}], "method": {}}]}, null]}`)
	f.Add(`{"listeners": [{"hostname": "*.a.test", "tls": null, "allowedRoutes": {"kinds": [{}]}}], "addresses": [{}], "infrastructure": {"annotations": {"konghq.com/snis": "a"}}}`)
	f.Add(`{"routes": [{"match": "Host(\"a.test\") || !Path(\"/\")"}], "tls": {"domains": [{"sans": ["*"]}]}, "hosts": ["a/*", ""], "host": ".", "wildcardPolicy": "Subdomain"}`)
	f.Add(`{"servers": [{"hosts": ["./*"]}], "http": [{"match": [null, {"gateways": []}]}], "endpoints": [{"dnsName": "_", "recordType": "NS"}], "literalSubject": "CN=#", "request": "AA=="}`)
	f.Fuzz(func(t *testing.T, spec string) {
		for _, kind := range unstructuredKinds() {
			written := &unstructured.Unstructured{}
			if written.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "x/%s", "kind": %q, "spec": %s}`, kind.versions[0], kind.name, spec)) != nil {
				return
			}
			stored := written.DeepCopy()
			if (Reader{}).Read(kind, written, stored).Widens || !reflect.DeepEqual(written, stored) {
				t.Errorf("%s widens, or was changed", kind)
			}
		}
	})
}
