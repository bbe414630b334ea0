package deploy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"text/template"
	"unicode"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

const name = "ingressdomain"

//go:embed manifests.yaml.tmpl
var manifestsTemplate string

// Options say how to install the webhook.
type Options struct {
	Image     string
	Namespace string
	Config    *config.Configuration
	// TLSSecret names an existing Secret with the serving certificate, and CA is what
	// signed it. With neither, cert-manager makes both.
	TLSSecret string
	CA        []byte
	// ClientCA, if set, must have signed the API server's client certificate.
	ClientCA []byte
}

func (o *Options) validate() error {
	switch {
	case o.Image == "" || strings.ContainsFunc(o.Image, unicode.IsSpace):
		return fmt.Errorf("%q is not an image reference", o.Image)
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("%q is not a namespace name", o.Namespace)
	case o.Namespace == "default" || strings.HasPrefix(o.Namespace, "kube-"):
		return fmt.Errorf("the webhook needs a namespace of its own, not %q: the manifests restrict its pods, and uninstalling deletes it", o.Namespace)
	case o.TLSSecret != "" && len(validation.IsDNS1123Subdomain(o.TLSSecret)) > 0:
		return fmt.Errorf("%q is not a Secret name", o.TLSSecret)
	case o.Config.Home() != config.PublishedNamespace:
		return errors.New("the manifests give rights for no homeNamespace but kube-system; use the Helm chart for another")
	case (o.TLSSecret == "") != (o.CA == nil):
		return errors.New("a TLS Secret and its CA must be given together")
	}
	return errors.Join(keepCertificates("the CA", &o.CA), keepCertificates("the client CA", &o.ClientCA))
}

// keepCertificates drops all else from PEM data, so that a private key in the same
// file is not published.
func keepCertificates(what string, data *[]byte) error {
	if *data == nil {
		return nil
	}
	certificates, err := cert.ParseCertsPEM(*data)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	*data, err = cert.EncodeCertificates(certificates...)
	return err
}

// Manifests returns everything that installs the webhook, as YAML documents in an
// order in which they can be applied.
func Manifests(o Options) ([]byte, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	configuration, err := yaml.Marshal(o.Config)
	if err != nil {
		return nil, err
	}
	registry, err := hooks(admission.NewChainHandler(), o.Config, coverage{otherKinds(o.Config, config.KindDeny), otherKinds(o.Config, config.KindWarn), o.Namespace})
	if err != nil {
		return nil, err
	}
	validating, mutating := registry.Configurations(name, registrationv1.WebhookClientConfig{
		Service:  &registrationv1.ServiceReference{Namespace: o.Namespace, Name: name},
		CABundle: o.CA,
	})
	// AKS rewrites the selectors of a webhook that lacks this.
	validating.Labels = map[string]string{"admissions.enforcer/disabled": "true"}
	validating.Annotations = maps.Clone(validating.Labels)
	if o.CA == nil {
		validating.Annotations["cert-manager.io/inject-ca-from"] = o.Namespace + "/" + name
	}
	mutating.ObjectMeta = validating.ObjectMeta
	var objects []runtime.Object
	for _, object := range append(v1alpha1.CRDs(), v1alpha1.TenantRoles()...) {
		objects = append(objects, object)
	}

	parsed, err := template.New(name).Funcs(template.FuncMap{"quote": quote, "yaml": toYAML, "literal": literal}).Parse(manifestsTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, struct {
		Image, Namespace, Secret, Config, ClientCA, Checksum string
		CertManager                                          bool
		Objects                                              []runtime.Object
		Kinds                                                []*kinds.Kind
	}{
		Image: o.Image, Namespace: o.Namespace, Secret: cmp.Or(o.TLSSecret, name+"-tls"),
		Config: string(configuration), ClientCA: string(o.ClientCA), Checksum: fmt.Sprintf("%x", sha256.Sum256(configuration)),
		CertManager: o.CA == nil,
		Kinds:       o.Config.JudgedKinds(),
		Objects:     append(objects, mutating, validating),
	})
	return out.Bytes(), err
}

func quote(text string) (string, error) {
	quoted, err := json.Marshal(text)
	return string(quoted), err
}

func toYAML(object runtime.Object) (string, error) {
	data, err := yaml.Marshal(object)
	return string(data), err
}

// literal writes lines as the value of a key under a ConfigMap's data.
func literal(lines string) string {
	return "|" + strings.ReplaceAll("\n"+strings.TrimSpace(lines), "\n", "\n    ")
}
