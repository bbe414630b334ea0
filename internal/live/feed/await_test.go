package feed

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSyncReturnsTheLastAnswer(t *testing.T) {
	broken := errors.New("broken")
	for name, tc := range map[string]struct {
		answer  error
		syncsIn time.Duration
		want    error
		took    time.Duration
	}{
		"what is synced costs no wait":     {ErrNotSynced, 0, nil, 0},
		"nor does a lasting fault":         {broken, time.Hour, broken, 0},
		"a short gap is waited out":        {ErrNotSynced, time.Second, nil, time.Second},
		"a sync just too late is no sync":  {ErrNotSynced, limit + time.Nanosecond, ErrNotSynced, limit},
		"a starting cache gets more time":  {ErrStarting, 10 * time.Second, nil, 10 * time.Second},
		"but it does not get all the time": {ErrStarting, time.Hour, ErrStarting, startLimit},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			got := Await(t.Context(), func() error {
				if time.Since(began) >= tc.syncsIn {
					return nil
				}
				return tc.answer
			})
			if !errors.Is(got, tc.want) || time.Since(began) != tc.took {
				t.Errorf("%s: got %v after %s", name, got, time.Since(began))
			}
		})
	}
}
