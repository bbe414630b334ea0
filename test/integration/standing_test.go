package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// tool runs a command as a user.
func (s *scene) tool(code int, user string, args ...string) string {
	s.Helper()
	return cluster.Tool(s, code, append(args, "--kubeconfig", s.server.Kubeconfig(s), "--as", user, "--as-group", "system:authenticated")...)
}

// awaitStatus waits until the status of an object, as JSON, holds some texts.
func awaitStatus(t *testing.T, s *cluster.Server, object *unstructured.Unstructured, parts ...string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		stored, err := s.Dynamic.Resource(fixture.ResourceOf(object)).Namespace(object.GetNamespace()).Get(t.Context(), object.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		status, err := json.Marshal(stored.Object["status"])
		for _, part := range parts {
			if !strings.Contains(string(status), part) {
				return fmt.Errorf("%s lacks %s", status, part)
			}
		}
		return err
	})
}

func reportOf(namespace string) *unstructured.Unstructured {
	return fixture.Object("ingressdomain.dev/v1alpha1 DomainReport", namespace, v1alpha1.ReportName, "")
}

func awaitEvent(t *testing.T, s *cluster.Server, name, text string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		events, err := s.Kube.CoreV1().Events(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + name})
		if err == nil && (!strings.Contains(fmt.Sprint(events.Items), text) || !strings.HasSuffix(events.Items[0].Namespace, "-system")) {
			err = fmt.Errorf("no Event of %s says %q: %v", name, text, events.Items)
		}
		return err
	})
}

