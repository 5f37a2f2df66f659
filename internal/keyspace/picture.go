package keyspace

import (
	"sync"

	"github.com/laurel/laurel/internal/ordered"
)

// A Picture is the whole keyspace at one moment, for a snapshot. Only one may be open.
//
// Taking it views just the keys. A large value is viewed when it first changes
// afterwards, or else when its turn comes to be written.
type Picture struct {
	shards []shardPicture
}

type shardPicture struct {
	db    int
	shard *Shard
	lock  sync.Locker
	keys  *ordered.View
}

// frozen is a large value as the picture has it.
type frozen struct {
	views []*ordered.View // one, unless it is a board
	state []byte          // a board's
	form  uint8
}

func (f *frozen) close() {
	for _, view := range f.views {
		view.Close()
	}
}

// Picture must be called with every stripe locked. Its methods lock for themselves.
func (k *Keyspace) Picture(lockOf func(stripe int) sync.Locker) *Picture {
	p := new(Picture)
	for i := range k {
		for db, shard := range k[i].shards {
			if shard != nil && shard.Len() > 0 {
				shard.epoch++
				shard.frozen = map[uint32]*frozen{}
				p.shards = append(p.shards, shardPicture{db, shard, lockOf(i), shard.keys.View()})
			}
		}
	}
	return p
}

// freeze leaves the open picture a view of a value that is about to change or go.
func (s *Shard) freeze(o *object) {
	if o.epoch != s.epoch {
		if o.epoch = s.epoch; s.frozen != nil {
			s.frozen[o.handle] = o.picture()
		}
	}
}

func (o *object) picture() *frozen {
	if o.board == nil {
		return &frozen{views: []*ordered.View{o.rows.View()}, form: o.form}
	}
	state, views := o.board.Picture()
	return &frozen{views: views, state: state}
}

// claim returns a large value as it stood. The caller closes it.
func (p *shardPicture) claim(handle uint32) *frozen {
	s := p.shard
	p.lock.Lock()
	defer p.lock.Unlock()
	if s.frozen[handle] == nil {
		o := s.objects[handle]
		if promise := o.promise; promise != nil {
			p.lock.Unlock()
			promise.Wait()
			p.lock.Lock()
		}
		s.freeze(o)
	}
	f := s.frozen[handle]
	delete(s.frozen, handle)
	return f
}

// close lets go of a shard, so that changes to it copy no more pages.
func (p *shardPicture) close() {
	p.lock.Lock()
	unclaimed, flushed := p.shard.frozen, p.shard.flushed
	p.shard.frozen = nil
	p.lock.Unlock()
	for _, f := range unclaimed {
		f.close()
	}
	p.keys.Close()
	if flushed {
		p.shard.free()
	}
}
