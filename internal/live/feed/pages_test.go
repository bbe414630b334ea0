package feed

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/fixture"
)

// Large objects come between small ones, and one is larger than a page may be.
func TestNoPageOfSeveralObjectsIsLarge(t *testing.T) {
	const objects = 1500
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.URL.Query().Get("continue")) // There is none at first.
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		page := corev1.ServiceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceList"}}
		for i := from; i < min(from+limit, objects); i++ {
			size := map[int]int{60: 300_000, 61: 300_000}[i/10] + map[int]int{700: maxPageBytes}[i]
			page.Items = append(page.Items, corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i), Annotations: map[string]string{"a": strings.Repeat("x", size)}}})
		}
		if from+limit < objects {
			page.Continue = strconv.Itoa(from + limit)
		}
		_ = json.NewEncoder(w).Encode(page) // The client may stop reading.
	}))
	defer server.Close()

	at := Address{REST: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1}).Discovery().RESTClient(), Resource: corev1.SchemeGroupVersion.WithResource("services")}
	next := 0
	fixture.Must(t, Each(t.Context(), Bounded(nil, at, runtime.ContentTypeJSON, func(body []byte) (*unstructured.UnstructuredList, error) {
		page := &unstructured.UnstructuredList{}
		err := page.UnmarshalJSON(body)
		if len(page.Items) > 1 && len(body) > maxPageBytes {
			t.Errorf("a page of %d objects has %d bytes", len(page.Items), len(body))
		}
		return page, err
	}), func(object *unstructured.Unstructured) {
		if next++; object.GetName() != strconv.Itoa(next-1) {
			t.Fatalf("object %d is %s", next-1, object.GetName())
		}
	}))
	if next != objects {
		t.Errorf("got %d objects", next)
	}
}
