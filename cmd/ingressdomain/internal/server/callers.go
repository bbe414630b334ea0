package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/hooks"
)

// frontProxy knows the certificate with which the API server calls an APIService, and the header in
// which it names its client.
type frontProxy struct {
	authenticator.Request
	ca      dynamiccertificates.CAContentProvider
	headers headerrequest.RequestHeaderAuthRequestProvider
}

func newFrontProxy(ctx context.Context, client kubernetes.Interface) (*frontProxy, error) {
	const name = "extension-apiserver-authentication"
	ca, err := dynamiccertificates.NewDynamicCAFromConfigMapController("front-proxy", metav1.NamespaceSystem, name, "requestheader-client-ca-file", client)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(name, metav1.NamespaceSystem, client, "requestheader-username-headers",
		"requestheader-uid-headers", "requestheader-group-headers", "requestheader-extra-headers-prefix", "requestheader-allowed-names")
	go headers.Run(ctx, 1) // The HTTPS server runs the other.
	type list = headerrequest.StringSliceProviderFunc
	return &frontProxy{headerrequest.NewDynamicVerifyOptionsSecure(ca.VerifyOptions, list(headers.AllowedClientNames),
		list(headers.UsernameHeaders), list(headers.UIDHeaders), list(headers.GroupHeaders), list(headers.ExtraHeaderPrefixes)), ca, headers}, nil
}

// loaded returns an error while no caller could be known.
func (p *frontProxy) loaded() error {
	if len(p.ca.CurrentCABundleContent()) == 0 || len(p.headers.UsernameHeaders()) == 0 {
		return errors.New("the API server's front proxy is not known, and if the cluster has no aggregation layer, the webhook needs clientCA")
	}
	return nil
}

// serve answers at the paths of the APIService. Of the API server's clients, only itself may send a review.
func (p *frontProxy) serve(mux *http.ServeMux, reviews http.Handler) {
	const root = "/apis/" + hooks.GroupVersion
	mux.HandleFunc("GET "+root, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_ = json.NewEncoder(w).Encode(metav1.APIResourceList{ // The caller has gone.
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: hooks.GroupVersion,
			APIResources: []metav1.APIResource{{Name: hooks.Resource, SingularName: "review", Kind: "Review", Verbs: []string{"create"}}},
		})
	})
	mux.Handle("POST "+root+"/"+hooks.Resource+"/", http.StripPrefix(root+"/"+hooks.Resource, only(reviews, func(req *http.Request) bool {
		caller, known, _ := p.AuthenticateRequest(req)
		return known && caller.User.GetName() == user.APIServerUser
	})))
}

// direct answers at the hooks' own paths. ca is nil if there is no client CA.
func (s *Server) direct(plugin hooks.Plugin, ca dynamiccertificates.CAContentProvider, registrar *hooks.Registrar) http.Handler {
	switch {
	case ca != nil:
		byCertificate := x509.NewDynamic(ca.VerifyOptions, x509.CommonNameUserConversion)
		return only(hooks.Handler(plugin), func(req *http.Request) bool {
			_, known, _ := byCertificate.AuthenticateRequest(req)
			return known
		})
	case s.AllowUnknownCallers:
		return hooks.Handler(plugin)
	default: // Hooks that an upgrade has yet to replace must go on working.
		return only(hooks.Handler(judgeOnly{plugin}), func(*http.Request) bool { return registrar.CalledDirectly() })
	}
}

// judgeOnly does not see the writes of claims and policies, which are never refused. A forged one could move a claim.
type judgeOnly struct{ hooks.Plugin }

func (p judgeOnly) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if resource := a.GetResource().GroupResource(); resource == v1alpha1.HostClaims.GroupResource() || resource == v1alpha1.DomainPolicies.GroupResource() {
		return nil
	}
	return p.Plugin.Validate(ctx, a, o)
}

func only(next http.Handler, allowed func(*http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !allowed(req) {
			http.Error(w, "only the API server may send a review", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, req)
	})
}
