// Package bench measures what the plugin costs. docs/performance.md has the results.
package bench

import (
	"fmt"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/informers"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/networking"
	_ "k8s.io/kubernetes/pkg/apis/networking/install" // The conversions that an API server has.

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var objects = admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme)

// pluginWith returns the plugin, on fake clients, with ten patterns to a policy.
func pluginWith(t testing.TB, patterns int) admission.ValidationInterface {
	var policies []runtime.Object
	for first := 0; first < patterns; first += 10 {
		var hosts strings.Builder
		for i := range 10 {
			fmt.Fprintf(&hosts, `"*.%s.example.com",`, cluster.Numbered(first+i))
		}
		policies = append(policies, fixture.RawPolicy(cluster.Numbered(first), "namespaces: [a], hosts: ["+hosts.String()+"]"))
	}

	client := fixture.Client(t, fixture.Namespace("a", nil))
	client.PrependReactor("*", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{ // The controller runs in another server.
			HolderIdentity: new("other"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro()),
		}}, nil
	})
	factory, plugins := informers.NewSharedInformerFactory(client, 0), admission.NewPlugins()
	ingressdomain.Register(plugins)
	plugin, err := plugins.InitPlugin(ingressdomain.PluginName, nil, initializer.New(client, fixture.DynamicClient(t, policies...), factory,
		authorizerfactory.NewAlwaysDenyAuthorizer(), nil, nil, t.Context().Done(), meta.NewDefaultRESTMapper(nil)))
	fixture.Must(t, err)
	factory.Start(t.Context().Done())
	fixture.Eventually(t, plugin.(interface{ Ready() error }).Ready)
	return plugin.(admission.ValidationInterface)
}

// write returns a request with the internal type, as an API server passes it.
func write(t testing.TB, operation admission.Operation, resource string, pattern int) admission.Attributes {
	ing := &networking.Ingress{}
	fixture.Must(t, legacyscheme.Scheme.Convert(fixture.Ingress("a", "web", fixture.Hosts("www."+cluster.Numbered(pattern)+".example.com")), ing, nil))
	var old runtime.Object
	if operation == admission.Update {
		old = ing.DeepCopy()
	}
	return admission.NewAttributesRecord(ing, old, schema.GroupVersionKind{}, "a", "web",
		schema.GroupVersionResource{Group: networking.GroupName, Version: "v1", Resource: resource}, "", operation, nil, false, &user.DefaultInfo{})
}

func BenchmarkValidate(b *testing.B) {
	for _, patterns := range []int{10, 100000} {
		b.Run(fmt.Sprint("patterns=", patterns), func(b *testing.B) {
			plugin := pluginWith(b, patterns)
			run := func(name string, operation admission.Operation, resource string) {
				// Requests vary, so that the index does not fit in the processor's cache.
				requests := make([]admission.Attributes, 1024)
				for i := range requests {
					requests[i] = write(b, operation, resource, i*97%patterns)
				}
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					ctx := b.Context()
					for i := 0; b.Loop(); i++ {
						if err := plugin.Validate(ctx, requests[i%len(requests)], objects); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("create", admission.Create, "ingresses")
			run("update", admission.Update, "ingresses")
			run("other-resource", admission.Create, "networkpolicies")
		})
	}
}

// BenchmarkValidateService has Services as kubectl apply and as Helm leave them, with no host.
func BenchmarkValidateService(b *testing.B) {
	plugin := pluginWith(b, 10)
	for _, keys := range [][]string{nil, {corev1.LastAppliedConfigAnnotation}, {"meta.helm.sh/release-name", "meta.helm.sh/release-namespace", "prometheus.io/scrape", "prometheus.io/port"}} {
		service := &core.Service{}
		for _, key := range keys {
			metav1.SetMetaDataAnnotation(&service.ObjectMeta, key, "value")
		}
		request := admission.NewAttributesRecord(service, nil, schema.GroupVersionKind{}, "a", "web",
			corev1.SchemeGroupVersion.WithResource("services"), "", admission.Create, nil, false, &user.DefaultInfo{})
		b.Run(fmt.Sprint("annotations=", len(keys)), func(b *testing.B) {
			b.ReportAllocs()
			for ctx := b.Context(); b.Loop(); {
				if err := plugin.Validate(ctx, request, objects); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
