package source

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
)

// slowCRDs takes a time over each list of CRDs, and counts the names that have been asked for.
type slowCRDs struct {
	dynamic.Interface
	dynamic.NamespaceableResourceInterface
	delay time.Duration
	seen  sync.Map
	asked atomic.Int32
}

func (s *slowCRDs) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	if resource == crds {
		return s
	}
	return s.Interface.Resource(resource)
}

func (s *slowCRDs) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if _, again := s.seen.LoadOrStore(options.FieldSelector, true); !again && options.FieldSelector != "" {
		s.asked.Add(1)
		select {
		case <-ctx.Done():
		case <-time.After(s.delay):
		}
	}
	return s.NamespaceableResourceInterface.List(ctx, options)
}

func TestCRDsAreReadSixAtATime(t *testing.T) {
	for delay, turn := range map[time.Duration]time.Duration{time.Second: time.Second, time.Hour: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			cfg, err := config.Load(nil)
			fixture.Must(t, err)
			client := fixture.DynamicClient(t)
			slow := &slowCRDs{Interface: client, NamespaceableResourceInterface: client.Resource(crds), delay: delay}
			go NewObjects(cfg, fake.NewClientset(), slow).Run(t.Context())
			time.Sleep(turn / 2)
			for _, want := range []int32{6, 12, 18} {
				if got := slow.asked.Load(); got != want {
					t.Errorf("with lists that take %s, %d CRDs were asked for, want %d", delay, got, want)
				}
				time.Sleep(turn)
			}
		})
	}
}
