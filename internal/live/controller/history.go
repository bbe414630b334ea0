package controller

import (
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/live/claims"
)

// A process that does not lead keeps the latest changes, in case it is elected and nobody
// has told of them.
const (
	keptFor  = 5 * time.Minute
	keptMost = 10000
)

// history tells of each change of a name's holder, whoever wrote it.
type history struct {
	events *recorder

	mu      sync.Mutex
	leading bool
	untold  []change
}

// change has no from if a name is taken, and no to if it is released.
type change struct {
	host, from, to string
	claim          types.UID
	at             time.Time
}

func (h *history) note(moved claims.Change) {
	c := change{at: time.Now()}
	if old := moved.Old; old != nil {
		c.host, c.claim, c.from = old.Host, old.UID(), old.Namespace
	}
	if claim := moved.New; claim != nil {
		c.host, c.claim, c.to = claim.Host, claim.UID(), claim.Namespace
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case c.from == c.to:
	case h.leading:
		h.tell(c)
	default:
		h.untold = append(h.untold, c)
		for len(h.untold) > keptMost || time.Since(h.untold[0].at) > keptFor {
			h.untold = h.untold[1:]
		}
	}
}

// resume begins with what has changed since the last leader was heard of.
func (h *history) resume(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.untold {
		if c.at.After(since) {
			h.tell(c)
		}
	}
	h.leading, h.untold = true, nil
}

func (h *history) pause() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leading = false
}

func (h *history) tell(c change) {
	reason, message := "Moved", fmt.Sprintf("%s moved from the namespace %s to %s", c.host, c.from, c.to)
	if c.from == "" {
		reason, message = "Taken", fmt.Sprintf("%s was taken by the namespace %s", c.host, c.to)
	} else if c.to == "" {
		reason, message = "Released", fmt.Sprintf("%s was released from the namespace %s", c.host, c.from)
	}
	klog.InfoS("IngressDomain claim changed", "change", reason, "host", c.host, "from", c.from, "to", c.to, "at", c.at.UTC().Format(time.RFC3339Nano))
	h.events.record(c.host, c.claim, corev1.EventTypeNormal, reason, message)
}
