package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/keyspace"
)

const (
	digestPath  = "/digest"
	bucketCount = 1024
)

// A marker is the place in the log at which every node digests its data.
type marker struct {
	ID      uint64
	Now     int64 // the leader's time, which says what has expired
	Buckets []int // if any, only their keys are digested, and each by itself
}

// A digest sums a node's keys in buckets, so that a difference can be traced.
type digest struct {
	Buckets [bucketCount]uint64
	Count   int
	Keys    map[string]uint64
	Number  uint64 `json:"-"` // of the marker's batch, or a little later
}

func (d *digest) String() string { return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(d.Buckets))) }

func (d *digest) differsFrom(other *digest) bool { return d.Buckets != other.Buckets }

func (d *digest) differences(other *digest) (buckets []int) {
	for i := range d.Buckets {
		if d.Buckets[i] != other.Buckets[i] {
			buckets = append(buckets, i)
		}
	}
	return buckets
}

func hashOf(db int, key []byte) uint64 { return xxh3.HashSeed(key, uint64(db)) }

// digesting is a node's work on the latest marker.
type digesting struct {
	mu     sync.Mutex
	id     uint64
	cancel context.CancelFunc
	done   *digest
	err    error
}

// mark logs a marker where the leader's data stands, and returns its position, or 0 if the node does not lead.
func (n *Node) mark(m *marker) (position uint64) {
	n.machine.mu.Lock()
	defer n.machine.mu.Unlock()
	if n.Leads() {
		n.digest(m, n.engine.Picture(func() {
			m.Now = n.engine.Store.Clock.Now()
			position = n.cut(m)
		}))
	}
	return position
}

// atMarker is a follower's part. One that is catching up passes over markers, most of which are old.
func (n *Node) atMarker(m *marker) {
	if n.standing().Reads == "" {
		n.digest(m, n.engine.Picture(func() {}))
	}
}

func (n *Node) digest(m *marker, picture *keyspace.Picture) {
	ctx, cancel := context.WithCancel(n.ctx)
	work := &n.digesting
	work.mu.Lock()
	defer work.mu.Unlock()
	if work.cancel != nil {
		work.cancel()
	}
	work.id, work.cancel, work.done, work.err = m.ID, cancel, nil, nil
	n.work.Go(func() {
		defer cancel()
		d, err := n.sum(ctx, m, picture)
		work.mu.Lock()
		defer work.mu.Unlock()
		if work.id == m.ID {
			work.done, work.err = d, err
		}
	})
}

var errShortOfMemory = errors.New("memory is short")

func (n *Node) sum(ctx context.Context, m *marker, picture *keyspace.Picture) (*digest, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		// The picture holds on to every page that is written meanwhile.
		for store := n.engine.Store; sleep(ctx, pollInterval); {
			if store.Memory.Used() > store.Settings.MaxMemory.Load() && store.Settings.MaxMemory.Load() > 0 {
				cancel(errShortOfMemory)
			}
		}
	}()
	d := &digest{Keys: map[string]uint64{}}
	want := func(db int, key []byte) bool {
		return m.Buckets == nil || slices.Contains(m.Buckets, int(hashOf(db, key)%bucketCount))
	}
	return d, n.engine.Digest(ctx, picture, m.Now, want, func(db int, key []byte, sum uint64) {
		name := hashOf(db, key)
		d.Buckets[name%bucketCount] += xxh3.HashSeed(key, name^sum)
		if d.Count++; m.Buckets != nil {
			d.Keys[fmt.Sprintf("%d %.128q", db, key)] += sum | 1
		}
	})
}

type digestRequest struct{ ID, Number uint64 }

// serveDigest answers nil while the digest is still to come.
func (n *Node) serveDigest(_ *http.Request, r digestRequest) (*digest, error) {
	// A marker is met under the machine's lock, after its batch's number shows.
	n.machine.mu.Lock()
	passed := n.Durable() >= r.Number
	n.machine.mu.Unlock()
	work := &n.digesting
	work.mu.Lock()
	defer work.mu.Unlock()
	if work.id == r.ID {
		return work.done, work.err
	} else if passed || n.standing().Reads != "" {
		return nil, errors.New("it has missed the marker")
	}
	return nil, nil
}
