package feed

import (
	"net"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// position is how far a sink has got.
type position struct {
	version version
	// count is the number of objects.
	count int
	// witness is the object that was written last, which a restore of etcd loses first. The watch brought it at
	// written.
	witness types.NamespacedName
	written time.Time

	// changes counts all that the sink has been told, and each start and end of a watch. The last came at changed.
	changes int64
	changed time.Time
	// opened is when the watch was asked for, and link its connection. It is zero between two watches, when silence
	// shows nothing.
	opened time.Time
	link   net.Conn
}

func (f *Feed) move(to position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.position = to
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
}

// look returns the position of the sink, and a channel that is closed when it moves.
func (f *Feed) look() (position, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.moved == nil {
		f.moved = make(chan struct{})
	}
	return f.position, f.moved
}
