package keyspace

import (
	"context"
	"sync"

	"github.com/laurel/laurel/internal/ordered"
)

// A large collection is served from its mapped image as soon as that is verified, and copied into
// memory meanwhile. Any past this number are copied first, as the system limits mappings.
const maxWarming = 8192

// Warm copies into memory what a start has left in files, but for history. It locks for itself, and calls pace often.
func (k *Keyspace) Warm(ctx context.Context, lockOf func(stripe int) sync.Locker, pace func()) {
	// A key may move to where the walk has been, so it ends only with one that finds nothing.
	for k[0].warming.Swap(false) {
		found, promised := false, false
		k.eachObject(lockOf, pace, func(o *object) (again bool) {
			again, promised = ctx.Err() == nil && o.warm(), promised || o.promise != nil
			found = found || again
			return again
		})
		if found || promised {
			k[0].warming.Store(true)
		}
		if !found {
			return
		}
	}
}

func (o *object) warm() bool {
	if o.board != nil {
		return o.board.Warm()
	}
	return o.promise == nil && o.rows.Warm()
}

// eachObject visits the large values, each under its lock, and again after a pause for as long as visit asks.
func (k *Keyspace) eachObject(lockOf func(stripe int) sync.Locker, pace func(), visit func(*object) (again bool)) {
	for i := range k {
		lock := lockOf(i)
		for db := range Databases {
			for handle, more := 0, true; more; pace() {
				lock.Lock()
				s := k[i].shards[db]
				if more = s != nil && handle < len(s.objects); more && (s.objects[handle] == nil || !visit(s.objects[handle])) {
					handle++
				}
				lock.Unlock()
			}
		}
	}
}

// loadImage returns the collection in a file of its own, and counts those that it leaves to Warm.
func loadImage(r SnapshotReader, at ordered.Location, warming *int) (*ordered.Collection, error) {
	file, err := r.Image(at.File)
	if err != nil {
		return nil, err
	}
	rows, err := ordered.OpenImage(file, at)
	if *warming++; err == nil && *warming > maxWarming {
		for rows.Warm() {
			continue
		}
	}
	return rows, err
}
