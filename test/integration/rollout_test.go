package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

// messyCluster has teams with domains of their own, a squatter in every tenth, a platform with a
// fallback and a shared Gateway, and a host that two teams share by path.
func messyCluster(teams int) (namespaces []string, objects []*unstructured.Unstructured, squatters []string) {
	ingress := func(namespace, name string, parts ...fixture.Part) *unstructured.Unstructured {
		return fixture.Unstructured(fixture.Ingress(namespace, name, parts...))
	}
	for i := range teams {
		team := fmt.Sprint("team", i)
		domain := team + ".example.com"
		namespaces = append(namespaces, team)
		objects = append(objects, ingress(team, "web", fixture.Hosts(domain, "www."+domain), fixture.TLS(domain)), fixture.Route(team, "api", "api."+domain), []*unstructured.Unstructured{
			fixture.Object(fixture.Certificate, team, "mail", "dnsNames: [mail."+domain+"]"),
			fixture.Object(fixture.Service, team, "db", port, fixture.DNSKey, "db."+domain),
			fixture.Object(fixture.IngressRoute, team, "old", "routes: [{match: 'Host(`old."+domain+"`)'}]"),
		}[i%3])
		if i%10 == 1 {
			objects, squatters = append(objects, ingress(team, "squat", fixture.Hosts(fmt.Sprintf("login.team%d.example.com", i-1)))), append(squatters, team)
		}
	}
	return append(namespaces, "platform", "edge"), append(objects,
		ingress("platform", "fallback", fixture.Hosts("*.example.com", "")), ingress("platform", "home", fixture.Hosts("example.com")), fixture.Gateway("edge", "shared", "*.example.com"),
		ingress("team2", "shared", fixture.Path("api.example.net", "/two")), ingress("team3", "shared", fixture.Path("api.example.net", "/three"))), squatters
}

type auditOutput struct {
	Results, New, Ended []struct {
		Kind, Namespace, Name string
		Violations            []struct{ Field, Reason, Message string }
	}
}

func (a auditOutput) violators() (names []string) {
	for _, result := range a.Results {
		if len(result.Violations) > 0 {
			names = append(names, result.Kind+" "+result.Namespace+"/"+result.Name)
		}
	}
	return names
}

