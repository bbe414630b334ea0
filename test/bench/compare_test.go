package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// The two policies judge rule and TLS hosts, with one map lookup for each.
const (
	admissionPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owners}
spec:
  %s
  matchConstraints:
    resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]
  validations:
  - expression: object.spec.?rules.orValue([]).map(r, r.host).all(h, %[3]s)
  - expression: object.spec.?tls.orValue([]).all(t, t.hosts.all(h, %[3]s))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owners}
spec: {policyName: owners, validationActions: [Deny], %[2]s}
`
	inTable      = `params.data[h.substring(h.indexOf('.') + 1)] == request.namespace`
	inAnnotation = `h.endsWith('.' + namespaceObject.metadata.annotations['example.com/domain'])`
)

// BenchmarkCompare has the writes that cost more than a verdict, and other ways to guard a host.
func BenchmarkCompare(b *testing.B) {
	stock, table, annotated, plugin := startStock(b), startStock(b), startStock(b), startFull(b)
	hooked, certified := fillWithPolicies(b, startHooked(b, 1, "namespaceBudget: 1Gi")), fillWithPolicies(b, startCertified(b, "namespaceBudget: 1Gi"))
	var owners strings.Builder
	for i := range stored {
		fmt.Fprintf(&owners, "%s.example.com: a, ", cluster.Numbered(i))
	}
	table.Apply(b, cluster.Objects(b, "{apiVersion: v1, kind: ConfigMap, metadata: {name: owners, namespace: default}, data: {"+owners.String()+"}}")...)
	table.Apply(b, cluster.Objects(b, fmt.Sprintf(admissionPolicy, "paramKind: {apiVersion: v1, kind: ConfigMap}",
		"paramRef: {name: owners, namespace: default, parameterNotFoundAction: Deny}", inTable))...)
	annotated.Apply(b, cluster.Objects(b, fmt.Sprintf(admissionPolicy, "", "", inAnnotation)+
		"---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {example.com/domain: "+domain+"}}}")...)
	for _, s := range []*cluster.Server{table, annotated, plugin, hooked, certified} {
		fixture.Eventually(b, func() error {
			if s.Create(b.Context(), fixture.Ingress("a", "probe", fixture.Hosts("*.example.net")), metav1.DryRunAll).Err == nil {
				return fmt.Errorf("%s enforces nothing", s.Log)
			}
			return s.Create(b.Context(), fixture.Ingress("a", "probe", fixture.Hosts("www."+domain)), metav1.DryRunAll).Err
		})
	}
	awaitRest(b, hooked, 5*time.Minute) // The controllers write the statuses.
	awaitRest(b, certified, 5*time.Minute)

	created := &variant{name: "stock create", send: creating(b, stock, domain)}
	variants := []*variant{
		created,
		{name: "plugin, a policy's name", baseline: created, send: creating(b, plugin, domain)},
		{name: "plugin, new first-come name", baseline: created, send: creating(b, plugin, "example.org")},
		{name: "a HostClaim alone", baseline: created, send: func(ctx context.Context, name string) error {
			_, err := plugin.Claims().Create(ctx, fixture.Claim(name+".example.net", "default"), metav1.CreateOptions{})
			return err
		}},
		{name: "webhook, by its APIService", baseline: created, send: creating(b, hooked, domain)},
		{name: "webhook, by clientCA", baseline: created, send: creating(b, certified, domain)},
		{name: "policy, ConfigMap table", baseline: created, send: creating(b, table, domain)},
		{name: "policy, namespace annotation", baseline: created, send: creating(b, annotated, domain)},
	}
	defer profile(b, map[string]*cluster.Server{"stock": stock, "plugin": plugin, "hooked": hooked})()
	measure(b, enoughForMedian, variants)
	printRatios(b, variants)
}
