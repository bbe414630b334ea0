//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	seller, buyer, other = "seller", "buyer", "other"
	proofGrace           = 8 * time.Second
)

// nameServer is a Knot that is authoritative for "test.", on loopback.
type nameServer struct {
	dir, address string
	process      *controlplane.Process
}

func newNameServer(t *testing.T) *nameServer {
	port, err := controlplane.FreePort()
	fixture.Must(t, err)
	n := &nameServer{dir: t.TempDir(), address: net.JoinHostPort("127.0.0.1", fmt.Sprint(port))}
	fixture.Must(t, os.WriteFile(filepath.Join(n.dir, "knot.conf"), fmt.Appendf(nil,
		"server:\n  listen: 127.0.0.1@%d\n  rundir: %[2]s\ndatabase:\n  storage: %[2]s\nzone:\n  - domain: test.\n    file: %[2]s/zone\n    journal-content: none\n", port, n.dir), 0o600))
	t.Cleanup(func() { n.process.Kill() })
	return n
}

// publish replaces the zone. With a record that does not parse, every answer is SERVFAIL.
func (n *nameServer) publish(t *testing.T, records ...string) {
	if n.process != nil {
		n.process.Kill()
	}
	_ = os.Remove(filepath.Join(n.dir, "knot.pid")) // The first start finds none.
	zone := "$TTL 1\n@ SOA ns admin 1 1 1 1000 1\n@ NS ns\nns A 127.0.0.1\n" + strings.Join(records, "\n") + "\n"
	fixture.Must(t, os.WriteFile(filepath.Join(n.dir, "zone"), []byte(zone), 0o600))
	var err error
	n.process, err = controlplane.StartProcess(t.Context(), exec.Command(*knot, "-c", filepath.Join(n.dir, "knot.conf")), filepath.Join(n.dir, "log"), func(ctx context.Context) bool {
		_, err := dns.ExchangeContext(ctx, new(dns.Msg).SetQuestion("test.", dns.TypeSOA), n.address)
		return err == nil
	})
	fixture.Must(t, err)
}

// naming returns the record that proves a domain below "test.".
func naming(domain, namespace string) string {
	return fmt.Sprintf(`_ingressdomain-challenge.%s TXT "owner=prod.hosting" ".test/%s"`, domain, namespace)
}

func proofOf(namespace, domain string) *unstructured.Unstructured {
	return fixture.Object(fixture.Proof, namespace, strings.ToLower(strings.Trim(domain, ".")), "domain: "+domain)
}

// hosting is clusters that share proofs.cluster. Whatever is done or expected is so in each.
type hosting []*cluster.Server

func (h hosting) apply(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	for _, s := range h {
		s.As(t, object.GetNamespace()).Apply(t, object)
	}
}

// await takes the status and the reason of the Ready condition.
func (h hosting) await(t *testing.T, namespace, name, want string) (status v1alpha1.DomainProofStatus) {
	t.Helper()
	for _, s := range h {
		fixture.Eventually(t, func() error {
			stored, err := s.Dynamic.Resource(v1alpha1.DomainProofs).Namespace(namespace).Get(t.Context(), name, metav1.GetOptions{})
			var proof v1alpha1.DomainProof
			if err == nil {
				err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &proof)
			}
			status = proof.Status
			if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready == nil || string(ready.Status)+" "+ready.Reason != want {
				return errors.Join(err, fmt.Errorf("%s/%s has %+v, want %s", namespace, name, status, want))
			}
			return nil
		})
	}
	return status
}

// expect makes a dry run of an Ingress.
func (h hosting) expect(t *testing.T, namespace, host, want string) {
	t.Helper()
	for _, s := range h {
		fixture.Eventually(t, func() error {
			answer := s.As(t, namespace).Create(t.Context(), fixture.Ingress(namespace, "probe", fixture.Hosts(host)), metav1.DryRunAll)
			answer.Warnings = nil
			return answer.Is(want)
		})
	}
}

