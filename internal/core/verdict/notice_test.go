package verdict

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
)

// reviewAt returns the review, some hours after the first, of what shop's eviction reaches.
func (w *world) reviewAt(hour int, objects ...*kinds.Object) *Review {
	now := time.Unix(0, 0).Add(time.Duration(hour) * time.Hour)
	r := &Review{Evictions: sets.New[types.UID](""), Sighted: map[NoticeKey]*Sighting{}, Began: now, Now: now, Grace: 24 * time.Hour}
	for _, object := range objects {
		for _, in := range w.reachedBy(byShop, object) {
			key := NoticeKey{Namespace: object.Namespace, Name: object.Name, Host: in.Use.Value}
			if r.Sighted[key] == nil {
				r.Sighted[key] = &Sighting{Enforced: true}
			}
			r.Sighted[key].Intrusions = append(r.Sighted[key].Intrusions, &in)
		}
	}
	return r
}

func TestWhatMovesADeadline(t *testing.T) {
	for name, tc := range map[string]struct {
		namespace     string
		before, after []string
		state         v1alpha1.EvictionState
		moves, covers bool
	}{
		"not a squatter's further path":    {"squatter", []string{"/"}, []string{"/", "/new/"}, v1alpha1.EvictionWaiting, false, true},
		"not its swap of all paths":        {"squatter", []string{"/"}, []string{"/new/"}, v1alpha1.EvictionWaiting, false, true},
		"not a grantee's further path":     {"guest", []string{"/docs/", "/a/"}, []string{"/a/", "/new/"}, v1alpha1.EvictionWaiting, false, false},
		"but that, once the first is gone": {"guest", []string{"/docs/", "/a/"}, []string{"/new/"}, v1alpha1.EvictionWaiting, true, true},
		"or is left to an administrator":   {"guest", []string{"/docs/", "/a/"}, []string{"/a/", "/new/"}, v1alpha1.EvictionNeedsAdministrator, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := contested(t)
			ingress := func(paths []string) *kinds.Object {
				var parts []fixture.Part
				for _, path := range paths {
					parts = append(parts, fixture.Path("shop.test", path))
				}
				return w.digest(fixture.Ingress(tc.namespace, "web", parts...))
			}
			first, _ := w.reviewAt(0, ingress(tc.before)).Of(nil)
			first[0].State = tc.state
			second, _ := w.reviewAt(23, ingress(tc.after)).Of(first)
			added := w.reachedBy(byShop, ingress([]string{"/new/"}))[0]
			if moves, covers := !second[0].Deadline.Equal(first[0].Deadline), second[0].Covers(added.ID()); moves != tc.moves || covers != tc.covers {
				t.Errorf("it moves: %t, and covers the new path: %t", moves, covers)
			}
		})
	}
}

func TestOneIntruderCannotFillTheNotices(t *testing.T) {
	w := contested(t)
	objects := []*kinds.Object{w.digest(fixture.Route("z", "web", "z.shop.test"))}
	for i := range maxNotices {
		objects = append(objects, w.digest(fixture.Route("a", fmt.Sprint(i), "a.shop.test")))
	}
	if notices, _ := w.reviewAt(0, objects...).Of(nil); len(notices) != maxNotices || notices[maxNotices-1].Namespace != "z" {
		t.Errorf("of %d notices, the last is %v", len(notices), notices[len(notices)-1])
	}
}
