package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	networkingclient "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
)

// Client is one user's clients.
type Client struct {
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
}

// NewClient returns clients that pass warnings to the Answer of a request.
func NewClient(t testing.TB, config *rest.Config) *Client {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = warningRouter{}
	dynamicClient, err := dynamic.NewForConfig(config)
	fixture.Must(t, err)
	config.ContentType = runtime.ContentTypeProtobuf
	kube, err := kubernetes.NewForConfig(config)
	fixture.Must(t, err)
	return &Client{kube, dynamicClient}
}

// Ingresses returns the client of a namespace's Ingresses.
func (c *Client) Ingresses(namespace string) networkingclient.IngressInterface {
	return c.Kube.NetworkingV1().Ingresses(namespace)
}

// Policies returns the client of DomainPolicies.
func (c *Client) Policies() dynamic.ResourceInterface {
	return c.Dynamic.Resource(v1alpha1.DomainPolicies)
}

// Claims returns the client of HostClaims.
func (c *Client) Claims() dynamic.ResourceInterface { return c.Dynamic.Resource(v1alpha1.HostClaims) }

// AddTenants creates namespaces, each with a user of its name.
func (c *Client) AddTenants(t testing.TB, names ...string) {
	for _, name := range names {
		fixture.Must(t, controlplane.AddTenant(context.Background(), c.Kube, name))
	}
}

// Create sends an Ingress.
func (c *Client) Create(ctx context.Context, ing *networkingv1.Ingress, dryRun ...string) Answer {
	return Send(ctx, c.Kube.NetworkingV1().RESTClient().Post().Namespace(ing.Namespace).Resource("ingresses").Body(ing), dryRun...)
}

type onceKey struct{}

// Once returns a context in which Send gives the first answer.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// Send makes a request. Like any client it retries a 429 or a 503, which a busy machine may give at any time.
func Send(ctx context.Context, request *rest.Request, dryRun ...string) Answer {
	if ctx.Value(onceKey{}) != nil {
		request.MaxRetries(0)
	}
	for _, value := range dryRun {
		request.Param("dryRun", value)
	}
	return Ask(ctx, func(ctx context.Context) error { return request.Do(ctx).Error() })
}

// Apply applies objects on the server side, in order.
func (c *Client) Apply(t testing.TB, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, object := range objects {
		if err := c.ApplyOne(context.Background(), object); err != nil {
			t.Fatalf("applying %s %s: %v", object.GetKind(), object.GetName(), err)
		}
	}
}

// ApplyOne is Apply for a caller that expects errors or warnings.
func (c *Client) ApplyOne(ctx context.Context, object *unstructured.Unstructured, dryRun ...string) error {
	_, err := c.Dynamic.Resource(fixture.ResourceOf(object)).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), object,
		metav1.ApplyOptions{FieldManager: "test", Force: true, DryRun: dryRun})
	return err
}

// DeleteCRD lifts the guard of a CRD, and deletes it.
func (c *Client) DeleteCRD(t testing.TB, name string) {
	crds := c.Dynamic.Resource(fixture.CRDs)
	_, err := crds.Patch(context.Background(), name, types.MergePatchType, []byte(`{"metadata": {"annotations": {"ingressdomain.dev/allow-deletion": "true"}}}`), metav1.PatchOptions{})
	fixture.Must(t, err)
	fixture.Must(t, crds.Delete(context.Background(), name, metav1.DeleteOptions{}))
}

// Objects decodes YAML documents.
func Objects(t testing.TB, manifests string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		fixture.Must(t, err)
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
}

// Answer is what a request got back.
type Answer struct {
	Err      error
	Warnings []string
}

type answerKey struct{}

type warningRouter struct{}

func (warningRouter) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if answer, ok := ctx.Value(answerKey{}).(*Answer); ok {
		answer.Warnings = append(answer.Warnings, text)
	}
}

// Ask records the answer to a request.
func Ask(ctx context.Context, request func(context.Context) error) (answer Answer) {
	answer.Err = request(context.WithValue(ctx, answerKey{}, &answer))
	return answer
}

// Causes returns the status causes of a refusal.
func (a Answer) Causes() []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](a.Err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

// Verdict is "admitted", "warned", "503", the reasons of a refusal, or the error.
func (a Answer) Verdict() string {
	_, retryAfter := apierrors.SuggestsClientDelay(a.Err)
	switch {
	case a.Err == nil && len(a.Warnings) > 0:
		return "warned"
	case a.Err == nil:
		return "admitted"
	case apierrors.IsServiceUnavailable(a.Err) && retryAfter:
		return "503"
	case !apierrors.IsForbidden(a.Err) || len(a.Causes()) == 0:
		return a.Err.Error()
	}
	var reasons []string
	for _, cause := range a.Causes() {
		reasons = append(reasons, string(cause.Type))
	}
	return strings.Join(reasons, " ")
}

// Is returns an error unless the answer has this verdict.
func (a Answer) Is(verdict string) error {
	if a.Verdict() != verdict {
		return errors.Join(fmt.Errorf("got %s with warnings %q, want %s", a.Verdict(), a.Warnings, verdict), a.Err)
	}
	return nil
}

// Tool runs the ingressdomain command, expects an exit code, and returns its output.
func Tool(t testing.TB, code int, args ...string) string {
	t.Helper()
	got, stdout, stderr := RunTool(t, nil, args...)
	if got != code {
		t.Fatalf("ingressdomain %s: got exit code %d, want %d\n%.2000s%s", strings.Join(args, " "), got, code, stdout, stderr)
	}
	return stdout
}

// RunTool is Tool for a caller that gives it input, or needs more than its output.
func RunTool(t testing.TB, stdin io.Reader, args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	cmd := exec.Command(Binary(t, "ingressdomain"), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errOut.String()
}
