package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// scene is two tenants in a shared cluster. Tenant a owns a.D and *.a.D, and b the
// same under b, where D is a domain that the scene has to itself.
type scene struct {
	*testing.T
	server     *cluster.Server
	a, b       string
	domain     string
	transcript []string
}

// TestVerdicts plays each scene against the plugin in-tree and as a webhook. Both
// must give the expected verdicts, in the same words.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	servers := map[string]*cluster.Server{"in-tree": inTree(t).first, "webhook": hooked(t).Server}
	scenes := maps.Clone(ingressScenes)
	maps.Copy(scenes, gatewayScenes)
	maps.Copy(scenes, kindScenes)
	maps.Copy(scenes, sharingScenes)
	maps.Copy(scenes, standingScenes)
	maps.Copy(scenes, holdingScenes)
	maps.Copy(scenes, evictionScenes)
	for i, name := range slices.Sorted(maps.Keys(scenes)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			transcripts := map[string][]string{}
			for mode, server := range servers {
				t.Run(mode, func(t *testing.T) {
					s := &scene{T: t, server: server, a: fmt.Sprint("a", i), b: fmt.Sprint("b", i), domain: fmt.Sprintf("scene%d.test", i)}
					server.AddTenants(t, s.a, s.b)
					s.policy("a", `hosts: [a.$D, "*.a.$D"], namespaces: [$A]`)
					s.policy("b", `hosts: [b.$D, "*.b.$D"], namespaces: [$B]`)
					scenes[name](s)
					transcripts[mode] = s.transcript
				})
			}
			if diff := cmp.Diff(transcripts["in-tree"], transcripts["webhook"]); diff != "" && len(transcripts) == 2 {
				t.Errorf("in-tree (-) and webhook (+) differ:\n%s", diff)
			}
		})
	}
}

func (s *scene) expand(text string) string {
	return strings.NewReplacer("$A", s.a, "$B", s.b, "$D", s.domain).Replace(text)
}

// host returns a name in the scene's domain.
func (s *scene) host(name string) string { return name + "." + s.domain }

// hosts is fixture.Hosts for names in the scene's domain.
func (s *scene) hosts(names ...string) fixture.Part {
	var all []string
	for _, name := range names {
		all = append(all, s.host(name))
	}
	return fixture.Hosts(all...)
}

// unused is said of a new claim until the watch has its object too.
var unused = regexp.MustCompile(` but unused, and frees in about \w+`)

func (s *scene) expect(verdict string, answer cluster.Answer) cluster.Answer {
	s.Helper()
	fixture.Must(s, answer.Is(verdict))
	s.transcript = append(s.transcript, unused.ReplaceAllString(fmt.Sprint(answer.Verdict(), answer.Causes(), answer.Warnings), ""))
	return answer
}

// settle is expect for what follows a change that takes some milliseconds to arrive.
func (s *scene) settle(verdict string, request func() cluster.Answer) (answer cluster.Answer) {
	s.Helper()
	fixture.Eventually(s, func() error {
		answer = request()
		return answer.Is(verdict)
	})
	return s.expect(verdict, answer)
}

func (s *scene) writePolicy(name, spec string, dryRun ...string) cluster.Answer {
	policy := fixture.RawPolicy(s.host(name), s.expand(spec))
	return cluster.Ask(s.Context(), func(ctx context.Context) error {
		_, err := s.server.Policies().Apply(ctx, policy.GetName(), policy, metav1.ApplyOptions{FieldManager: "test", DryRun: dryRun})
		return err
	})
}

func (s *scene) policy(name, spec string) {
	s.Helper()
	fixture.Must(s, s.writePolicy(name, spec).Err)
}

func (s *scene) label(namespace, value string) {
	_, err := s.server.Kube.CoreV1().Namespaces().Patch(s.Context(), namespace, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, s.domain, value), metav1.PatchOptions{})
	fixture.Must(s, err)
}

func (s *scene) create(tenant, name string, parts ...fixture.Part) cluster.Answer {
	return s.server.As(s, tenant).Create(s.Context(), fixture.Ingress(tenant, name, parts...))
}

// try is a create as a dry run.
func (s *scene) try(tenant string, parts ...fixture.Part) cluster.Answer {
	return s.server.As(s, tenant).Create(s.Context(), fixture.Ingress(tenant, "try", parts...), metav1.DryRunAll)
}

func (s *scene) update(tenant, name string, parts ...fixture.Part) cluster.Answer {
	client := s.server.As(s, tenant).Ingresses(tenant)
	stored, err := client.Get(s.Context(), name, metav1.GetOptions{})
	fixture.Must(s, err)
	return cluster.Ask(s.Context(), func(ctx context.Context) error {
		_, err := client.Update(ctx, fixture.With(stored, parts...), metav1.UpdateOptions{})
		return err
	})
}

func (s *scene) patch(tenant string, kind types.PatchType, patch string, subresource ...string) cluster.Answer {
	return cluster.Ask(s.Context(), func(ctx context.Context) error {
		_, err := s.server.As(s, tenant).Ingresses(tenant).Patch(ctx, "web", kind, []byte(strings.ReplaceAll(patch, "$D", s.domain)),
			metav1.PatchOptions{FieldManager: "test"}, subresource...)
		return err
	})
}

func (s *scene) apply(tenant string, parts ...fixture.Part) cluster.Answer {
	body, err := json.Marshal(fixture.Ingress(tenant, "web", parts...))
	fixture.Must(s, err)
	return s.patch(tenant, types.ApplyPatchType, string(body))
}

func (s *scene) storedHost(tenant, name string) string {
	stored, err := s.server.Ingresses(tenant).Get(s.Context(), name, metav1.GetOptions{})
	fixture.Must(s, err)
	return stored.Spec.Rules[0].Host
}

// says checks that an answer's message or warnings hold a text.
func (s *scene) says(answer cluster.Answer, text string) {
	s.Helper()
	if got := fmt.Sprint(answer.Err, answer.Warnings); !strings.Contains(got, text) {
		s.Errorf("%s\nlacks %q", got, text)
	}
}
