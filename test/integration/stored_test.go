package integration

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// TestWhatEachVersionStoredStillLoads starts a server on the etcd values and the
// configuration of each folder in testdata. Every folder must give the same verdicts.
func TestWhatEachVersionStoredStillLoads(t *testing.T) {
	t.Parallel()
	versions, err := filepath.Glob("testdata/v*")
	if err != nil || len(versions) == 0 {
		t.Fatalf("found %v, %v", versions, err)
	}
	for _, dir := range versions {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			c := cluster.New(t)
			configuration, err := filepath.Abs(filepath.Join(dir, "configuration.yaml"))
			fixture.Must(t, err)
			cfg, err := config.Load(bytes.NewReader(contentOf(t, configuration)))
			fixture.Must(t, err)
			stored := store(t, c, dir)
			for _, object := range stored {
				if data, isConfigMap, _ := unstructured.NestedStringMap(object.Object, "data"); isConfigMap {
					earlier := *cfg
					if !bytes.Contains(contentOf(t, configuration), []byte("otherKinds")) {
						earlier.OtherKinds = config.KindWarn // That was the default of the server that wrote it.
					}
					fixture.Must(t, publishes(data, &earlier))
				}
			}
			s := c.Start(t, "--enable-admission-plugins=IngressDomain", "--admission-control-config-file="+c.WriteFile(t, "admission.yaml",
				fmt.Sprintf("apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\nplugins: [{name: IngressDomain, path: %q}]", configuration))).Synced(t)

			fixture.Eventually(t, func() error {
				published, err := s.Kube.CoreV1().ConfigMaps(cfg.Home()).Get(t.Context(), config.PublishedName, metav1.GetOptions{})
				if err != nil {
					return err
				}
				return errors.Join(equal(len(published.Data), 1), publishes(published.Data, cfg))
			})
			for _, object := range stored {
				if object.GroupVersionKind().Group == v1alpha1.GroupName {
					servedWhole(t, s, object)
				}
			}

			s.AddTenants(t, "owner", "stranger")
			for host, want := range map[string][2]string{
				"configured.test":     {admitted, "HostNotOwned"},
				"listed.test":         {admitted, "HostNotOwned"},
				"*.owner.tenant.test": {admitted, "WildcardNotOwned"},
				"":                    {admitted, "CatchAllForbidden"},
				"claimed.test":        {admitted, "HostClaimed"},
				"renewed.pool.test":   {admitted, "HostClaimed"},
				"rehearsed.open.test": {admitted, warned},
			} {
				for i, namespace := range []string{"owner", "stranger"} {
					if err := s.Create(t.Context(), fixture.Ingress(namespace, "web", fixture.Hosts(host)), metav1.DryRunAll).Is(want[i]); err != nil {
						t.Errorf("%q in %s: %v", host, namespace, err)
					}
				}
			}
		})
	}
}

func contentOf(t *testing.T, file string) []byte {
	content, err := os.ReadFile(file)
	fixture.Must(t, err)
	return content
}

// publishes returns nil if the data of a ConfigMap is that configuration.
func publishes(data map[string]string, want *config.Configuration) error {
	got, err := config.LoadPublished(data)
	return errors.Join(err, equal(cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Kind{})), ""))
}

// store puts the objects of a folder straight into etcd.
func store(t *testing.T, c *cluster.Cluster, dir string) (objects []*unstructured.Unstructured) {
	files, err := filepath.Glob(filepath.Join(dir, "*s.yaml"))
	fixture.Must(t, err)
	for _, file := range files {
		objects = append(objects, objectsIn(t, file)...)
	}
	etcd := c.EtcdClient(t)
	for _, object := range objects {
		value, err := object.MarshalJSON()
		fixture.Must(t, err)
		resource := fixture.ResourceOf(object)
		_, err = etcd.Put(t.Context(), path.Join("/registry", resource.Group, resource.Resource, object.GetNamespace(), object.GetName()), string(value))
		fixture.Must(t, err)
	}
	return objects
}

func servedWhole(t *testing.T, s *cluster.Server, want *unstructured.Unstructured) {
	scheme := runtime.NewScheme()
	fixture.Must(t, v1alpha1.AddToScheme(scheme))
	typed, err := scheme.New(want.GroupVersionKind())
	fixture.Must(t, err)
	fixture.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(want.Object, typed, true))

	client := s.Dynamic.Resource(fixture.ResourceOf(want)).Namespace(want.GetNamespace())
	var got *unstructured.Unstructured
	fixture.Must(t, retry.RetryOnConflict(retry.DefaultRetry, func() error { // The controller writes the status.
		if got, err = client.Get(t.Context(), want.GetName(), metav1.GetOptions{}); err == nil {
			_, err = client.Update(t.Context(), got, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
		}
		return err
	}))
	if want.GetKind() != "DomainReport" { // That is all status.
		fixture.DropStatus(got)
		fixture.DropStatus(want)
		if _, noted, _ := unstructured.NestedString(got.Object, "spec", "unusedSince"); noted { // The sweeper has begun the hold.
			unstructured.RemoveNestedField(got.Object, "spec", "unusedSince")
			got.SetGeneration(want.GetGeneration())
			got.SetManagedFields(nil)
			want.SetManagedFields(nil)
		}
		fixture.Must(t, same(got, want))
	}
}

// TestAReleasedSandboxFolderOpens has a folder in which the user gave mine.test to blog, and blog
// took claimed.test.
func TestAReleasedSandboxFolderOpens(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/v1alpha1-1/sandbox.zip")
	fixture.Must(t, err)
	dir, log := t.TempDir(), filepath.Join(t.TempDir(), "out")
	fixture.Must(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))

	var tour string
	sandbox, err := controlplane.StartProcess(t.Context(), exec.Command(cluster.Binary(t, "custom-apiserver"), "sandbox", "--dir", dir), log, func(context.Context) bool {
		text, _ := os.ReadFile(log) // Without it, the sandbox is not ready.
		tour = string(text)
		return strings.Contains(tour, "Serving on")
	})
	fixture.Must(t, err)
	t.Cleanup(sandbox.Stop)
	if strings.Count(tour, "stored by an earlier run") != 2 || strings.Contains(tour, "failed:") || strings.Contains(tour, "cannot create") {
		t.Errorf("the tour says:\n%s", tour)
	}

	kubeconfig, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "admin.kubeconfig"))
	fixture.Must(t, err)
	admin := cluster.NewClient(t, kubeconfig)
	mine, err := admin.Ingresses("blog").Get(t.Context(), "mine", metav1.GetOptions{})
	fixture.Must(t, err)
	fixture.Must(t, equal(mine.Spec.Rules[0].Host+" "+mine.Spec.Rules[1].Host, "mine.test claimed.test"))
	fixture.Must(t, admin.Create(t.Context(), fixture.Ingress("shop", "try", fixture.Hosts("mine.test", "claimed.test")), metav1.DryRunAll).Is("HostNotOwned HostClaimed"))
}

// same compares as JSON, since decoders differ in the Go types of numbers.
func same(got, want *unstructured.Unstructured) error {
	gotJSON, gotErr := got.MarshalJSON()
	wantJSON, wantErr := want.MarshalJSON()
	return errors.Join(gotErr, wantErr, equal(string(gotJSON), string(wantJSON)))
}

func objectsIn(t *testing.T, file string) []*unstructured.Unstructured {
	return cluster.Objects(t, string(contentOf(t, file)))
}
