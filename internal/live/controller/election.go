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

// These are the periods of Kubernetes' own controllers.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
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
func campaign(ctx context.Context, client kubernetes.Interface, namespace, name string, lead func(ctx context.Context, vacantSince time.Time)) {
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
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: resign},
		})
	})
	select {
	case term := <-elected:
		lead(term, *lock.lastRenewed.Load())
	case <-ctx.Done():
	}
}
