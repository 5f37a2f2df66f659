// Package keyspace holds the databases: keys, their typed values and their
// deadlines. Keys are spread over stripes, and callers lock a stripe before
// they use it. It reads no clock, so it never expires a key by itself.
package keyspace

import (
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/pace"
)

// The number of databases, and of stripes in each.
const (
	Databases   = 16
	StripeCount = 64
)

// Stripes is a set of stripes.
type Stripes uint64

// AllStripes is every stripe.
const AllStripes = ^Stripes(0)

// StripeOf returns the stripe that a key is in, in every database.
func StripeOf(key []byte) int { return int(xxh3.Hash(key) % StripeCount) }

// Each yields the stripes in order.
func (s Stripes) Each() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// A Keyspace is all the data. Its zero value is empty.
type Keyspace [StripeCount]Stripe

// A Stripe is the keys, of every database, that share a lock.
type Stripe struct {
	shards   [Databases]*Shard
	promises []*Promise   // not yet settled
	closed   atomic.Int64 // see Closed
	warming  atomic.Bool  // in the first stripe: Warm may have work
}

// Shard returns the stripe's part of a database.
func (s *Stripe) Shard(db int) *Shard {
	if s.shards[db] == nil {
		s.shards[db] = newShard(s)
	}
	return s.shards[db]
}

// crowded notes that some shard has been full, which spares every write a look.
var crowded atomic.Bool

// Full reports whether a part of these stripes might not hold what one command adds.
func (k *Keyspace) Full(stripes Stripes) bool {
	if crowded.Load() {
		for i := range stripes.Each() {
			if slices.ContainsFunc(k[i].shards[:], func(s *Shard) bool { return s != nil && !s.keys.HasRoom(maxGrowth) }) {
				return true
			}
		}
	}
	return false
}

// Swap exchanges the stripe's parts of two databases.
func (s *Stripe) Swap(a, b int) { s.shards[a], s.shards[b] = s.shards[b], s.shards[a] }

// Flush empties the stripe's part of a database at once, and frees it in the background.
func (s *Stripe) Flush(db int) {
	shard := s.shards[db]
	if shard == nil || shard.Len() == 0 {
		return
	}
	s.shards[db], shard.flushed = nil, true
	s.forgetPromises(func(p *Promise) bool { return p.shard == shard })
	if len(shard.pictures) == 0 {
		pace.Later(shard.free)
	}
}

// Free frees all the data. Nothing else may be using it.
func (k *Keyspace) Free() {
	for i := range k {
		for _, shard := range k[i].shards {
			if shard != nil {
				shard.free(func() {})
			}
		}
		k[i].forgetPromises(func(*Promise) bool { return true })
		k[i] = Stripe{}
	}
	pace.Finish() // until then, files are still mapped
}

// Adopt takes over the data of a keyspace that nothing else has seen. Its own must have been flushed.
func (k *Keyspace) Adopt(other *Keyspace) {
	k[0].warming.Store(other[0].warming.Load())
	for i := range k {
		for db, shard := range other[i].shards {
			if k[i].shards[db] = shard; shard != nil {
				shard.stripe = &k[i]
			}
		}
	}
}

// Len returns the number of keys in all the databases.
func (k *Keyspace) Len() (n int) {
	for i := range k {
		for _, shard := range k[i].shards {
			if shard != nil {
				n += shard.Len()
			}
		}
	}
	return n
}