var standingScenes = map[string]func(*scene){
	"an exemption lets one host through": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("a", "held")))
		exemption := fixture.Exemption(s.domain, time.Hour, s.expand("namespaces: [$B], hosts: [a.$D, held.$D]"))
		fixture.Must(s, unstructured.SetNestedField(exemption.Object, "2999-01-01T00:00:00Z", "spec", "expires"))
		s.server.Apply(s, exemption)
		s.says(s.expect(warned, s.create(s.b, "web", s.hosts("a", "held", "b"))), s.expand(`let through by DomainExemption "$D" until 2999-01-01T00:00:00Z`))
		s.expect("HostNotOwned", s.try(s.b, s.hosts("a", "x.a")))
		awaitEvent(s.T, s.server, s.domain, s.expand(`Ingress $B/web, written by "$B", was let through despite spec.rules[0].host: HostNotOwned`))
		contains(s.T, cluster.Tool(s, 1, "audit", "-n", s.b, "--kubeconfig", s.server.Kubeconfig(s)), s.expand(`Exemptions in force:
  $D, until 2999-01-01T00:00:00Z
    for: $B, on a.$D, held.$D
    reason: "a test"
    lets through: $B/web
`))
		for _, said := range []string{s.explain(0, "a", "-n", s.b), s.tool(0, s.b, "explain", s.host("a"), "-n", s.b)} {
			contains(s.T, said, s.expand(`$B is let through only by DomainExemption "$D"`), "HostNotOwned")
		}

		fixture.Must(s, request.Delete(s.Context(), s.server.Client, exemption))
		s.expect("HostNotOwned", s.try(s.b, s.hosts("a")))
		s.expect(warned, s.try(s.a, s.hosts("a", "held"))) // It is told of the intruder.
		fixture.Must(s, equal(holder(s.T, s.server, s.host("held")), s.a))
		awaitStatus(s.T, s.server, reportOf(s.b), `"violations":2`, `"exemptions":0`)
	},
	"a tenant sees where it stands, and nothing of others": func(s *scene) {
		s.expect(admitted, s.create(s.b, "web", s.hosts("mine", "lost")))
		s.expect(admitted, s.lend(s.a, "hosts: [lent.a.$D], namespaces: [$B]"))
		s.label(s.b, "yes")
		s.policy("labelled", `hosts: ["{namespace}.apps.$D"], namespaceSelector: {matchLabels: {$D: "yes"}}, privileges: [DefaultBackend]`)
		s.policy("lost", "hosts: [lost.$D, secret.b.$D], namespaces: [$A]")
		awaitStatus(s.T, s.server, reportOf(s.b), `"violations":1`, `"grants":1`, `"privileges":1`)
		awaitStatus(s.T, s.server, fixture.RawPolicy(s.host("lost"), ""), `"violations":1`, `"observedGeneration":1`, `"reason":"InForce"`)
		awaitStatus(s.T, s.server, fixture.Object(fixture.Grant, s.a, "loan", ""), `"reason":"InForce"`)

		tree := s.tool(1, s.b, "tree", s.domain, "-n", s.b)
		fixture.Must(s, equal(tree, s.expand(`$D
├── lent.a.$D  lent to $B
├── $B.apps.$D  owned by $B
├── b.$D  owned by $B
│   └── *.b.$D  owned by $B
├── lost.$D  VIOLATION by $B
└── mine.$D  claimed by $B

Privileges:
  DefaultBackend
`)))
		audit, refused := s.tool(1, s.b, "audit", "-n", s.b), s.tool(1, s.b, "explain", s.host("secret.b"), "-n", s.b, "-o", "json")
		contains(s.T, audit, s.expand(`$B/web: error: spec.rules[1].host: HostNotOwned: "lost.$D"`))
		contains(s.T, refused, `"reason": "HostNotOwned"`)
		contains(s.T, s.tool(0, s.b, "explain", s.host("mine"), "-n", s.b, "--gateway=edge/shared"), "Since:", "may use it")
		if all := tree + audit + refused; strings.Contains(all, s.a) || strings.Contains(all, `DomainPolicy "`) {
			s.Errorf("it learns of another tenant:\n%s", all)
		}
		s.tool(2, s.b, "audit", "-n", s.a)
		s.tool(2, s.b, "tree")

		contains(s.T, cluster.Tool(s, 1, "tree", "-n", s.b, "--kubeconfig", s.server.Kubeconfig(s)), s.expand("{namespace}.apps.$D  DomainPolicy"), s.expand(`DefaultBackend  DomainPolicy "labelled.$D"`))

		// Whoever writes a status gets no preview.
		s.expect(admitted, cluster.Ask(s.Context(), func(ctx context.Context) error {
			_, err := s.server.Policies().Patch(ctx, s.host("lost"), types.MergePatchType, []byte(`{"status": {"violations": 9}}`), metav1.PatchOptions{}, "status")
			return err
		}))
		awaitStatus(s.T, s.server, fixture.RawPolicy(s.host("lost"), ""), `"violations":1`)
	},
}

func TestAnExemptionWorksAtOnceAndEndsWithNoWrite(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "urgent")
	try := func(host string) cluster.Answer {
		return c.second.Create(t.Context(), fixture.Ingress("urgent", "web", fixture.Hosts(host)), metav1.DryRunAll)
	}
	for i := range rounds(5) {
		exemption := fixture.Exemption(fmt.Sprint("urgent", i), time.Hour, "namespaces: [urgent]")
		c.first.Apply(t, exemption)
		fixture.Must(t, try("configured.test").Is(warned))
		fixture.Must(t, request.Delete(t.Context(), c.first.Client, exemption))
		fixture.Must(t, try("configured.test").Is("HostNotOwned"))
	}

	// On a machine too slow to use an exemption while it lasts, the next lasts longer.
	lasts := 2 * time.Second
	fixture.Within(t, 3*time.Minute, func() error {
		lasts *= 2
		return errors.Join(c.first.ApplyOne(t.Context(), fixture.Exemption("urgent", lasts, "namespaces: [urgent]")), try("configured.test").Is(warned))
	})
	time.Sleep(lasts)
	fixture.Must(t, try("configured.test").Is("HostNotOwned"))
}

