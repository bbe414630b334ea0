package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ingressdomain/admission/internal/fixture"
)

// step is a plugin of either kind.
type step func(context.Context, admission.Attributes) error

func (step) Handles(operation admission.Operation) bool { return operation != admission.Delete }

func (s step) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	return s(ctx, a)
}

func (s step) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	return s(ctx, a)
}

func pass(context.Context, admission.Attributes) error { return nil }

func podHook(steps ...step) Webhook {
	hook := Webhook{FailurePolicy: registrationv1.Fail, Rules: []registrationv1.RuleWithOperations{{
		Operations: []registrationv1.OperationType{registrationv1.OperationAll},
		Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
	}}}
	for _, s := range steps {
		hook.Validating = append(hook.Validating, s)
	}
	return hook
}

func mutatingPodHook(changes ...func(*corev1.Pod)) Webhook {
	hook := podHook()
	for _, change := range changes {
		hook.Mutating = append(hook.Mutating, step(func(_ context.Context, a admission.Attributes) error {
			if pod, ok := a.GetObject().(*corev1.Pod); ok {
				change(pod)
			}
			return nil
		}))
	}
	return hook
}

func registryOf(t testing.TB, hooks ...Webhook) *Registry {
	r := NewRegistry("example.test", scheme.Scheme)
	for _, hook := range hooks {
		fixture.Must(t, r.Register(hook))
	}
	return r
}

func reviewOf(object string) string {
	return `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "u1", "operation": "CREATE", "dryRun": true,
		"kind": {"version": "v1", "kind": "Pod"}, "resource": {"version": "v1", "resource": "pods"}, "namespace": "a", "name": "web",
		"userInfo": {"username": "ci", "extra": {"scope": ["x"]}}, "options": {"fieldManager": "m"}, "object": ` + object + `}}`
}

var review = reviewOf(`{"apiVersion": "v1", "kind": "Pod"}`)

func post(r *Registry, target, body string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, req)
	return recorder
}

func answerOf(t testing.TB, recorder *httptest.ResponseRecorder) (answer admissionv1.AdmissionReview) {
	t.Helper()
	if err := json.Unmarshal(recorder.Body.Bytes(), &answer); err != nil || recorder.Code != http.StatusOK || answer.Response == nil {
		t.Fatalf("got %d %s", recorder.Code, recorder.Body)
	}
	return answer
}

func TestRegistrationErrors(t *testing.T) {
	for want, spoil := range map[string]func(*Webhook){
		"needs either":                  func(w *Webhook) { w.Validating = nil },
		"either mutating or validating": func(w *Webhook) { w.Mutating = []admission.MutationInterface{step(pass)} },
		"plugins is nil":                func(w *Webhook) { w.Validating[0] = nil },
		"no rules":                      func(w *Webhook) { w.Rules = nil },
		"rule 0 needs":                  func(w *Webhook) { w.Rules[0].APIVersions = nil },
		"failure policy":                func(w *Webhook) { w.FailurePolicy = "" },
		`its path "/validate-*"`:        func(w *Webhook) { w.Rules[0].Resources = []string{"*"} },
		`its name "short"`:              func(w *Webhook) { w.Name = "short" },
		"its timeout":                   func(w *Webhook) { w.Timeout = time.Minute },
		"not a valid label selector": func(w *Webhook) {
			w.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{}}}
		},
		"path /validate-pods is taken":    func(w *Webhook) { w.Name = "other.example.test" },
		"validate-pods.example.test is t": func(w *Webhook) { w.Path, w.Name = "/other", "validate-pods.example.test" },
	} {
		hook := podHook(pass)
		spoil(&hook)
		if err := registryOf(t, podHook(pass)).Register(hook); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConfigurationsPointAtServedPaths(t *testing.T) {
	r := registryOf(t, podHook(pass), mutatingPodHook(func(*corev1.Pod) {}))
	validating, _ := r.Configurations("c", registrationv1.WebhookClientConfig{URL: new("https://hooks.test/")})
	_, mutating := r.Configurations("c", registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Name: "hooks"}})
	v, m := validating.Webhooks[0], mutating.Webhooks[0]

	got := []string{v.Name, *v.ClientConfig.URL, m.Name, *m.ClientConfig.Service.Path, string(*m.FailurePolicy), string(*m.SideEffects)}
	want := []string{"validate-pods.example.test", "https://hooks.test/validate-pods", "mutate-pods.example.test", "/mutate-pods", "Fail", "NoneOnDryRun"}
	if !slices.Equal(got, want) || *v.TimeoutSeconds != 10 {
		t.Errorf("got %q", got)
	}
	for _, target := range []string{*v.ClientConfig.URL, *m.ClientConfig.Service.Path} {
		if response := answerOf(t, post(r, target, review)).Response; !response.Allowed || response.Patch != nil {
			t.Errorf("%s: got %+v", target, response)
		}
	}
}

