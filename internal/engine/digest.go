package engine

import (
	"context"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

// Picture takes a picture of all the keys, and calls at while no command runs. The caller writes, digests or closes it.
func (e *Engine) Picture(at func()) *keyspace.Picture {
	e.lock(keyspace.AllStripes)
	defer e.unlock(keyspace.AllStripes)
	at()
	return e.Store.Keys.Picture(e.lockOf)
}

func (e *Engine) lockOf(stripe int) sync.Locker { return &e.stripes[stripe] }

// Digest gives each the sum of every key in a picture that is wanted, and not overdue at a time, and closes the
// picture. Nodes that have applied the same log give the same sums, if that time is no earlier than its last record's.
// A nil want wants all. A key lasts only for the call.
func (e *Engine) Digest(ctx context.Context, p *keyspace.Picture, now int64,
	want func(db int, key []byte) bool, each func(db int, key []byte, sum uint64),
) error {
	return p.Digest(keyspace.Digest{Now: now, Want: want, Each: each, Pace: newThrottle(ctx)})
}

const (
	restPerWork  = 3                      // leaves a digest a quarter of a core
	maxRest      = 100 * time.Millisecond // a longer spell was mostly a wait for a lock or a promise
	throttleRows = 256                    // between looks at the clock
)

// newThrottle is a Pacer for work that nobody waits for. It fails once ctx has ended.
func newThrottle(ctx context.Context) func(rows int) error {
	done, rested := throttleRows, time.Now()
	return func(rows int) error {
		if done += rows; done < throttleRows {
			return nil
		}
		done = 0
		if worked := time.Since(rested); worked > pace.Slice {
			time.Sleep(min(restPerWork*worked, maxRest))
			rested = time.Now()
		}
		return ctx.Err()
	}
}
