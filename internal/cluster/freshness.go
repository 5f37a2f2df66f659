package cluster

import (
	"sync"
	"sync/atomic"
	"time"
)

// freshness knows the last moment at which a follower is sure to have had all that the leader had committed.
// Hearing from a leader is not enough: a follower that is catching up hears from it all the time.
type freshness struct {
	asOf atomic.Pointer[time.Time]

	mu      sync.Mutex
	pending *sighting // the earliest that has not been caught up with
}

// A sighting is how far the leader had got, at a time or later.
type sighting struct {
	at     time.Time
	number uint64
}

func (f *freshness) fresh(within time.Duration) bool {
	asOf := f.asOf.Load()
	return asOf != nil && time.Since(*asOf) <= within
}

func (f *freshness) sight(s sighting, own *atomic.Uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending != nil && f.pending.number <= own.Load() {
		f.asOf.Store(&f.pending.at)
		f.pending = nil
	}
	if s.number <= own.Load() {
		f.asOf.Store(&s.at)
		f.pending = nil
	} else if f.pending == nil {
		f.pending = &s
	}
}

func (f *freshness) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asOf.Store(nil)
	f.pending = nil
}