// TestTheRolesAggregate runs the part of the controller manager that fills in view, edit and admin.
func TestTheRolesAggregate(t *testing.T) {
	t.Parallel()
	for mode, server := range map[string]*cluster.Server{"in-tree": inTree(t).first, "webhook": hooked(t).Server} {
		t.Run(mode, func(t *testing.T) {
			factory := informers.NewSharedInformerFactory(server.Kube, 0)
			go clusterroleaggregation.NewClusterRoleAggregation(factory.Rbac().V1().ClusterRoles(), server.Kube.RbacV1()).Run(t.Context(), 1)
			factory.Start(t.Context().Done())

			const namespace = "roles"
			s := &scene{T: t, server: server}
			server.AddTenants(t, namespace)
			server.Apply(t, fixture.RawPolicy(namespace, "hosts: [roles.test], namespaces: [roles]"))
			awaitStatus(t, server, reportOf(namespace), "roles.test")
			for role, verdict := range map[string]string{"view": "unknown", "edit": "roles may use it", "admin": "roles may use it"} {
				_, err := server.Kube.RbacV1().RoleBindings(namespace).Create(t.Context(), &rbacv1.RoleBinding{
					ObjectMeta: metav1.ObjectMeta{Name: role}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role + "-user"}},
				}, metav1.CreateOptions{})
				fixture.Must(t, err)
				user := server.As(t, role+"-user")
				reports := user.Dynamic.Resource(v1alpha1.DomainReports).Namespace(namespace)
				fixture.Eventually(t, func() error {
					_, err := reports.Get(t.Context(), v1alpha1.ReportName, metav1.GetOptions{})
					if err == nil && role != "view" {
						err = user.Create(t.Context(), fixture.Ingress(namespace, "web", fixture.Hosts("roles.test")), metav1.DryRunAll).Err
					}
					return err
				})
				fixture.Eventually(t, func() error {
					err := request.Create(t.Context(), user, fixture.Object(fixture.Grant, namespace, "loan", "hosts: [roles.test], namespaces: [x]"), metav1.DryRunAll).Err
					return equal(err == nil, role == "admin")
				})
				fixture.Must(t, equal(apierrors.IsForbidden(reports.Delete(t.Context(), v1alpha1.ReportName, metav1.DeleteOptions{})), true))
				contains(t, s.tool(0, role+"-user", "explain", "roles.test", "-n", namespace), "roles.test, owned by roles", verdict)
				contains(t, s.tool(0, role+"-user", "tree", "-n", namespace), "roles.test  owned by roles")
				s.tool(0, role+"-user", "audit", "-n", namespace)
			}
		})
	}
}

func TestTablesFitATerminal(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "wide")
	var hosts, namespaces []string
	for i := range 40 {
		hosts, namespaces = append(hosts, fmt.Sprintf("service-%d.a-long-domain.wide.test", i)), append(namespaces, fmt.Sprint("a-team-with-a-long-name-", i))
	}
	spec := fmt.Sprintf("hosts: [%s], namespaces: [wide, %s], namespaceSelector: {matchLabels: {wide.test/team: payments}}", strings.Join(hosts, ", "), strings.Join(namespaces, ", "))
	objects := []*unstructured.Unstructured{fixture.RawPolicy("wide", spec), fixture.Object(fixture.Grant, "wide", "wide", spec)}
	s.Apply(t, objects...)
	for _, object := range append(objects, reportOf("wide")) {
		awaitStatus(t, s, object, map[bool]string{false: `"hosts":40`, true: "service-39"}[object.GetName() == v1alpha1.ReportName])
		data, err := s.Kube.Discovery().RESTClient().Get().AbsPath("/apis", object.GetAPIVersion()).NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").
			Resource(fixture.ResourceOf(object).Resource).Name(object.GetName()).SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(t.Context())
		fixture.Must(t, err)
		var table metav1.Table
		fixture.Must(t, json.Unmarshal(data, &table))
		width := 0
		for i, column := range table.ColumnDefinitions {
			if column.Priority == 0 {
				width += max(len(column.Name), len(fmt.Sprint(table.Rows[0].Cells[i]))) + len("   ")
			}
		}
		if width > 80 {
			t.Errorf("a %s takes %d columns: %v", object.GetKind(), width, table.Rows[0].Cells)
		}
	}
}
