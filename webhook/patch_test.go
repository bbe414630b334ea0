package webhook

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ingressdomain/admission/internal/fixture"
)

const podWithUnknownFields = `{"apiVersion": "v1", "kind": "Pod", "future": 9007199254740993,
	"spec": {"containers": [{"name": "a", "future": "a"}, {"future": "b"}]}}`

func TestAPatchHoldsOnlyWhatThePluginsChanged(t *testing.T) {
	type change = func(*corev1.Pod)
	for name, tc := range map[string]struct {
		changes []change
		want    string
	}{
		"no change is no patch": {[]change{func(*corev1.Pod) {}}, ""},
		"a chain gives one patch": {
			[]change{func(p *corev1.Pod) { p.Spec.Hostname = "x" }, func(p *corev1.Pod) { p.Spec.Hostname += "y" }},
			`[{"value":"xy","op":"add","path":"/spec/hostname"}]`,
		},
		"an insertion leaves other items alone": {
			[]change{func(p *corev1.Pod) {
				p.Spec.Containers = slices.Insert(p.Spec.Containers, 0, corev1.Container{Name: "new"})
			}},
			`[{"value":{"name":"new","resources":{}},"op":"add","path":"/spec/containers/0"}]`,
		},
		"a struct that was not sent is created": {
			[]change{func(p *corev1.Pod) {
				p.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1")}
			}},
			`[{"value":{"limits":{"cpu":"1"}},"op":"add","path":"/spec/containers/0/resources"}]`,
		},
		"a field that was not sent is added": {
			[]change{func(p *corev1.Pod) { p.Spec.Containers[1].Name = "b" }},
			`[{"value":"b","op":"add","path":"/spec/containers/1/name"}]`,
		},
		"a large integer is exact": {
			[]change{func(p *corev1.Pod) { p.Spec.ActiveDeadlineSeconds = new(int64(1<<53 + 1)) }},
			`[{"value":9007199254740993,"op":"add","path":"/spec/activeDeadlineSeconds"}]`,
		},
	} {
		got := answerOf(t, post(registryOf(t, mutatingPodHook(tc.changes...)), "/mutate-pods", reviewOf(podWithUnknownFields))).Response
		if !got.Allowed || string(got.Patch) != tc.want || (got.PatchType == nil) != (tc.want == "") {
			t.Errorf("%s: got %s, %v", name, got.Patch, got.Result)
		}
	}
}

func TestALongListIsComparedByPosition(t *testing.T) {
	for length, want := range map[int]int{maxAligned - 1: 1, maxAligned: 2} {
		items := strings.Repeat("0,", length-1) + "0]}}"
		patch, err := diff([]byte(`{"a": {"b": [`+items), []byte(`{"a": {"b": [1,`+items))
		if err != nil || len(patch) != want {
			t.Errorf("an insertion before %d items gave %v, %v", length, patch, err)
		}
	}
}

func BenchmarkPatch(b *testing.B) {
	for _, length := range []int{maxAligned, 12000, 120000} {
		b.Run(fmt.Sprint("items=", length), func(b *testing.B) {
			before := &corev1.Pod{Spec: corev1.PodSpec{HostAliases: make([]corev1.HostAlias, length)}}
			after := &corev1.Pod{Spec: corev1.PodSpec{HostAliases: slices.Repeat([]corev1.HostAlias{{IP: "192.0.2.1"}}, length)}}
			sent, err := json.Marshal(before)
			fixture.Must(b, err)
			b.ReportAllocs()
			for b.Loop() {
				_, err := patchFor(sent, before, after)
				fixture.Must(b, err)
			}
		})
	}
}

func TestAPatchYieldsTheMutatedObject(t *testing.T) {
	g := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var items []string
		for range 1 + g.IntN(5) {
			items = append(items, fmt.Sprintf(`{"name": "c%d", "args": ["x", "y", "x"], "future": true}`, g.IntN(4)))
		}
		sent := []byte(`{"future": 1, "spec": {"containers": [` + strings.Join(items, ",") + `]}}`)
		var before corev1.Pod
		fixture.Must(t, json.Unmarshal(sent, &before))

		after := before.DeepCopy()
		for range 1 + g.IntN(4) {
			list := &after.Spec.Containers
			switch at := g.IntN(len(*list) + 1); {
			case at == len(*list) || g.IntN(4) == 0:
				*list = slices.Insert(*list, at, corev1.Container{Name: fmt.Sprint("c", g.IntN(4))})
			case g.IntN(3) == 0:
				*list = slices.Delete(*list, at, at+1)
			default:
				(*list)[at].Args = []string{"y", "z", "x", "x"}[g.IntN(3):][:g.IntN(3)]
			}
		}

		encoded, err := patchFor(sent, &before, after)
		fixture.Must(t, err)
		patched := sent
		if encoded != nil {
			patch, err := jsonpatch.DecodePatch(encoded)
			fixture.Must(t, err)
			patched, err = patch.Apply(sent)
			fixture.Must(t, err)
		}
		var got corev1.Pod
		fixture.Must(t, json.Unmarshal(patched, &got))
		if !equality.Semantic.DeepEqual(&got, after) || !strings.Contains(string(patched), `"future"`) {
			t.Fatalf("%s\nwith %s\ngives %s\nwant %v", sent, encoded, patched, after.Spec.Containers)
		}
	}
}
