package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"

	"github.com/ingressdomain/admission/internal/fixture"
)

// history is the writes of a store. The version of each is its place, counted from one.
type history []watch.Event

func (h history) objects() map[string]corev1.Namespace {
	all := map[string]corev1.Namespace{}
	for _, event := range h {
		if object, ours := event.Object.(*corev1.Namespace); ours && event.Type == watch.Deleted {
			delete(all, object.Name)
		} else if ours {
			all[object.Name] = *object
		}
	}
	return all
}

// server is an API server with a watch cache and an etcd, whose faults a test decides, and
// the log of a sink that follows it. Its clock is synctest's.
type server struct {
	*Feed
	mu sync.Mutex
	faults
	cache, etcd history
	// watches are open, and each has the number of writes that it has passed.
	watches map[*watch.RaceFreeFakeWatcher]int
	links   map[*watch.RaceFreeFakeWatcher]net.Conn
	// lists are those of whole collections, and reads the rest.
	lists, reads []metav1.ListOptions
	log          []string
}

type faults struct {
	// failure is the answer to every request, and served that to the check of the CRD.
	failure, served error
	// watchDelay is how long a watch takes to open.
	watchDelay time.Duration
	// lost is set while requests and events go nowhere.
	lost bool
	// emptyWatches is what client-go makes of a connection that is closed at once.
	emptyWatches bool
	// held keeps the events of open watches back, though they still end in time.
	held        bool
	noBookmarks bool
	// stuck is set if the watch cache has stopped too.
	stuck bool
	// ownLinks gives each read a connection of its own, as HTTP/1.1 does.
	ownLinks bool
	// link is the connection that a new request takes. The watches on any other are dead.
	link net.Conn
	// delay is how long a read takes, listDelay a whole list, and servedDelay the check of the CRD.
	delay, listDelay, servedDelay time.Duration
}

// with changes the server, and lets the watches catch up.
func (s *server) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	for w, passed := range s.watches {
		for ; passed < len(s.cache) && !s.lost && !s.held && s.links[w] == s.link; passed++ {
			if event := s.cache[passed]; event.Object != nil {
				w.Action(event.Type, event.Object)
			}
		}
		s.watches[w] = passed
	}
}

// write takes "+name", "~name" or "-name", or "" for a write of another resource. The
// cache misses what etcd writes at a version that it has passed already.
func (s *server) write(changes ...string) {
	for _, change := range changes {
		var event watch.Event
		if change != "" {
			object := fixture.Namespace(change[1:], nil)
			object.ResourceVersion = strconv.Itoa(len(s.etcd) + 1)
			event = watch.Event{Type: map[byte]watch.EventType{'+': watch.Added, '~': watch.Modified, '-': watch.Deleted}[change[0]], Object: object}
		}
		if s.etcd = append(s.etcd, event); len(s.etcd) > len(s.cache) {
			s.cache = append(s.cache, event)
		}
	}
}

func (s *server) endWatches() {
	for w := range s.watches {
		w.Stop()
	}
}

func (s *server) connect(ctx context.Context, link net.Conn) {
	if trace := httptrace.ContextClientTrace(ctx); trace != nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: link})
	}
}

func (s *server) List(ctx context.Context, options metav1.ListOptions) (list *corev1.NamespaceList, err error) {
	var delay time.Duration
	s.with(func() {
		if s.connect(ctx, s.link); s.ownLinks {
			s.connect(ctx, &net.TCPConn{})
		}
		if delay = s.delay; options.Limit > listable {
			s.lists, delay = append(s.lists, options), s.listDelay
		} else {
			s.reads = append(s.reads, options)
		}
		if list, err = s.list(options); s.lost {
			delay = time.Hour
		}
	})
	select {
	case <-time.After(delay):
		return list, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *server) list(options metav1.ListOptions) (*corev1.NamespaceList, error) {
	from := s.cache
	if at, _ := strconv.Atoi(options.ResourceVersion); options.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		if at > len(s.etcd) {
			return nil, storage.NewTooLargeResourceVersionError(uint64(at), uint64(len(s.etcd)), 0)
		}
		from = s.etcd[:at]
	} else if at > 0 && s.stuck {
		return nil, storage.NewTooLargeResourceVersionError(uint64(at), 0, 0)
	}
	list, objects := &corev1.NamespaceList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(from))}}, from.objects()
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		if options.FieldSelector == "" || options.FieldSelector == named(name) {
			list.Items = append(list.Items, objects[name])
		}
	}
	if rest := int64(len(list.Items)) - options.Limit; options.Limit > 0 && options.Limit <= listable && rest > 0 {
		list.Items, list.Continue, list.RemainingItemCount = list.Items[:options.Limit], "more", &rest
	}
	return list, s.failure
}

func (s *server) Watch(ctx context.Context, options metav1.ListOptions) (result watch.Interface, err error) {
	var delay time.Duration
	s.with(func() { delay = s.watchDelay })
	time.Sleep(delay)
	w, timeout := watch.NewRaceFreeFake(), time.Duration(*options.TimeoutSeconds)*time.Second
	s.with(func() {
		if result, err = w, s.failure; s.emptyWatches {
			result = watch.NewEmptyWatch()
		}
		s.connect(ctx, s.link)
		s.links[w] = s.link
		s.watches[w], _ = strconv.Atoi(options.ResourceVersion)
	})
	time.AfterFunc(timeout-2*time.Second, func() {
		s.with(func() {
			if !s.lost && !s.noBookmarks {
				w.Action(watch.Bookmark, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(s.watches[w])}})
			}
		})
	})
	time.AfterFunc(timeout, func() {
		s.with(func() {
			if delete(s.watches, w); !s.lost {
				w.Stop()
			}
		})
	})
	return result, err
}

// start returns a server that has had some writes, and a feed of it.
func start(t *testing.T, with faults, only string, writes ...string) *server {
	return startAt(t, Strict, with, only, writes...)
}

func startAt(t *testing.T, pace Pace, with faults, only string, writes ...string) *server {
	s := &server{faults: with, watches: map[*watch.RaceFreeFakeWatcher]int{}, links: map[*watch.RaceFreeFakeWatcher]net.Conn{}}
	s.write(append([]string{""}, writes...)...)
	record := func(entry string) { s.with(func() { s.log = append(s.log, entry) }) }
	s.Feed = New(ClusterScoped(s), Options[*corev1.Namespace, string]{
		Name: "things", Only: only, Pace: pace,
		Digest: (*corev1.Namespace).GetName,
		Sink: Sink[string]{
			Replace: func(names []string) { record(fmt.Sprint(names)) },
			Set:     func(name string) { record("+" + name) },
			Delete:  func(name string) { record("-" + name) },
		},
		Served: func(context.Context) (err error) {
			var delay time.Duration
			s.with(func() { err, delay = s.served, s.servedDelay })
			time.Sleep(delay)
			return err
		},
	})
	go s.Run(t.Context())
	synctest.Wait()
	return s
}

// expect checks the feed's state after a while, and what the sink got since the last check.
func (s *server) expect(t *testing.T, after time.Duration, want error, log ...string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	s.with(func() {
		if err := s.Err(); !errors.Is(err, want) || !slices.Equal(s.log, log) {
			t.Errorf("got %v and %q, want %v and %q", err, strings.Join(s.log, " "), want, log)
		}
		s.log = nil
	})
}

// expectThroughout checks that the feed's state stays the same, and the sink gets nothing.
func (s *server) expectThroughout(t *testing.T, period time.Duration, want error) {
	t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end) && !t.Failed(); {
		s.expect(t, 100*time.Millisecond, want)
	}
}
