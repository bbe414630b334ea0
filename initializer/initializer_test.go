package initializer

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
)

// The integration tests run the webhook on this initializer against a real server.
func TestStart(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	deps, err := New(t.Context(), &rest.Config{Host: server.URL})
	fixture.Must(t, err)

	// With a verifier, this plugin names any dependency that it is not given.
	_, err = deps.Start(ingressdomain.Register, ingressdomain.PluginName, strings.NewReader("claims: {verifier: {service: {namespace: a, name: b}}}"))
	fixture.Must(t, err)

	if _, err := deps.Start(ingressdomain.Register, "Other", nil); err == nil || !strings.Contains(err.Error(), "Other") {
		t.Errorf("an unknown plugin gave %v", err)
	}
	off := func(plugins *admission.Plugins) {
		plugins.Register("Off", func(io.Reader) (admission.Interface, error) { return nil, nil })
	}
	if _, err := deps.Start(off, "Off", nil); err == nil {
		t.Error("a nil plugin gave no error")
	}
}
