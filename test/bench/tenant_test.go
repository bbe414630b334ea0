package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkTenant has one tenant store the largest objects of one sort, under Warn, where nothing refuses
// them. It reports what they add to the peak memory of a webhook that watches them come, to that of one
// that starts after them, and to the live heap of the plugin, which is the same in-tree.
func BenchmarkTenant(b *testing.B) {
	first := cluster.Numbered(0)
	numbered := func(n int, format string) (items []string) {
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return items
	}
	list := func(n int, format string) string { return "[" + strings.Join(numbered(n, format), ",") + "]" }
	ingress := func(parts ...fixture.Part) *unstructured.Unstructured {
		return fixture.Unstructured(fixture.Ingress("a", first, append(parts, fixture.Hosts(first+".test"))...))
	}
	annotated := func(key, value string) *unstructured.Unstructured {
		object := ingress()
		object.SetAnnotations(map[string]string{"nginx.ingress.kubernetes.io/" + key: value})
		return object
	}
	long := strings.Repeat("x", 55)
	for _, load := range []struct {
		name, keys string
		count      int
		object     *unstructured.Unstructured
	}{
		{"repeats", cluster.IngressKeys, 150, annotated("server-alias", strings.Repeat("a.io,", 49999))},
		{"oversized", cluster.IngressKeys, 44, annotated("server-alias", strings.Join(numbered(12000, "%d."+first+".io"), ","))},
		{"names", cluster.IngressKeys, 100, ingress(fixture.TLS(numbered(4999, "%d."+first+".test")...))},
		{"snippets", cluster.IngressKeys, 1000, annotated("configuration-snippet", strings.Repeat("x", 250_000))},
		{"small", cluster.IngressKeys, 80_000, ingress()},
		{"services", cluster.ServiceKeys, 1500, fixture.Object(fixture.Service, "a", first, "clusterIP: None", "example.com/note", strings.Repeat("x", 250_000))},
		{"grants", cluster.GrantKeys, 1000, fixture.Object(fixture.Grant, "a", first, fmt.Sprintf("hosts: %s, namespaces: %s, namespaceSelector: {matchExpressions: %s}",
			list(100, `"*.h%d.`+first+strings.Repeat("."+long, 4)+`.test"`), list(100, long+"%d"), list(8, "{key: k%d, operator: NotIn, values: "+list(20, long+"%d")+"}")))},
	} {
		b.Run(load.name, func(b *testing.B) {
			in := cluster.InstallWebhook(b, cluster.New(b).Start(b), "enforcement: Warn")
			in.AddTenants(b, "a")
			replica := in.StartReplica(b)
			heap, idle := heapOfPlugin(b, in.Server), peakOf(b, replica)
			in.Apply(b, load.object)
			in.Cluster.Clone(b, load.keys+"a/"+first, 1, load.count)
			time.Sleep(20 * time.Second)
			b.ReportMetric(peakOf(b, replica)-idle, "watching-MiB")
			replica.Stop()
			replica = in.StartReplica(b)
			time.Sleep(20 * time.Second)
			b.ReportMetric(peakOf(b, replica)-idle, "starting-MiB")
			replica.Stop()
			b.ReportMetric((heapOfPlugin(b, in.Server)-heap)/(1<<20), "heap-MiB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// peakOf returns the most MiB that a replica has had resident.
func peakOf(b *testing.B, replica *cluster.Replica) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	fixture.Must(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	fixture.Must(b, err)
	return kibibytes / 1024
}
