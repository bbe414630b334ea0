package sandbox

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/controlplane"
)

// gatewayAPI is the standard channel of the sigs.k8s.io/gateway-api in go.mod, unchanged. It is
// the work of the Kubernetes Authors, under the Apache License 2.0. That module does not embed its
// CRDs, so "make generate" copies them.
//
//go:embed gatewayapi.yaml.gz
var gatewayAPI []byte

// installGatewayAPI creates the CRDs of the standard channel that are missing, and returns once
// all are served.
func installGatewayAPI(ctx context.Context, admin *rest.Config) error {
	client, err := apiextensionsclient.NewForConfig(admin)
	if err != nil {
		return err
	}
	text, err := gzip.NewReader(bytes.NewReader(gatewayAPI))
	if err != nil {
		return err
	}
	var installs errgroup.Group
	for decoder := utilyaml.NewYAMLToJSONDecoder(text); ; {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := decoder.Decode(crd); errors.Is(err, io.EOF) {
			return installs.Wait()
		} else if err != nil {
			return errors.Join(err, installs.Wait())
		}
		installs.Go(func() error {
			if _, err := client.CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
				return fmt.Errorf("installing %s: %w", crd.Name, err)
			}
			return controlplane.AwaitCRD(ctx, admin, crd.Name)
		})
	}
}
