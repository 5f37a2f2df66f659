package keyspace

import (
	"bytes"

	"github.com/laurel/laurel/internal/ordered"
)

const maxGrowth = 1 << 30 // of a shard in one command, as no request is longer

// A Shard is one stripe's part of one database. Methods that change a key take
// its old value, as Get has just returned it.
type Shard struct {
	stripe    *Stripe
	keys      *ordered.Collection // by name, so that a prefix can be sought
	deadlines *ordered.Collection // the keys that have one, soonest first
	alarms    *ordered.Collection // the keys of boards, by when they are due
	chores    *ordered.Collection // those with work that is not logged, by when that is due
	objects   []*object           // by handle
	vacant    []uint32

	epoch    uint64          // pictures taken so far
	pictures []*shardPicture // those that are open
	flushed  bool
	sets     uint64
}

func newShard(stripe *Stripe) *Shard {
	timed := ordered.Shape{Width: deadlineBytes}
	return &Shard{stripe: stripe, keys: ordered.New(ordered.Shape{}), deadlines: ordered.New(timed), alarms: ordered.New(timed), chores: ordered.New(timed)}
}

// Len returns the number of keys, with those that are overdue or only promised.
func (s *Shard) Len() int { return s.keys.Len() }

// Expiring returns the number of keys that have a deadline.
func (s *Shard) Expiring() int { return s.deadlines.Len() }

// Keys returns a row for each key, in order of name, to read or to view.
func (s *Shard) Keys() *ordered.Collection { return s.keys }

// Get returns a key's value, overdue or not. If the value is promised, it waits.
func (s *Shard) Get(key []byte) Value {
	v := s.Peek(key)
	if v.Promised() {
		v.object.promise.Wait()
		v.object.promise.Held = false
		s.stripe.Settle()
		return s.Peek(key)
	}
	return v
}

// Peek is Get, but changes nothing and never waits.
func (s *Shard) Peek(key []byte) (v Value) {
	if row := new(ordered.Row); s.keys.Get(key, row) {
		if handle, large := v.decode(row.Value); large {
			v.object = s.objects[handle]
		}
	}
	return v
}

// Set gives a key a value, or removes it if the type is None. The value's bytes
// must not be the shard's own, and a large value must come from Take or Of.
func (s *Shard) Set(key []byte, old, v Value) {
	s.sets++
	if old.object != v.object {
		if old.object != nil {
			s.detach(key, old.object)
			old.object.discard()
		}
		if v.object != nil {
			s.attach(v.object)
		}
		if v.Type == Board {
			s.Rearm(key, &v)
		}
	}
	if v.Deadline == 0 && old.Deadline != 0 {
		s.deadlines.Delete(key)
	} else if v.Deadline != old.Deadline {
		s.deadlines.Put(timeKey(v.Deadline), key)
	}
	if v.Type == None {
		s.keys.Delete(key)
		return
	}
	if s.keys.Len() == 0 {
		s.keys.KeepPaged()
	}
	v.encode(s.keys.PutValue(nil, key, v.roomAfter(&old)))
	if !s.keys.HasRoom(maxGrowth) {
		crowded.Store(true)
	}
}

// Grow lengthens a key's string with zeros, and returns all of it to be changed. It keeps the deadline.
func (s *Shard) Grow(key []byte, old Value, form uint8, length int) []byte {
	s.sets++
	if old.room > old.storedLen() {
		old.Bytes = bytes.Clone(old.Bytes)
		old.encode(s.keys.PutValue(nil, key, old.storedLen()))
	}
	old.Form, old.Bytes = form, nil
	row := s.keys.Grow(key, old.storedLen()+length)
	old.encode(row[:old.storedLen()])
	return row[old.storedLen():]
}

// Version changes whenever a value that Get returned may have gone stale.
func (s *Shard) Version() uint64 { return s.sets }

// HasLarge reports whether any value is a large collection.
func (s *Shard) HasLarge() bool { return len(s.objects) > len(s.vacant) }

// SetDeadline changes only a key's deadline. Zero removes it.
func (s *Shard) SetDeadline(key []byte, old Value, deadline int64) {
	v := old
	v.Deadline, v.Bytes = deadline, bytes.Clone(old.Bytes)
	s.Set(key, old, v)
}

// Take removes a key, and returns its value for Set on any shard.
func (s *Shard) Take(key []byte, old Value) Value {
	v := old
	v.Bytes = bytes.Clone(old.Bytes)
	if o := old.object; o != nil {
		s.detach(key, o)
		v.object, old.object = &object{rows: o.rows, board: o.board}, nil
	}
	s.Set(key, old, Value{})
	return v
}

// Hollow hands a key's large collection over to the caller, and returns the value
// that is left: one with no rows, which Set or Promise must replace at once.
func (s *Shard) Hollow(old Value) Value {
	s.detach(nil, old.object)
	old.object = nil
	return old
}

// Of returns a value for Set that takes over the rows: None if there are none.
func Of(t Type, rows *ordered.Collection) Value {
	if rows.Len() == 0 {
		return Value{}
	}
	if small, ok := rows.Packed(); ok {
		return Value{Type: t, Bytes: small}
	}
	return Value{Type: t, object: &object{rows: rows.Move()}}
}

// Edit must be called before a value's rows change.
func (s *Shard) Edit(v *Value) {
	if v.object != nil {
		s.freeze(v.object)
	}
}

// Save makes changed rows the key's, small or large as they now are. It keeps its deadline.
func (s *Shard) Save(key []byte, old *Value, t Type, form uint8, rows *ordered.Collection) {
	v := *old
	if _, small := rows.Packed(); small || old.object == nil {
		v = Of(t, rows)
	} else if form == old.Form {
		return
	}
	if v.Type != None {
		v.Form, v.Deadline = form, old.Deadline
	}
	s.Set(key, *old, v)
}

// Overdue returns a key whose deadline is before now, and its database. It passes over promised ones.
func (s *Stripe) Overdue(now int64) (db int, key []byte, ok bool) {
	for db, shard := range s.shards {
		for i := 0; shard != nil && i < shard.deadlines.Len(); i++ {
			row := shard.deadlines.At(i)
			if int64(row.Key.Word()) >= now {
				break
			} else if v := shard.Peek(row.Name); !v.Promised() {
				return db, bytes.Clone(row.Name), true
			}
		}
	}
	return 0, nil, false
}

func (s *Shard) attach(o *object) {
	o.handle, o.epoch = uint32(len(s.objects)), s.epoch
	if n := len(s.vacant); n > 0 {
		o.handle, s.vacant = s.vacant[n-1], s.vacant[:n-1]
		s.objects[o.handle] = o
	} else {
		s.objects = append(s.objects, o)
	}
}

func (s *Shard) detach(key []byte, o *object) {
	if s.freeze(o); o.board != nil {
		s.alarms.Delete(key)
		s.chores.Delete(key)
	}
	s.objects[o.handle], s.vacant = nil, append(s.vacant, o.handle)
}

func (s *Shard) free(step func()) {
	for _, o := range s.objects {
		if o == nil {
			continue
		}
		if o.promise != nil {
			o.promise.Wait()
		}
		o.discard()
		step()
	}
	ordered.DiscardAll(s.keys, s.deadlines, s.alarms, s.chores)
}
