package controller

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// Each Event is a write to etcd, and tenants decide how many there are.
const (
	eventsPerSecond = 5
	eventBurst      = 200
)

// eventDelay lets the request that caused an Event store its own object first.
const eventDelay = 100 * time.Millisecond

// recorder records the Events about one cluster-scoped kind, so that no other can crowd them out.
type recorder struct {
	kind   string
	client kubernetes.Interface
	pace   *rate.Limiter
	queue  chan event
}

type event struct {
	due                        time.Time
	about                      *corev1.ObjectReference
	eventType, reason, message string
}

func newRecorder(client kubernetes.Interface, kind string) *recorder {
	return &recorder{kind, client, rate.NewLimiter(eventsPerSecond, eventBurst), make(chan event, eventBurst)}
}

// run writes the Events until ctx ends.
func (r *recorder) run(ctx context.Context) {
	// By default, Events about one object are merged and then dropped even if they differ.
	byMessage := func(event *corev1.Event) string { return event.InvolvedObject.Name + " " + event.Message }
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: byMessage,
		KeyFunc:     func(event *corev1.Event) (group, local string) { return byMessage(event), "" },
	}))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: r.client.CoreV1().Events("")})
	sink := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "ingressdomain"})
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-r.queue:
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(e.due)):
				sink.Event(e.about, e.eventType, e.reason, e.message)
			}
		}
	}
}

// record queues an Event, or drops it if there are too many.
func (r *recorder) record(name string, uid types.UID, eventType, reason, message string) {
	if r.pace.Allow() {
		about := &corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: r.kind, Name: name, UID: uid}
		select {
		case r.queue <- event{time.Now().Add(eventDelay), about, eventType, reason, message}:
			return
		default:
		}
	}
	metrics.EventsDropped.WithLabelValues(r.kind).Inc()
}
