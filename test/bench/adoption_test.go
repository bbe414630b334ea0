package bench

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkAdoption has 10,000 Ingresses in 1,000 namespaces, each of which needs a permit. All the
// namespaces share one host by path. The time runs from the start of the server.
func BenchmarkAdoption(b *testing.B) {
	const namespaces, each = 1000, 10
	c := cluster.NewDurable(b)
	stock := c.Start(b)
	var creating errgroup.Group
	creating.SetLimit(clients)
	for n := range namespaces {
		creating.Go(func() error {
			team := fmt.Sprint("team", n)
			_, err := stock.Kube.CoreV1().Namespaces().Create(b.Context(), fixture.Namespace(team, nil), metav1.CreateOptions{})
			for i := 0; i < each && err == nil; i++ {
				host := fmt.Sprintf("app%d.%s.example.com", i, team)
				err = stock.Create(b.Context(), fixture.Ingress(team, fmt.Sprint("app", i), []fixture.Part{
					fixture.All(fixture.Path("www.example.com", fmt.Sprintf("/%s/%d/", team, i)), fixture.TLS("*.example.com")),
					fixture.All(fixture.Hosts(host), fixture.Annotation("nginx.ingress.kubernetes.io/configuration-snippet", "# "+host)),
					fixture.All(fixture.Hosts(host), fixture.DefaultBackend),
				}[i%3])).Err
			}
			return err
		})
	}
	fixture.Must(b, creating.Wait())
	stock.Kill()

	began := time.Now()
	s := c.Start(b, c.Plugin(b, "")...)
	b.ReportMetric(time.Since(began).Seconds(), "s-to-ready")
	fixture.Within(b, 10*time.Minute, func() error {
		record, err := s.Dynamic.Resource(v1alpha1.DomainAdoptions).Get(b.Context(), v1alpha1.AdoptionName, metav1.GetOptions{})
		if err == nil && !strings.Contains(fmt.Sprint(record.Object["spec"]), "finished") {
			return errors.New("it is under way")
		}
		return err
	})
	b.ReportMetric(time.Since(began).Seconds(), "s-to-adopted")
	b.ReportMetric(0, "ns/op")
	cluster.Tool(b, 0, "audit", "--kubeconfig", s.Kubeconfig(b))
}
