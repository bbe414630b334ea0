package feed

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// position is how far a sink has got.
type position struct {
	version version
	// count is the number of objects.
	count int
	// changes counts all that the sink has been told, and each start and end of a watch.
	changes int64
	// watching is false between two watches, when silence shows nothing.
	watching bool
}

// mayBe reports whether the count of the store's position is unknown, or that of the sink's.
func (p position) mayBe(sink position) bool { return p.count < 0 || p.count == sink.count }

func (f *Feed) move(to position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.position = to
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
}

// await returns the position of the sink once reached accepts it.
func (f *Feed) await(ctx context.Context, reached func(position) bool) (position, error) {
	for {
		f.mu.Lock()
		if f.moved == nil {
			f.moved = make(chan struct{})
		}
		at, moved := f.position, f.moved
		f.mu.Unlock()
		if reached(at) {
			return at, nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return at, f.notSynced
		}
	}
}

// sharedRead is one catching up, for all who asked before it began.
type sharedRead struct {
	done chan struct{}
	err  error
}

// CatchUp returns once the sink has the writes that were complete before the call. The
// calls that come while one read is under way share the next.
func (f *Feed) CatchUp(ctx context.Context) error {
	f.mu.Lock()
	if f.nextRead == nil {
		f.nextRead = &sharedRead{done: make(chan struct{})}
	}
	read := f.nextRead
	if !f.reading {
		f.reading = true
		go f.serveReads()
	}
	f.mu.Unlock()

	select {
	case <-read.done:
		return read.err
	case <-ctx.Done():
		return f.notSynced
	}
}

func (f *Feed) serveReads() {
	for {
		f.mu.Lock()
		read := f.nextRead
		f.nextRead, f.reading = nil, read != nil
		f.mu.Unlock()
		if read == nil {
			return
		}
		if err := f.catchUp(); err != nil {
			read.err = fmt.Errorf("catching up with the %s: %w", f.name, err)
		}
		close(read.done)
	}
}

// catchUp transfers one object, however many there are.
//
// The version of a list is that of the whole store, which the watch of an idle resource
// reaches only with its next bookmark, seconds later. But a list of one object also counts
// the rest, which shows most creations and deletions that the sink lacks. Nothing short of a
// whole list shows an edit, or a deletion beside a creation. The server has handed those to
// the watch before it answers, so this goes on until one watch has been open and still for one
// more round trip, unless there is no object to edit.
func (f *Feed) catchUp() error {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	store, err := f.locateStore(ctx)
	if err != nil {
		return err
	}
	telling := func(at position) bool { return at.watching || store.count == 0 || at.version >= store.version }
	at, err := f.await(ctx, func(at position) bool { return telling(at) && (at.version >= store.version || store.mayBe(at)) })
	for before := (position{}); err == nil && store.count != 0 && at.version < store.version && at != before; {
		if _, err := f.api.list(ctx, metav1.NamespaceDefault, metav1.ListOptions{FieldSelector: cmp.Or(f.api.selector, named("none")), ResourceVersion: "0"}); err != nil {
			return err
		}
		before = at
		received := f.received.Load()
		at, err = f.await(ctx, func(at position) bool { return telling(at) && at.changes >= received })
	}
	return err
}

// countable is how many objects the server can count in about the time of a request. Tenants
// write some resources, and must not be able to slow each other's refusals by their number.
const countable = 10000

// locateStore leaves out the count if that would be slow.
func (f *Feed) locateStore(ctx context.Context) (position, error) {
	f.mu.Lock()
	objects := f.position.count
	f.mu.Unlock()
	if objects <= countable {
		return f.api.count(ctx)
	}
	seen, err := f.api.sight(ctx, types.NamespacedName{Namespace: metav1.NamespaceDefault, Name: "none"}, 0)
	return position{version: seen.at, count: -1}, err
}

// Exists makes a consistent read of one object.
func (f *Feed) Exists(ctx context.Context, name types.NamespacedName) (bool, error) {
	seen, err := f.api.sight(ctx, name, 0)
	return seen.exists, err
}