func (h hosting) expectEvent(t *testing.T, namespace, reason string) {
	t.Helper()
	for _, s := range h {
		fixture.Eventually(t, func() error {
			events, err := s.Kube.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.kind=DomainProof,reason=" + reason})
			if err != nil || len(events.Items) == 0 {
				return errors.Join(err, fmt.Errorf("%s has no Event %s", namespace, reason))
			}
			return nil
		})
	}
}

// TestACustomerProvesItsDomain has one cluster with the plugin in-tree, and one with the webhook.
func TestACustomerProvesItsDomain(t *testing.T) {
	t.Parallel()
	names := newNameServer(t)
	names.publish(t)
	settings := fmt.Sprintf("unlistedHosts: Deny, evictions: {grace: 1m}, proofs: {cluster: prod.hosting.test, resolver: %q, recheck: 1s, grace: %s}", names.address, proofGrace)
	c := cluster.New(t)
	inTree, in := c.Start(t, c.Plugin(t, settings)...).Synced(t), cluster.InstallWebhook(t, cluster.New(t).Start(t), settings)
	in.Route(t, "ingressdomain", in.StartReplica(t), "true")
	in.Enforcing(t, metav1.NamespaceDefault)
	h, proxies := hosting{inTree, in.Server}, map[*cluster.Server]*proxy{}
	for _, s := range h {
		proxies[s] = startProxy(t, s)
		crds.Install(t, s, crds.Schemaless(t, fixture.DNSEndpoint))
		for _, tenant := range []string{seller, buyer, other} {
			addTenant(t, s, tenant)
		}
		fixture.Must(t, controlplane.Grant(t.Context(), s.Kube, other, "everything", rbacv1.PolicyRule{APIGroups: []string{"externaldns.k8s.io", v1alpha1.GroupName}, Resources: []string{"*"}, Verbs: []string{"*"}}))
	}
	step := func(name string, run func(*testing.T)) {
		if run(t); t.Failed() {
			t.Fatal("that was in the step: " + name)
		}
	}

	step("prove", func(t *testing.T) {
		const record = `_ingressdomain-challenge.shop.test. TXT "owner=prod.hosting.test/seller"`
		if answer := inTree.As(t, seller).Create(t.Context(), fixture.Ingress(seller, "web", fixture.Hosts("www.shop.test"))); answer.Is("HostUnlisted") != nil || !strings.Contains(answer.Err.Error(), record) {
			t.Errorf("got %v", answer.Err)
		}
		h.apply(t, proofOf(seller, "Shop.Test."))
		if status := h.await(t, seller, "shop.test", "False NoRecord"); !strings.Contains(status.Conditions[0].Message, record) || status.Domain != "shop.test" {
			t.Errorf("got %+v", status)
		}
		names.publish(t, naming("shop", seller))
		h.await(t, seller, "shop.test", "True Proved")
		h.apply(t, fixture.Unstructured(fixture.Ingress(seller, "web", fixture.Path("www.shop.test", "/login"))))
		h.expect(t, seller, "*.shop.test", "admitted")
		h.expect(t, other, "new.shop.test", "HostNotOwned")
		for _, s := range h {
			kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)
			if got := cluster.Tool(t, 0, "explain", "a.shop.test", kubeconfig) + cluster.Tool(t, 0, "tree", kubeconfig); strings.Count(got, "proved by seller") < 3 {
				t.Errorf("the tool says:\n%s", got)
			}
		}
	})

	step("an unchanged result writes nothing", func(t *testing.T) {
		versions := func() (all []string) {
			for _, s := range h {
				proof, err := s.Dynamic.Resource(v1alpha1.DomainProofs).Namespace(seller).Get(t.Context(), "shop.test", metav1.GetOptions{})
				fixture.Must(t, err)
				recorded, err := s.Policies().Get(t.Context(), "proof.shop.test", metav1.GetOptions{})
				fixture.Must(t, err)
				all = append(all, proof.GetResourceVersion(), fmt.Sprint(recorded.GetGeneration()))
			}
			return all
		}
		before := versions()
		if time.Sleep(4 * time.Second); fmt.Sprint(before) != fmt.Sprint(versions()) {
			t.Errorf("%v became %v", before, versions())
		}
	})

	step("forge", func(t *testing.T) {
		h.apply(t, proofOf(other, "shop.test"))
		h.await(t, other, "shop.test", "False OtherOwner")
		h.apply(t, fixture.Object(fixture.Grant, seller, "all", `hosts: [lent.shop.test, "*.lent.shop.test"], namespaces: [other]`))
		h.expect(t, other, "lent.shop.test", "admitted")
		for _, s := range h {
			_, err := s.As(t, other).Dynamic.Resource(v1alpha1.DomainProofs).Namespace(other).Patch(t.Context(), "shop.test", types.MergePatchType,
				[]byte(`{"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Proved", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`), metav1.PatchOptions{}, "status")
			fixture.Must(t, err)
			const challenge = "_ingressdomain-challenge.lent.shop.test"
			for object, want := range map[*unstructured.Unstructured]string{
				fixture.Object(fixture.DNSEndpoint, other, "a", "endpoints: [{dnsName: _acme-challenge.lent.shop.test, recordType: TXT}]"): "admitted",
				fixture.Object(fixture.DNSEndpoint, other, "b", "endpoints: [{dnsName: "+challenge+", recordType: TXT}]"):                  "RawConfigForbidden",
				fixture.Object(fixture.DNSEndpoint, other, "c", "endpoints: [{dnsName: lent.shop.test, recordType: NS}]"):                  "WildcardNotOwned",
				fixture.Object(fixture.Service, other, "d", "type: ExternalName, externalName: evil.test", fixture.DNSKey, challenge):      "RawConfigForbidden",
				proofOf(other, "co.uk"): "ObjectUnreadable",
			} {
				if err := request.Create(t.Context(), s.As(t, other), object, metav1.DryRunAll).Is(want); err != nil {
					t.Errorf("%s: %v", object.GetName(), err)
				}
			}
		}
		h.expect(t, other, "new.shop.test", "HostNotOwned")
		h.await(t, other, "shop.test", "False OtherOwner")
	})

	step("a carve-out, a truncated answer, a CNAME and a wildcard", func(t *testing.T) {
		records := []string{naming("shop", seller), naming("blog.shop", other), naming("large", other), naming("target", other),
			"_ingressdomain-challenge.alias CNAME _ingressdomain-challenge.target", `*.wild TXT "owner=prod.hosting.test/other"`}
		for i := range 20 {
			records = append(records, fmt.Sprintf(`_ingressdomain-challenge.large TXT "%d%s"`, i, strings.Repeat("x", 200)))
		}
		names.publish(t, records...)
		wants := map[string]string{"blog.shop.test": "True Proved", "large.test": "True Proved", "alias.test": "True Proved", "wild.test": "False WildcardRecord", "a.wild.test": "False WildcardRecord"}
		for domain := range wants {
			h.apply(t, proofOf(other, domain))
		}
		for domain, want := range wants {
			h.await(t, other, domain, want)
		}
		h.expect(t, other, "x.blog.shop.test", "admitted")
		h.expect(t, seller, "x.blog.shop.test", "HostNotOwned")
		h.expect(t, other, "wild.test", "HostUnlisted")
	})

	step("SERVFAIL for longer than the grace", func(t *testing.T) {
		names.publish(t, "this is no record")
		h.await(t, seller, "shop.test", "True LookupFailed")
		time.Sleep(proofGrace + 3*time.Second)
		if status := h.await(t, seller, "shop.test", "True LookupFailed"); !strings.Contains(status.Conditions[0].Message, "SERVFAIL") {
			t.Errorf("got %+v", status)
		}
		h.expect(t, seller, "new.shop.test", "admitted")
	})

	step("sell", func(t *testing.T) {
		h[:1].apply(t, proofOf(buyer, "shop.test"))
		names.publish(t, naming("shop", buyer), naming("blog.shop", other), naming("large", other), naming("alias", other))
		h.await(t, seller, "shop.test", "False OtherOwner")
		h.expectEvent(t, seller, "Replaced")
		h.expect(t, seller, "new.shop.test", "HostNotOwned")
		h[1:].apply(t, proofOf(buyer, "shop.test"))
		h.await(t, buyer, "shop.test", "True Proved")
		h.apply(t, fixture.Unstructured(fixture.Ingress(buyer, "web", fixture.Path("www.shop.test", "/"))))
		for _, p := range proxies {
			p.await(t, "http", "www.shop.test", "/", buyer)
			p.await(t, "http", "www.shop.test", "/login", seller)
		}
		h.apply(t, fixture.Object(fixture.Eviction, buyer, "mine", `hosts: ["*.shop.test"]`))
	})

	step("lapse", func(t *testing.T) {
		names.publish(t, naming("shop", buyer), naming("large", other), naming("alias", other))
		if status := h.await(t, other, "blog.shop.test", "True RecordMissing"); status.Ends == nil {
			t.Errorf("got %+v", status)
		}
		h.expectEvent(t, other, "RecordMissing")
		h.await(t, other, "blog.shop.test", "False NoRecord")
		h.expectEvent(t, other, "Lapsed")
		h.expect(t, buyer, "x.blog.shop.test", "admitted")
	})

	step("no policy is left behind for a missing record, or for a namespace that never asked", func(t *testing.T) {
		kept := []string{naming("shop", buyer), naming("large", other), naming("alias", other)}
		names.publish(t, append(kept, naming("ghost", other), naming("gone", other))...)
		for _, domain := range []string{"ghost.test", "gone.test"} {
			h.apply(t, proofOf(other, domain))
			h.await(t, other, domain, "True Proved")
		}
		names.publish(t, append(kept, naming("ghost", "nobody"))...)
		for domain, status := range map[string]string{"ghost.test": "False OtherOwner", "gone.test": "True RecordMissing"} {
			h.await(t, other, domain, status)
			for _, s := range h {
				fixture.Must(t, s.Dynamic.Resource(v1alpha1.DomainProofs).Namespace(other).Delete(t.Context(), domain, metav1.DeleteOptions{}))
			}
		}
		h.expect(t, seller, "ghost.test", "HostUnlisted")
		h.expect(t, seller, "gone.test", "HostUnlisted")
	})

	step("a deleted proof ends at once, but not with its namespace", func(t *testing.T) {
		for _, s := range h {
			fixture.Must(t, s.Dynamic.Resource(v1alpha1.DomainProofs).Namespace(other).Delete(t.Context(), "large.test", metav1.DeleteOptions{}))
		}
		h.expect(t, seller, "large.test", "HostUnlisted")
		for _, s := range h {
			fixture.Must(t, s.Kube.CoreV1().Namespaces().Delete(t.Context(), other, metav1.DeleteOptions{}))
			fixture.Must(t, s.Dynamic.Resource(v1alpha1.DomainProofs).Namespace(other).Delete(t.Context(), "alias.test", metav1.DeleteOptions{}))
		}
		time.Sleep(3 * time.Second)
		h.expect(t, seller, "alias.test", "HostNotOwned")
	})

	step("a restore of the proof alone", func(t *testing.T) {
		c := cluster.New(t)
		restored := hosting{c.Start(t, c.Plugin(t, settings)...).Synced(t)}
		restored[0].AddTenants(t, seller, buyer)
		restored.apply(t, proofOf(seller, "shop.test"))
		restored.apply(t, proofOf(buyer, "shop.test"))
		restored.await(t, buyer, "shop.test", "True Proved")
		restored.expect(t, buyer, "www.shop.test", "admitted")
		restored.expect(t, seller, "www.shop.test", "HostNotOwned")
	})

	step("the buyer gets the traffic", func(t *testing.T) {
		for _, p := range proxies {
			fixture.Within(t, 2*time.Minute, func() error {
				if got := p.get(t.Context(), "http", "www.shop.test", "/login"); got != buyer {
					return fmt.Errorf("%s answers", got)
				}
				return nil
			})
		}
	})
}
