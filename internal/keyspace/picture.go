package keyspace

import (
	"slices"
	"sync"

	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/pace"
)

// A Picture is the whole keyspace at one moment, for a snapshot or a digest. Several may be open.
//
// Taking it views just the keys. A large value is forked when it first changes
// afterwards, or else when its turn comes to be read.
type Picture struct {
	shards   []*shardPicture
	keyspace *Keyspace
	closed   [StripeCount]int64 // see Keyspace.Closed
	lockOf   func(stripe int) sync.Locker
}

type shardPicture struct {
	db     int
	shard  *Shard
	lock   sync.Locker
	epoch  uint64
	keys   *ordered.View
	frozen map[uint32]*frozen // by handle
}

// frozen is a large value as a picture has it.
type frozen struct {
	forks  []*ordered.Collection // one, unless it is a board
	state  []byte                // a board's
	closed []bool                // and which of its forks are history
	form   uint8
}

func (f *frozen) close() {
	ordered.DiscardAll(f.forks...)
}

// Picture must be called with every stripe locked. Its methods lock for themselves.
func (k *Keyspace) Picture(lockOf func(stripe int) sync.Locker) *Picture {
	p := &Picture{keyspace: k, lockOf: lockOf}
	for i := range k {
		p.closed[i] = k[i].closed.Load()
		for db, shard := range k[i].shards {
			if shard != nil && shard.Len() > 0 {
				shard.epoch++
				part := &shardPicture{db, shard, lockOf(i), shard.epoch, shard.keys.View(), map[uint32]*frozen{}}
				p.shards, shard.pictures = append(p.shards, part), append(shard.pictures, part)
			}
		}
	}
	return p
}

// Close lets go of a picture that will not be read. Closing it again does nothing.
func (p *Picture) Close() {
	_ = p.consume(func(*shardPicture) error { return nil })
}

// consume reads each shard, up to the first error, and closes every one.
func (p *Picture) consume(read func(*shardPicture) error) (err error) {
	for _, shard := range p.shards {
		if err == nil {
			err = read(shard)
		}
		shard.close()
	}
	p.shards = nil
	return err
}

// freeze leaves the open pictures a value that is about to change or go.
func (s *Shard) freeze(o *object) {
	if o.epoch != s.epoch {
		for _, p := range s.pictures {
			if p.epoch > o.epoch {
				p.frozen[o.handle] = o.picture()
			}
		}
		o.epoch = s.epoch
	}
}

func (o *object) picture() *frozen {
	if o.board == nil {
		return &frozen{forks: []*ordered.Collection{o.rows.Fork()}, form: o.form}
	}
	state, forks, closed := o.board.Picture()
	return &frozen{forks: forks, state: state, closed: closed}
}

// claim returns a large value as it stood. The caller closes it.
func (p *shardPicture) claim(handle uint32) *frozen {
	s := p.shard
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.frozen[handle] == nil && s.objects[handle].promise != nil {
		promise := s.objects[handle].promise
		p.lock.Unlock()
		promise.Wait()
		p.lock.Lock()
	}
	if p.frozen[handle] == nil {
		s.freeze(s.objects[handle])
	}
	f := p.frozen[handle]
	delete(p.frozen, handle)
	return f
}

// close lets go of a shard, so that changes to it copy no more pages.
func (p *shardPicture) close() {
	s := p.shard
	p.lock.Lock()
	s.pictures = slices.DeleteFunc(s.pictures, func(each *shardPicture) bool { return each == p })
	unused := s.flushed && len(s.pictures) == 0
	p.lock.Unlock()
	for _, f := range p.frozen {
		f.close()
	}
	p.keys.Close()
	if unused {
		pace.Later(s.free)
	}
}
