package feed

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// listable is how many objects can be listed, and countable how many counted, in about the time of a request.
	// Tenants write some resources, and must not be able to slow each other by their number.
	listable, countable = 128, 10000
	// fallback is when an API server gives up on a watch cache that lags, and answers a consistent read from etcd.
	fallback = 3 * time.Second
)

// store is what one consistent read has found. The watch cache of the server that answered had got that far.
type store struct {
	asked time.Time
	link  net.Conn
	// version is that of etcd as a whole, which the watch of an idle resource may not reach for minutes.
	version version
	// count is the number of objects, and is negative if it is unknown.
	count int
	// listed is set if the answer had every object. The one that was written last then has the version newest.
	listed bool
	newest version
}

// isIn reports whether a sink is certain to have what the store had.
func (s *store) isIn(sink position) bool {
	return sink.version >= s.version || s.listed && sink.version >= s.newest && sink.count == s.count
}

// readStore expects about so many objects. If those are few, and wantList is set, it lists them. Otherwise it
// transfers at most one.
func (a api) readStore(ctx context.Context, objects int, wantList bool) (*store, error) {
	one := metav1.ListOptions{FieldSelector: a.selector, Limit: 1}
	options, namespace := one, metav1.NamespaceAll
	if objects > countable {
		options, namespace = metav1.ListOptions{FieldSelector: named("none")}, metav1.NamespaceDefault
	} else if objects < listable && wantList {
		options.Limit = listable
	}
	s := &store{asked: time.Now(), count: -1}
	traced, link := traceLink(ctx)
	page, err := a.read(traced, namespace, options)
	if errors.Is(err, errPageTooLarge) {
		page, err = a.read(traced, namespace, one)
	}
	if err != nil {
		return nil, err
	}
	list := page.(metav1.ListInterface)
	s.link, s.version, s.listed = link(), versionOf(list), objects <= countable && list.GetContinue() == ""
	if remaining := list.GetRemainingItemCount(); remaining != nil {
		s.count = meta.LenList(page) + int(*remaining)
	} else if s.listed {
		s.count = meta.LenList(page)
	}
	err = meta.EachListItem(page, func(item runtime.Object) error {
		s.newest = max(s.newest, versionOf(item.(Object)))
		return nil
	})
	if err == nil && time.Since(s.asked) >= fallback { // Only the watch cache answers this one.
		_, err = a.read(ctx, metav1.NamespaceDefault, metav1.ListOptions{
			FieldSelector: cmp.Or(a.selector, named("none")), ResourceVersion: s.version.String(), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
		})
	}
	return s, err
}

// traceLink returns the context of a request, and a function that tells which connection it took.
func traceLink(ctx context.Context) (context.Context, func() net.Conn) {
	var got atomic.Pointer[httptrace.GotConnInfo]
	got.Store(&httptrace.GotConnInfo{})
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { got.Store(&info) }}),
		func() net.Conn { return got.Load().Conn }
}

// sharedRead is one read of the store, for all who asked before it began.
type sharedRead struct {
	wantList bool
	done     chan struct{}
	store    *store
	err      error
}

// shareRead makes a read that begins after the call. The calls that come while one is under way share the next.
func (f *Feed) shareRead(ctx context.Context, wantList bool) (*store, error) {
	f.mu.Lock()
	if f.nextRead == nil {
		f.nextRead = &sharedRead{done: make(chan struct{})}
	}
	read := f.nextRead
	read.wantList = read.wantList || wantList
	if !f.reading {
		f.reading = true
		go f.serveReads()
	}
	f.mu.Unlock()

	select {
	case <-read.done:
		return read.store, read.err
	case <-ctx.Done():
		return nil, f.notSynced
	}
}

func (f *Feed) serveReads() {
	for {
		f.mu.Lock()
		read, objects := f.nextRead, f.position.count
		f.nextRead, f.reading = nil, read != nil
		f.mu.Unlock()
		if read == nil {
			return
		}
		read.store, read.err = f.api.readStore(context.Background(), objects, read.wantList)
		close(read.done)
	}
}
