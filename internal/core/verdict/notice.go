package verdict

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

const (
	// maxNotices bounds those of one namespace's evictions, and maxNoticePaths the paths of one.
	maxNotices     = 300
	maxNoticePaths = 20
	// leastWarning is what an intruder has left when its clock runs again.
	leastWarning = time.Minute
)

// NoticeKey identifies one object on one host, for one eviction. An object that is created again is the same.
type NoticeKey struct {
	Eviction  types.UID `json:"eviction"`
	Resource  string    `json:"resource"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Host      string    `json:"host"`
}

// Compare orders keys.
func (k NoticeKey) Compare(other NoticeKey) int {
	return cmp.Or(cmp.Compare(k.Host, other.Host), cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name),
		cmp.Compare(k.Resource, other.Resource), cmp.Compare(k.Eviction, other.Eviction))
}

// Notice is what an eviction has told an intruder, and what came of it. Review and the deadline move it:
//
//	State               While it is reached                             Once it is not
//	Waiting             Paused if not enforced. Acted on when due.      forgotten
//	Paused              Waiting once enforced, with the time it had.    forgotten
//	NeedsAdministrator  Acted on again now and then.                    forgotten
//	HeldByFinalizer     Left alone.                                     forgotten
//	Evicted             WrittenBack                                     Evicted
//	WrittenBack         Left alone.                                     Evicted
//
// One that has a Copy is Evicted where it would be forgotten, so a controller can die between an edit and its record. Any
// begins again when it comes to reach a further path, and all go with their eviction.
type Notice struct {
	NoticeKey
	Paths    []string               `json:"paths"`
	State    v1alpha1.EvictionState `json:"state"`
	Message  string                 `json:"message,omitempty"`
	Deadline time.Time              `json:"deadline,omitzero"`
	// Left is the rest of the grace, while it is Paused.
	Left time.Duration `json:"left,omitempty"`
	// Copy names the saved object, from before that is written.
	Copy string `json:"copy,omitempty"`
	// Acted is when the object was last acted on, if only in vain.
	Acted time.Time `json:"acted,omitzero"`
	// FrozenUntil is set if the object kept changing while it was acted on.
	FrozenUntil time.Time `json:"frozenUntil,omitzero"`
}

// Covers reports whether the intruder was told of a path.
func (n *Notice) Covers(path string) bool {
	return len(n.Paths) == maxNoticePaths || slices.Contains(n.Paths, path)
}

// retryPeriod is how long an object that needs an administrator is left alone.
const retryPeriod = time.Hour

// IsDue reports whether the object is to be acted on.
func (n *Notice) IsDue(now time.Time) bool {
	return n.State == v1alpha1.EvictionWaiting && !now.Before(n.Deadline) || n.State == v1alpha1.EvictionNeedsAdministrator && now.Sub(n.Acted) > retryPeriod
}

// Sighting is an intruder that an eviction reaches.
type Sighting struct {
	Paths    []string
	Enforced bool
}

// Add adds a path.
func (s *Sighting) Add(path string) {
	if len(s.Paths) < maxNoticePaths && !slices.Contains(s.Paths, path) {
		s.Paths = append(s.Paths, path)
	}
}

// Review brings the notices of one namespace's evictions up to date.
type Review struct {
	// Evictions are those that exist, and Sighted what they reach as of Began.
	Evictions sets.Set[types.UID]
	Sighted   map[NoticeKey]*Sighting
	Began     time.Time

	Now   time.Time
	Grace time.Duration
}

// Of returns the new notices, sorted, and those of them whose intruders must be told of a deadline.
func (r *Review) Of(old []Notice) (notices, told []Notice) {
	fresh := maps.Clone(r.Sighted)
	keep := func(n Notice, before time.Time) {
		if notices = append(notices, n); n.State == v1alpha1.EvictionWaiting && !n.Deadline.Equal(before) {
			told = append(told, n)
		}
	}
	for _, n := range old {
		delete(fresh, n.NoticeKey)
		if next, stays := r.next(n); stays && r.Evictions.Has(n.Eviction) {
			keep(next, n.Deadline)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(fresh), NoticeKey.Compare) {
		if len(notices) < maxNotices {
			keep(r.timed(r.begin(key), fresh[key]), time.Time{})
		}
	}
	slices.SortFunc(notices, func(a, b Notice) int { return a.Compare(b.NoticeKey) })
	return notices, told
}

func (r *Review) begin(key NoticeKey) Notice {
	return Notice{NoticeKey: key, Paths: r.Sighted[key].Paths, State: v1alpha1.EvictionPaused, Left: r.Grace}
}

func (r *Review) next(n Notice) (next Notice, stays bool) {
	seen := r.Sighted[n.NoticeKey]
	switch done := n.State == v1alpha1.EvictionEvicted || n.State == v1alpha1.EvictionWrittenBack; {
	case n.Acted.After(r.Began): // What was sighted is older than that.
	case seen == nil && n.Copy == "":
		return n, false
	case seen == nil && n.State != v1alpha1.EvictionEvicted:
		n.State, n.Message, n.FrozenUntil = v1alpha1.EvictionEvicted, "", time.Time{}
	case seen == nil:
	case slices.ContainsFunc(seen.Paths, func(path string) bool { return !n.Covers(path) }):
		n = r.timed(r.begin(n.NoticeKey), seen)
	case done:
		n.State, n.Message = v1alpha1.EvictionWrittenBack, "Something has put the host back. It is not evicted again, unless the eviction is created again."
	default:
		n = r.timed(n, seen)
	}
	return n, true
}

// timed starts or stops the clock.
func (r *Review) timed(n Notice, seen *Sighting) Notice {
	switch {
	case seen.Enforced && n.State == v1alpha1.EvictionPaused:
		n.State, n.Message, n.Left, n.Deadline = v1alpha1.EvictionWaiting, "", 0, r.Now.Add(max(n.Left, leastWarning)).Truncate(time.Second).Add(time.Second)
	case !seen.Enforced && n.State != v1alpha1.EvictionHeldByFinalizer:
		if n.State != v1alpha1.EvictionPaused {
			n.Left = max(n.Deadline.Sub(r.Now), 0)
		}
		n.State, n.Message, n.Deadline, n.FrozenUntil = v1alpha1.EvictionPaused, "The clock stands still while the kind is not enforced.", time.Time{}, time.Time{}
	}
	return n
}
