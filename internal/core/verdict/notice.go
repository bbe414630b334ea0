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
	// maxNotices bounds those of one namespace's evictions, maxNoticeParts what one is about, and shownPaths what it shows.
	maxNotices     = 300
	maxNoticeParts = 100
	shownPaths     = 5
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
// One that has a Copy is Evicted where it would be forgotten, so a controller can die between an edit and its record. A
// part that it did not tell of waits until its clock has run out, and then begins it again. All go with their eviction.
type Notice struct {
	NoticeKey
	// Paths are the first few, to show. Parts are the IDs of those that it is about, or none for the whole host.
	Paths    []string               `json:"paths"`
	Parts    []string               `json:"parts,omitempty"`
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
	// Leaves is then how many parts on the host the change would leave, or -1 if it is a deletion.
	Leaves int `json:"leaves,omitempty"`
}

// Covers reports whether the intruder was told of a part.
func (n *Notice) Covers(id string) bool { return len(n.Parts) == 0 || slices.Contains(n.Parts, id) }

// Thaws reports whether a frozen object may go from one number of parts on the host to another. It must give up as much
// as the eviction would take, or a stream of small changes could put that off.
func (n *Notice) Thaws(had, has int) bool { return has <= n.Leaves && (has == 0 || has < had) }

// retryPeriod is how long an object that needs an administrator is left alone.
const retryPeriod = time.Hour

// IsDue reports whether the object is to be acted on.
func (n *Notice) IsDue(now time.Time) bool {
	return n.State == v1alpha1.EvictionWaiting && !now.Before(n.Deadline) || n.State == v1alpha1.EvictionNeedsAdministrator && now.Sub(n.Acted) > retryPeriod
}

// Sighting is an intruder that an eviction reaches.
type Sighting struct {
	Intrusions []*Intrusion
	Enforced   bool
}

// Review brings the notices of one namespace's evictions up to date.
type Review struct {
	// Evictions are those that exist, and Sighted what they reach as of Began.
	Evictions sets.Set[types.UID]
	Sighted   map[NoticeKey]*Sighting
	Began     time.Time
	// Copies are those that have not expired.
	Copies sets.Set[string]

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
	// The intruders' namespaces take turns, so that one cannot fill the room.
	keys, turns, counts := slices.SortedFunc(maps.Keys(fresh), NoticeKey.Compare), map[NoticeKey]int{}, map[string]int{}
	for _, key := range keys {
		turns[key] = counts[key.Namespace]
		counts[key.Namespace]++
	}
	slices.SortStableFunc(keys, func(a, b NoticeKey) int { return turns[a] - turns[b] })
	for _, key := range keys {
		if len(notices) < maxNotices {
			keep(r.timed(r.begin(key), fresh[key]), time.Time{})
		}
	}
	slices.SortFunc(notices, func(a, b Notice) int { return a.Compare(b.NoticeKey) })
	return notices, told
}

func (r *Review) begin(key NoticeKey) Notice {
	n := Notice{NoticeKey: key, State: v1alpha1.EvictionPaused, Left: r.Grace}
	for _, in := range r.Sighted[key].Intrusions {
		if len(n.Paths) < shownPaths && !slices.Contains(n.Paths, in.Where()) {
			n.Paths = append(n.Paths, in.Where())
		}
		if !in.Whole && len(n.Parts) < maxNoticeParts && !slices.Contains(n.Parts, in.ID()) {
			n.Parts = append(n.Parts, in.ID())
		}
	}
	return n
}

func (r *Review) next(n Notice) (next Notice, stays bool) {
	seen := r.Sighted[n.NoticeKey]
	told := func(in *Intrusion) bool { return n.Covers(in.ID()) }
	untold := func(in *Intrusion) bool { return !told(in) }
	running := n.State == v1alpha1.EvictionWaiting || n.State == v1alpha1.EvictionPaused
	switch done := n.State == v1alpha1.EvictionEvicted || n.State == v1alpha1.EvictionWrittenBack; {
	case n.Acted.After(r.Began): // What was sighted is older than that.
	case seen == nil && !r.Copies.Has(n.Copy):
		return n, false
	case seen == nil && n.State != v1alpha1.EvictionEvicted:
		n.State, n.Message, n.FrozenUntil = v1alpha1.EvictionEvicted, "", time.Time{}
	case seen == nil:
	case !slices.ContainsFunc(seen.Intrusions, told), !running && len(n.Parts) < maxNoticeParts && slices.ContainsFunc(seen.Intrusions, untold):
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
