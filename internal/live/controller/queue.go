package controller

import (
	"time"

	"k8s.io/client-go/util/workqueue"
)

func newQueue(name string) workqueue.TypedRateLimitingInterface[key] {
	fair := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[key]{Name: name, Queue: &byTurns{waiting: map[string][]key{}}})
	return workqueue.NewTypedRateLimitingQueueWithConfig(workqueue.NewTypedItemExponentialFailureRateLimiter[key](100*time.Millisecond, 5*time.Minute),
		workqueue.TypedRateLimitingQueueConfig[key]{DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[key]{Name: name, Queue: fair})})
}

// byTurns gives one key of each namespace in turn, so that no tenant's backlog holds up another.
type byTurns struct {
	namespaces []string
	waiting    map[string][]key
	length     int
}

func (q *byTurns) Touch(key) {}

func (q *byTurns) Len() int { return q.length }

func (q *byTurns) Push(k key) {
	if len(q.waiting[k.Namespace]) == 0 {
		q.namespaces = append(q.namespaces, k.Namespace)
	}
	q.waiting[k.Namespace] = append(q.waiting[k.Namespace], k)
	q.length++
}

func (q *byTurns) Pop() key {
	keys := q.waiting[q.namespaces[0]]
	q.namespaces = q.namespaces[1:]
	q.length--
	delete(q.waiting, keys[0].Namespace)
	if len(keys) > 1 {
		q.namespaces, q.waiting[keys[0].Namespace] = append(q.namespaces, keys[0].Namespace), keys[1:]
	}
	return keys[0]
}
