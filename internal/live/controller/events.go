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

// recorder records the Events that come of one kind, so that no other can crowd them out.
type recorder struct {
	kind   string
	client kubernetes.Interface
	pace   *rate.Limiter
	queue  chan event
}

type event struct {
	due                        time.Time
	about                      subjectOfEvent
	eventType, reason, message string
}

// subjectOfEvent finds what an Event is about, when that is written.
type subjectOfEvent func(context.Context) *corev1.ObjectReference

// own is an object of the recorder's kind. One with no namespace is said to be in the home namespace, since the
// API server would otherwise keep its Events only in "default", where tenants may read them.
func (r *recorder) own(namespace, name string, uid types.UID) subjectOfEvent {
	return func(context.Context) *corev1.ObjectReference {
		return &corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: r.kind, Namespace: namespace, Name: name, UID: uid}
	}
}

func newRecorder(client kubernetes.Interface, kind string) *recorder {
	return &recorder{kind, client, rate.NewLimiter(eventsPerSecond, eventBurst), make(chan event, eventBurst)}
}

// run writes the Events until ctx ends.
func (r *recorder) run(ctx context.Context) {
	// By default, Events about one object are merged and then dropped even if they differ.
	byMessage := func(event *corev1.Event) string {
		return event.Namespace + "/" + event.InvolvedObject.Name + " " + event.Message
	}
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
				sink.Event(e.about(ctx), e.eventType, e.reason, e.message)
			}
		}
	}
}

// record queues an Event, or drops it if there are too many.
func (r *recorder) record(about subjectOfEvent, eventType, reason, message string) {
	if r.pace.Allow() {
		select {
		case r.queue <- event{time.Now().Add(eventDelay), about, eventType, reason, message}:
			return
		default:
		}
	}
	metrics.EventsDropped.WithLabelValues(r.kind).Inc()
}
