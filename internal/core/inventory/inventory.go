// Package inventory knows which stored objects use which names. It does no I/O, and has
// no opinion on who may.
package inventory

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// User is an object that uses some name or wildcard, by more than a mention.
type User struct {
	*kinds.Object
	// Routes is set unless the Edge privilege would allow all its uses of the host.
	Routes bool
}

// byRank puts the objects that route a host before the rest, and the oldest first.
func byRank(a, b User) int {
	switch {
	case a.Routes == b.Routes:
		return cmp.Or(cmp.Compare(a.Created, b.Created), a.Compare(b.Object))
	case a.Routes:
		return -1
	default:
		return 1
	}
}

// entry keeps the sketch in the map, where a scan finds it with no further read.
type entry struct {
	object *kinds.Object
	sketch policy.Sketch
}

// Inventory holds the objects that have uses, if only latent ones. It is safe for concurrent use.
type Inventory struct {
	mu       sync.RWMutex
	objects  map[*kinds.Kind]map[types.NamespacedName]entry
	users    map[string][]User // By name or wildcard, each sorted by rank.
	siblings hosts.Siblings
	grants   grants
	bearers  bearers
	counts   map[counted]int
	weights  map[string]int64 // By namespace.
}

// New returns an empty inventory.
func New() *Inventory {
	return &Inventory{objects: map[*kinds.Kind]map[types.NamespacedName]entry{}, users: map[string][]User{}, weights: map[string]int64{}, bearers: bearers{},
		grants: grants{}, counts: map[counted]int{}}
}

// Change is an object as it was and as it is. Both are nil if nothing changed that a verdict
// could rest on.
type Change struct{ Old, New *kinds.Object }

// Names yields the names whose users may have changed.
func (c Change) Names(yield func(string) bool) {
	for _, version := range [...]*kinds.Object{c.Old, c.New} {
		if version == nil {
			continue
		}
		for _, use := range version.Uses {
			if use.Kind == hosts.Name && (use.CanHold() || version.Grant != nil) && !yield(use.Value) {
				return
			}
		}
	}
}

// Set adds an object, or replaces the one of its kind and name.
func (x *Inventory) Set(object *kinds.Object) Change {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.swap(object)
}

// Delete removes the object of this kind and name, if there is one.
func (x *Inventory) Delete(object *kinds.Object) Change {
	return x.Set(withoutUses(object))
}

// Missing returns the objects of a kind that a list of it lacks.
func (x *Inventory) Missing(kind *kinds.Kind, list []*kinds.Object) (missing []*kinds.Object) {
	listed := make(sets.Set[types.NamespacedName], len(list))
	for _, object := range list {
		listed.Insert(object.NamespacedName)
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for name, stored := range x.objects[kind] {
		if !listed.Has(name) {
			missing = append(missing, stored.object)
		}
	}
	return missing
}

func withoutUses(object *kinds.Object) *kinds.Object {
	return &kinds.Object{Kind: object.Kind, NamespacedName: object.NamespacedName}
}

// swap needs the lock.
func (x *Inventory) swap(object *kinds.Object) Change {
	kind, name := object.Kind, object.NamespacedName
	if object.IsEmpty() {
		object = nil
	}
	old := x.objects[kind][name].object
	if same(old, object) {
		return Change{} // Most events are for a status or a label.
	}
	x.grants.swap(old, object)
	x.count(old, -1)
	x.count(object, 1)
	x.bearers.swap(old, object)
	x.weigh(name.Namespace, weightOf(object)-weightOf(old))
	if object == nil {
		delete(x.objects[kind], name)
	} else {
		if x.objects[kind] == nil {
			x.objects[kind] = map[types.NamespacedName]entry{}
		}
		x.objects[kind][name] = entry{object, policy.SketchOf(object.Uses)}
	}
	// An edit keeps most hosts, and in this order it moves no other user of those.
	for host, user := range usersIn(object) {
		if put(x.users, host, user, byRank) {
			x.siblings.Add(host)
		}
	}
	for host, user := range usersIn(old) {
		if drop(x.users, host, user, byRank) {
			x.siblings.Remove(host)
		}
	}
	return Change{old, object}
}

func same(a, b *kinds.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Created == b.Created && slices.Equal(a.Uses, b.Uses) && slices.Equal(a.Latent, b.Latent) && a.Scope().Equal(b.Scope()) && a.Grant.Equal(b.Grant)
}

// usersIn sums up the uses of an object, which may be nil, by host.
func usersIn(object *kinds.Object) map[string]User {
	if object == nil {
		return nil
	}
	users := map[string]User{}
	for _, use := range object.Uses {
		if use.CanHold() {
			users[use.Value] = User{object, users[use.Value].Routes || use.Role == hosts.RoleRoute}
		}
	}
	return users
}

// Users yields the objects that use a name or wildcard: those that route it before the
// rest, and the oldest first. The loop must not call the inventory.
func (x *Inventory) Users(host string) iter.Seq[User] {
	return func(yield func(User) bool) {
		x.mu.RLock()
		defer x.mu.RUnlock()
		for _, user := range x.users[host] {
			if !yield(user) {
				return
			}
		}
	}
}

// Get returns the object of this kind and name, or nil.
func (x *Inventory) Get(kind *kinds.Kind, name types.NamespacedName) *kinds.Object {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.objects[kind][name].object
}

// Len counts the objects.
func (x *Inventory) Len() (count int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, ofKind := range x.objects {
		count += len(ofKind)
	}
	return count
}

// Names returns the names in use, without the wildcards, in no order.
func (x *Inventory) Names() []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	names := make([]string, 0, len(x.users))
	for host := range x.users {
		if !strings.HasPrefix(host, "*.") {
			names = append(names, host)
		}
	}
	return names
}

// NamesBelow returns the names in use that have one label before a domain.
func (x *Inventory) NamesBelow(domain string) []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.siblings.Below(domain)
}

// Objects returns all objects, in no order.
func (x *Inventory) Objects() []*kinds.Object {
	all, _ := x.filter(func(policy.Sketch) bool { return true })
	return all
}

// PossiblyWithin returns the objects that may have a use within reach, and the number
// of all objects.
func (x *Inventory) PossiblyWithin(reach *policy.Reach) (found []*kinds.Object, total int) {
	return x.filter(reach.MayTouch)
}

func (x *Inventory) filter(keep func(policy.Sketch) bool) (found []*kinds.Object, total int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, objects := range x.objects {
		total += len(objects)
		for _, stored := range objects {
			if keep(stored.sketch) {
				found = append(found, stored.object)
			}
		}
	}
	return found, total
}