func TestARefusalArrivesWholeInTheVersionAsked(t *testing.T) {
	r := registryOf(t, podHook(
		func(ctx context.Context, a admission.Attributes) error {
			options, _ := a.GetOperationOptions().(*metav1.CreateOptions)
			if _, typed := a.GetObject().(*corev1.Pod); !typed || a.GetOldObject() != nil || !a.IsDryRun() || a.GetUserInfo().GetExtra()["scope"][0] != "x" || options.FieldManager != "m" {
				t.Errorf("the attributes are %+v", a)
			}
			warning.AddWarning(ctx, "", "careful")
			return a.AddAnnotation("example.test/seen", "yes")
		},
		func(context.Context, admission.Attributes) error {
			return &apierrors.StatusError{ErrStatus: metav1.Status{Code: 403, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: "Why"}}}}}
		},
		func(context.Context, admission.Attributes) error {
			t.Error("the chain went on after a refusal")
			return nil
		}))
	for _, version := range []string{"admission.k8s.io/v1", "admission.k8s.io/v1beta1"} {
		answer := answerOf(t, post(r, "/validate-pods", strings.Replace(review, "admission.k8s.io/v1", version, 1)))
		got := answer.Response
		if answer.APIVersion != version || answer.Request != nil || got.UID != "u1" || got.Allowed || got.Result.Code != 403 ||
			got.Result.Details.Causes[0].Type != "Why" || !slices.Equal(got.Warnings, []string{"careful"}) || got.AuditAnnotations["seen"] != "yes" {
			t.Errorf("%s: got %+v", version, answer)
		}
	}
	if !answerOf(t, post(r, "/validate-pods", strings.Replace(review, "CREATE", "DELETE", 1))).Response.Allowed {
		t.Error("plugins ran for an operation that they do not handle")
	}
}

func TestFailuresRefuse(t *testing.T) {
	for name, tc := range map[string]struct {
		plugin step
		query  string
		code   int32
		after  time.Duration
	}{
		"an error":                    {func(context.Context, admission.Attributes) error { return errors.New("oops") }, "", 500, 0},
		"a panic":                     {func(context.Context, admission.Attributes) error { panic("oops") }, "", 500, 0},
		"a hang":                      {func(context.Context, admission.Attributes) error { time.Sleep(time.Minute); return nil }, "", 503, 9 * time.Second},
		"a hang, with less time left": {func(context.Context, admission.Attributes) error { time.Sleep(time.Minute); return nil }, "?timeout=2s", 503, 1800 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now() // The clock is fake.
			got := answerOf(t, post(registryOf(t, podHook(tc.plugin)), "/validate-pods"+tc.query, review)).Response
			if got.Allowed || got.Result.Code != tc.code || time.Since(start) != tc.after {
				t.Errorf("%s: got %+v after %s", name, got, time.Since(start))
			}
			time.Sleep(time.Minute)
		})
	}
}

func TestAHangIsIgnoredIfFailuresAre(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook := podHook(func(context.Context, admission.Attributes) error { time.Sleep(time.Minute); return nil })
		hook.FailurePolicy = registrationv1.Ignore
		if got := answerOf(t, post(registryOf(t, hook), "/validate-pods", review)).Response; !got.Allowed || len(got.Warnings) != 1 {
			t.Errorf("got %+v", got)
		}
		time.Sleep(time.Minute)
	})
}

var badReviews = map[string]string{
	"not the JSON":       review[:50],
	`kind is "Pod"`:      `{"apiVersion": "v1", "kind": "Pod"}`,
	"apiVersion is":      strings.Replace(review, "admission.k8s.io/v1", "admission.k8s.io/v2", 1),
	"has no request":     `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`,
	"has no uid":         strings.Replace(review, "u1", "", 1),
	"request.operation":  strings.Replace(review, "CREATE", "PATCH", 1),
	"request.oldObject":  strings.Replace(review, "CREATE", "UPDATE", 1),
	"object: it is miss": reviewOf("null"),
	"request.object: ":   reviewOf(`{"spec": 7}`),
	"but request.kind":   reviewOf(`{"apiVersion": "v1", "kind": "Secret"}`),
	"no rule":            strings.Replace(review, `"pods"`, `"secrets"`, 1),
}

func TestBadRequestsNameTheCause(t *testing.T) {
	r := registryOf(t, podHook(pass))
	expect := func(got *httptest.ResponseRecorder, code int, cause string) {
		t.Helper()
		if got.Code != code || !strings.Contains(got.Body.String(), cause) {
			t.Errorf("got %d %s, want %d %s", got.Code, got.Body, code, cause)
		}
	}
	bare := func(method string) *httptest.ResponseRecorder {
		recorder := httptest.NewRecorder()
		r.ServeHTTP(recorder, httptest.NewRequest(method, "/validate-pods", strings.NewReader(review)))
		return recorder
	}
	expect(bare(http.MethodGet), 405, "POST")
	expect(bare(http.MethodPost), 415, "content type")
	expect(post(r, "/other", review), 404, "path")
	expect(post(r, "/validate-pods", review+strings.Repeat(" ", maxBody)), 413, "16 MiB")
	for cause, body := range badReviews {
		expect(post(r, "/validate-pods", body), 400, cause)
	}
}

// FuzzReview checks that any body gets either a 400 or an answer with its UID, and
// that no plugin or patch panics on the way.
func FuzzReview(f *testing.F) {
	f.Add(review)
	f.Add(reviewOf(podWithUnknownFields))
	for _, body := range badReviews {
		f.Add(body)
	}
	r := registryOf(f, mutatingPodHook(func(pod *corev1.Pod) {
		pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: "first"})
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "a/b", "c")
	}))
	f.Fuzz(func(t *testing.T, body string) {
		recorder := post(r, "/mutate-pods", body)
		if recorder.Code == http.StatusBadRequest {
			return
		}
		got := answerOf(t, recorder).Response
		if got.UID == "" || got.Allowed == (got.Result != nil) || !got.Allowed && strings.Contains(got.Result.Message, "panic") {
			t.Errorf("got %+v", got)
		}
	})
}
