package ingressdomain

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics/legacyregistry"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestTheDashboardAndTheAlertsNameWhatIsExposed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"))
		h.create("a", fixture.Hosts("free.test")).expect(t, admitted)
		time.Sleep(time.Minute)
	})
	families, err := legacyregistry.DefaultGatherer.Gather()
	fixture.Must(t, err)
	exposed := map[string]sets.Set[string]{"apiserver_current_inflight_requests": sets.New("job", "instance")} // A real server has it.
	for _, family := range families {
		name, labels := family.GetName(), sets.New[string]()
		if family.GetMetric()[0].GetHistogram() != nil {
			name, labels = name+"_bucket", sets.New("le")
		}
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels.Insert(label.GetName())
		}
		exposed[name] = labels
	}

	type query struct{ Expr string }
	var dashboard struct{ Panels []struct{ Targets []query } }
	var alerts struct{ Groups []struct{ Rules []query } }
	read := func(name string) []byte {
		data, err := os.ReadFile(fixture.Root("docs", name))
		fixture.Must(t, err)
		return data
	}
	fixture.Must(t, json.Unmarshal(read("dashboard.json"), &dashboard))
	fixture.Must(t, yaml.Unmarshal(read("alerts.yaml"), &alerts))
	queries := alerts.Groups[0].Rules
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}

	metric, label := regexp.MustCompile(`\b[a-z]+_\w+`), regexp.MustCompile(`by \(([^)]*)\)|(\w+)!?="`)
	for _, q := range queries {
		expr, labels := strings.NewReplacer("$__rate_interval", "", "histogram_quantile", "", "max_over_time", "").Replace(q.Expr), sets.New[string]()
		for _, name := range metric.FindAllString(expr, -1) {
			if exposed[name] == nil {
				t.Errorf("%s: there is no metric %s", q.Expr, name)
			}
			labels = labels.Union(exposed[name])
		}
		for _, found := range label.FindAllStringSubmatch(expr, -1) {
			if named := strings.Split(found[1]+found[2], ", "); !labels.HasAll(named...) {
				t.Errorf("%s: its metrics lack one of the labels %v", q.Expr, named)
			}
		}
		if !metric.MatchString(expr) {
			t.Errorf("%q names no metric", q.Expr)
		}
	}
}

func TestCountersStartAtZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started(t, "otherKinds: Deny", fixture.EstablishedCRD(routes))
		time.Sleep(time.Minute)
	})
	page := httptest.NewRecorder()
	legacyregistry.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for series, want := range map[string]bool{
		`kind="HTTPRoute",reason="TooManyUses",result="refused"} 0`:  true,
		`kind="HTTPRoute",reason="",result="throttled"} 0`:           true,
		`ingressdomain_verifications_total{result="error"} 0`:        true,
		`kind="RouteGroup",reason="TooManyUses",result="refused"} 0`: false,
	} {
		if strings.Contains(page.Body.String(), series) != want {
			t.Errorf("%s is there: %t", series, !want)
		}
	}
}
