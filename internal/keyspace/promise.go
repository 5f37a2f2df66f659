package keyspace

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/laurel/laurel/internal/ordered"
)

// A Promise stands in for a value that is being computed under no lock.
type Promise struct {
	Key  []byte
	Sure bool // that the value will not be empty, and so that the key exists

	// Held keeps a fulfilled promise from being settled, until its maker has
	// the locks again and can serve the commands that are blocked on its key.
	Held bool

	// Claims counts commands that are waiting to use the value. They go before the
	// next command of the one who made it, who could otherwise keep them waiting for ever.
	Claims atomic.Int32

	shard  *Shard
	object *object
	done   chan struct{}
	empty  bool
}

// Promise replaces a key's value with one that is like v, and whose rows Fulfil will give.
func (s *Shard) Promise(key []byte, old, v Value, sure bool) *Promise {
	p := &Promise{Key: bytes.Clone(key), Sure: sure, shard: s, done: make(chan struct{})}
	p.object = &object{promise: p}
	s.Set(key, old, Value{Type: v.Type, Form: v.Form, Deadline: v.Deadline, object: p.object})
	s.stripe.promises = append(s.stripe.promises, p)
	unsettled.Add(1)
	return p
}

// Fulfil gives the value. It needs no lock, so a holder of locks may wait for it.
func (p *Promise) Fulfil(rows *ordered.Collection, form uint8) {
	p.object.rows, p.object.form, p.empty = rows, form, rows.Len() == 0
	close(p.done)
}

// Wait waits until the promise is fulfilled, and reports whether the key then existed.
func (p *Promise) Wait() (exists bool) {
	<-p.done
	return !p.empty
}

// Settle makes fulfilled promises ordinary values, and returns the others.
func (s *Stripe) Settle() []*Promise {
	s.forgetPromises(func(p *Promise) bool {
		select {
		case <-p.done:
			if p.Held {
				return false
			}
		default:
			return false
		}
		p.object.promise = nil
		v := p.shard.Peek(p.Key)
		p.shard.Save(p.Key, &v, v.Type, p.object.form, p.object.rows)
		return true
	})
	return s.promises
}

// unsettled counts promises in every keyspace, which spares most commands a look at their stripes.
var unsettled atomic.Int64

// AnyPromised reports whether any value may still be a promise.
func AnyPromised() bool { return unsettled.Load() > 0 }

func (s *Stripe) forgetPromises(which func(*Promise) bool) {
	if before := len(s.promises); before > 0 {
		s.promises = slices.DeleteFunc(s.promises, which)
		unsettled.Add(int64(len(s.promises) - before))
	}
}

// Unsure returns the promises whose keys may turn out not to exist.
func (s *Shard) Unsure() (unsure []*Promise) {
	for _, p := range s.stripe.promises {
		if p.shard == s && !p.Sure {
			unsure = append(unsure, p)
		}
	}
	return unsure
}