// TestARollout looks first, under Warn. It takes the tool's commands from the guide. Where the guide has kubectl apply, it
// applies one policy after another as kubectl does.
func TestARollout(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	s := c.Start(t, c.Plugin(t, "enforcement: Warn, otherKinds: Deny")...).Synced(t)
	crds.Install(t, s, append(crds.GatewayAPI(t, "standard", "gateways", "httproutes"), crds.Schemaless(t, fixture.Certificate), crds.Schemaless(t, fixture.IngressRoute))...)
	teams := rounds(20)
	namespaces, objects, squatters := messyCluster(teams)
	var creating errgroup.Group
	creating.SetLimit(8)
	for _, name := range namespaces {
		_, err := s.Kube.CoreV1().Namespaces().Create(t.Context(), fixture.Namespace(name, nil), metav1.CreateOptions{})
		fixture.Must(t, err)
	}
	for _, object := range objects {
		creating.Go(func() error { return request.Create(t.Context(), s.Client, object).Err })
	}
	fixture.Must(t, creating.Wait())

	guide, err := os.ReadFile(fixture.Root("docs", "rollout.md"))
	fixture.Must(t, err)
	policies := c.WriteFile(t, "policies.yaml", "")
	follow := func(code int, command string, more ...string) string {
		t.Helper()
		if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(command) + `( >.*)?$`).Match(guide) {
			t.Fatalf("the guide has no command %q", command)
		}
		return cluster.Tool(t, code, slices.Concat(strings.Fields(strings.Replace(command, "policies.yaml", policies, 1))[1:], more, []string{"--kubeconfig", s.Kubeconfig(t)})...)
	}
	audit := func(code int, command string, more ...string) (output auditOutput) {
		t.Helper()
		fixture.Must(t, json.Unmarshal([]byte(follow(code, command, append(more, "-o=json")...)), &output))
		return output
	}
	before := audit(1, "ingressdomain audit")

	// The reviewer turns down the squats, and nothing else.
	suggested := follow(0, "ingressdomain suggest")
	kept := slices.DeleteFunc(strings.SplitAfter(suggested, "---\n"), func(document string) bool {
		return strings.HasPrefix(document, "# REVIEW") && strings.Contains(document, "which seems to belong to")
	})
	fixture.Must(t, equal(strings.Count(suggested, "---\n")+1-len(kept), len(squatters)))
	fixture.Must(t, equal(strings.Count(suggested, "- '*.team"), teams))
	fixture.Must(t, os.WriteFile(policies, []byte(strings.Join(kept, "")), 0o600))
	foretold := audit(1, "ingressdomain audit -f policies.yaml")
	fixture.Must(t, equal(len(foretold.New), len(squatters)))
	fixture.Must(t, equal(len(foretold.Ended), len(before.violators())))
	contains(t, follow(1, "ingressdomain audit -f policies.yaml"), "These would be new:\n  team1/squat: error: spec.rules[0].host: HostNotOwned", "These would end:\n")

	// The server's own previews show what each step harms.
	for _, policy := range objectsIn(t, policies) {
		answer := request.Apply(t.Context(), s.Client, policy)
		fixture.Must(t, answer.Err)
		for _, warning := range answer.Warnings {
			if strings.Contains(warning, ": spec.") && !strings.Contains(warning, "/squat: ") {
				t.Errorf("on the way: %s", warning)
			}
		}
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("team0", "wait", fixture.Hosts("")), metav1.DryRunAll).Err) // It waits for the policy.
	}
	if diff := cmp.Diff(foretold.Results, audit(1, "ingressdomain audit").Results); diff != "" {
		t.Fatalf("what was foretold (-) and what was found (+) differ:\n%s", diff)
	}

	var deletions []string
	for _, team := range squatters {
		deletions = append(deletions, "--delete=ingress/"+team+"/squat")
	}
	foretold = audit(0, "ingressdomain audit", deletions...)
	contains(t, follow(1, "ingressdomain audit", "--delete=domainpolicy/suggested.permits.edge"), "These would be new:\n  Gateway edge/shared")
	contains(t, follow(1, "ingressdomain audit", "--delete-file", policies), "These would be new:\n")
	follow(2, "ingressdomain audit", "--delete=domainpolicy/misspelt")
	loan := c.WriteFile(t, "grant.yaml", "apiVersion: ingressdomain.dev/v1alpha1\nkind: DomainGrant\nmetadata: {name: loan, namespace: team0}\nspec: {hosts: [login.team0.example.com], namespaces: [team1]}")
	contains(t, follow(0, "ingressdomain audit", "-f", loan, "-n", "team1"), "These would end:\n  team1/squat")
	for _, team := range squatters {
		fixture.Must(t, s.Ingresses(team).Delete(t.Context(), "squat", metav1.DeleteOptions{}))
	}
	follow(0, "ingressdomain tree")

	s.Kill()
	s = c.Start(t, c.Plugin(t, "otherKinds: Deny, unlistedHosts: Deny")...).Synced(t)
	if diff := cmp.Diff(foretold.Results, audit(0, "ingressdomain audit").Results); diff != "" {
		t.Errorf("under Deny, what was foretold (-) and what was found (+) differ:\n%s", diff)
	}
	fixture.Must(t, s.Create(t.Context(), fixture.Ingress("team0", "new", fixture.Hosts("login.team0.example.com"))).Is(admitted))
	fixture.Must(t, s.Create(t.Context(), fixture.Ingress("team1", "squat", fixture.Hosts("login.team0.example.com"))).Is("HostNotOwned"))
}
