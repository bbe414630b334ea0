package controller

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// term is how long a lease lasts, how long its holder tries to renew it, and how often each candidate tries.
type term struct{ lease, renew, retry time.Duration }

var (
	// urgent has the periods of Kubernetes' own controllers. It is for work that requests wait for.
	urgent = term{15 * time.Second, 10 * time.Second, 2 * time.Second}
	// lasting takes fewer requests, for a lease that is always held.
	lasting = term{20 * time.Second, 12 * time.Second, 5 * time.Second}
)

// lease notes when its last holder was heard of.
type lease struct {
	resourcelock.LeaseLock
	lastRenewed atomic.Pointer[time.Time]
}

func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err == nil && record.HolderIdentity != l.Identity() {
		l.lastRenewed.Store(new(record.RenewTime.Time))
	}
	return record, raw, err
}

// campaign waits to be elected, calls lead with a context that ends with the lease, and
// gives up the lease once lead has returned.
func campaign(ctx context.Context, client kubernetes.Interface, namespace, name string, t term, lead func(ctx context.Context, vacantSince time.Time)) {
	host, _ := os.Hostname() // It is only a hint for whoever reads the lease.
	lock := &lease{LeaseLock: resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}
	lock.lastRenewed.Store(&time.Time{})

	var running sync.WaitGroup
	defer running.Wait()
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	elected := make(chan context.Context, 1)
	running.Go(func() {
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Name: name, Lock: lock, ReleaseOnCancel: true,
			LeaseDuration: t.lease, RenewDeadline: t.renew, RetryPeriod: t.retry,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(leading context.Context) { elected <- leading }, OnStoppedLeading: resign},
		})
	})
	select {
	case leading := <-elected:
		lead(leading, *lock.lastRenewed.Load())
	case <-ctx.Done():
	}
}
