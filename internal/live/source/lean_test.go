package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
)

const (
	kept = `"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute",
		"spec": {"hostnames": ["a.test"], "parentRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "edge", "port": 9007199254740993}],
			"rules": [{"backendRefs": [{"group": "", "kind": "Service", "name": "web", "port": 80, "weight": 1}], "matches": [{"path": {"type": "PathPrefix", "value": "/"}}]}]},
		"metadata": {"namespace": "a", "name": "web", "resourceVersion": "7", "creationTimestamp": "2026-01-02T03:04:05Z", "annotations": {"key": "value"}`
	condition = `{"lastTransitionTime": "2026-01-02T03:04:05Z", "message": "", "observedGeneration": 1, "reason": "Accepted", "status": "True", "type": "Accepted"}`
	// route also has a "Spec", which a schema that keeps unknown fields lets a tenant store.
	route = `{` + kept + `, "uid": "0", "generation": 1, "labels": {"app": "web"}, "managedFields": [
			{"manager": "kubectl", "operation": "Apply", "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:hostnames": {}, "f:parentRefs": {}, "f:rules": {}}}},
			{"manager": "proxy", "operation": "Update", "subresource": "status", "fieldsType": "FieldsV1", "fieldsV1": {"f:status": {".": {}, "f:parents": {}}}}]},
		"status": {"parents": [{"controllerName": "example.test/proxy", "parentRef": {"name": "edge"}, "conditions": [` + condition + `, ` + condition + `]}]},
		"Spec": {"hostnames": ["decoy.test"]}}`
	added    = `{"type": "ADDED", "object": ` + route + "}\n"
	tooLarge = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 504, "details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}}`
)

type client = feed.Client[*unstructured.UnstructuredList]

// answering returns the lean clients and the dynamic one, of a server that has one answer to one request.
func answering(t testing.TB, request string, code int, body string) map[string]client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if want := "/apis/gateway.networking.k8s.io/v1/namespaces/a/httproutes" + request; r.URL.String() != want {
			t.Errorf("got a request for %s, want %s", r.URL, want)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	config, routes := &rest.Config{Host: server.URL, QPS: -1}, schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "httproutes"}
	at := feed.Address{REST: kubernetes.NewForConfigOrDie(config).Discovery().RESTClient(), Resource: routes, Namespace: "a"}
	return map[string]client{
		"lean":    Lean{Address: at},
		"status":  Lean{at, SpecAndStatus},
		"whole":   Lean{at, Whole},
		"dynamic": dynamic.NewForConfigOrDie(config).Resource(routes).Namespace("a"),
	}
}

func checkKept(t *testing.T, got *unstructured.Unstructured) {
	t.Helper()
	want := &unstructured.Unstructured{}
	fixture.Must(t, want.UnmarshalJSON([]byte("{"+kept+"}}")))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestListKeepsItsPlaceAndWhatAFootprintNeeds(t *testing.T) {
	body := `{"metadata": {"resourceVersion": "9", "continue": "next", "remainingItemCount": 3}, "items": [` + route + `]}`
	list, err := answering(t, "?continue=this&limit=1", http.StatusOK, body)["lean"].List(t.Context(), metav1.ListOptions{Limit: 1, Continue: "this"})
	fixture.Must(t, err)
	if got := fmt.Sprintln(list.GetResourceVersion(), list.GetContinue(), *list.GetRemainingItemCount(), len(list.Items)); got != "9 next 3 1\n" {
		t.Fatalf("got %s", got)
	}
	checkKept(t, &list.Items[0])
}

func TestWatchGivesObjectsAndThenTheServersError(t *testing.T) {
	body := added + `{"type": "ERROR", "object": ` + tooLarge + "}\n"
	w, err := answering(t, "?resourceVersion=5&watch=true", http.StatusOK, body)["lean"].Watch(t.Context(), metav1.ListOptions{ResourceVersion: "5"})
	fixture.Must(t, err)
	defer w.Stop()
	first, second := <-w.ResultChan(), <-w.ResultChan()
	if first.Type != watch.Added || second.Type != watch.Error || !apierrors.HasStatusCause(apierrors.FromObject(second.Object), metav1.CauseTypeResourceVersionTooLarge) {
		t.Fatalf("got %v and %v", first, second)
	}
	checkKept(t, first.Object.(*unstructured.Unstructured))
}

func TestAStatusComesWithWhatItIsFor(t *testing.T) {
	leaving := strings.Replace(route, `"uid"`, `"deletionTimestamp": "2026-02-03T04:05:06Z", "uid"`, 1)
	clients := answering(t, "", http.StatusOK, `{"kind": "HTTPRouteList", "items": [`+route+`, `+leaving+`, {`+kept+`}}]}`)
	read := func(name string) (all []any) {
		list, err := clients[name].List(t.Context(), metav1.ListOptions{})
		fixture.Must(t, err)
		for _, object := range list.Items {
			all = append(all, VersionOf(&object), object.GetDeletionTimestamp(), object.Object["status"])
		}
		return all
	}
	if diff := cmp.Diff(read("dynamic"), read("status")); diff != "" {
		t.Error(diff)
	}
}

// A feed tells a restore of etcd by this cause.
func TestErrorsKeepTheirCause(t *testing.T) {
	_, listErr := answering(t, "", http.StatusGatewayTimeout, tooLarge)["lean"].List(t.Context(), metav1.ListOptions{})
	_, watchErr := answering(t, "?watch=true", http.StatusGatewayTimeout, tooLarge)["lean"].Watch(t.Context(), metav1.ListOptions{})
	for _, err := range []error{listErr, watchErr} {
		if !apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnythingButAWholeListIsAnError(t *testing.T) {
	whole := `{"items": [` + route + `, ` + route + `], "metadata": {}}`
	bodies := []string{"null", "[]", "<html>", `{"items": {}}`, `{"items": [1]}`}
	for end := range len(whole) {
		bodies = append(bodies, whole[:end])
	}
	for _, body := range bodies {
		if list, err := (Lean{}).decodePage([]byte(body)); err == nil {
			t.Errorf("got %v of %s", list, body)
		}
	}
}

// An aggregated server gives its items no type, and may give null for none.
func TestAWholeListIsThatOfTheDynamicClient(t *testing.T) {
	for _, items := range []string{"null", "[]", "[" + route + `, {"metadata": {"name": "untyped"}}]`} {
		clients := answering(t, "", http.StatusOK, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRouteList", "items": `+items+"}")
		read := func(name string) (all []unstructured.Unstructured) {
			list, err := clients[name].List(t.Context(), metav1.ListOptions{})
			fixture.Must(t, err)
			for _, object := range list.Items {
				delete(object.Object, "kind") // No reader asks for it.
				all = append(all, object)
			}
			return all
		}
		if diff := cmp.Diff(read("dynamic"), read("whole")); diff != "" {
			t.Error(diff)
		}
	}
}

// BenchmarkWatch receives 1,000 routes.
func BenchmarkWatch(b *testing.B) {
	for name, client := range answering(b, "?watch=true", http.StatusOK, strings.Repeat(added, 1000)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w, err := client.Watch(b.Context(), metav1.ListOptions{})
				fixture.Must(b, err)
				for event := range w.ResultChan() {
					if event.Type != watch.Added {
						b.Fatal(event)
					}
				}
			}
		})
	}
}
