package command

import (
	"bytes"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// Work on more rows than this is done under no lock, so that it holds up nobody.
// Less takes well under a millisecond.
const (
	maxLockedRows = 4096
	usualRowBytes = 256 // a longer row counts as several
)

// cost returns the work of visiting n of the rows, counted in rows of a usual size.
func cost(rows *ordered.Rows, n int) int {
	if rows.Bytes() < usualRowBytes*rows.Len() || rows.Len() == 0 {
		return n
	}
	return n * (1 + rows.Bytes()/rows.Len()/usualRowBytes)
}

// heavy reports whether work on that many rows should be left for later.
func (s *Session) heavy(rows int) bool {
	return rows > maxLockedRows && (!s.inPlace || s.mayDefer)
}

// Later leaves work to be done when the turn has ended. Only the session's own
// state, views and promises are safe to use then.
func (s *Session) Later(work func()) { s.later = append(s.later, work) }

// Finish does the work that the turn left, calling pace often.
func (s *Session) Finish(pace func()) {
	s.pace = pace
	for _, work := range s.later {
		work()
	}
	if s.silent {
		s.Out.Buf = s.Out.Buf[:s.silentFrom]
	}
	s.later, s.pace, s.silent = nil, nil, false
}

// Unfinished reports whether the turn left work for Finish.
func (s *Session) Unfinished() bool { return len(s.later) > 0 }

// do does work on views: now, or later if it covers many rows.
func (s *Session) do(rows int, work func()) {
	if s.heavy(rows) {
		s.Later(work)
	} else {
		work()
	}
}

// Work that needs more memory than this takes its turn, or a few clients' reads could exhaust it.
const maxSharedScratch = 64 << 20

// borrow waits until later work may take that much memory for a while, and returns a function to call after it.
func (s *Session) borrow(bytes int) (done func()) {
	if s.pace == nil || bytes <= maxSharedScratch {
		return func() {}
	}
	s.store.scratch.Lock()
	return s.store.scratch.Unlock
}

// breathe is called for each row of work that may be heavy.
func (s *Session) breathe() {
	if s.pace != nil {
		s.pace()
	}
}

// stream is breathe for work that replies as it goes.
func (s *Session) stream() {
	if s.pace != nil {
		s.spill()
	}
}

func (s *Session) spill() {
	if s.pace(); s.silent {
		s.Out.Buf = s.Out.Buf[:s.silentFrom]
	} else if len(s.Out.Buf) > maxTurnOutput {
		s.Spill()
	}
}

// A product is a collection that a command computes for a key.
type product struct {
	like    keyspace.Value // its type, form and deadline
	rows    int            // that computing it visits
	sure    bool           // that it will not be empty
	event   string
	compute func() *ordered.Collection
}

func (p *product) formOf(rows *ordered.Collection) uint8 {
	return max(p.like.Form, formOf(p.like.Type, &rows.Rows))
}

// produce makes a product a key's value.
func (s *Session) produce(db int, key []byte, p product) { s.produceFor(s.findIn(db, key), p) }

// produceFor leaves the key a promise if the work is heavy.
func (s *Session) produceFor(e *entry, p product) {
	class := typeEvents[p.like.Type]
	if p.event == "copy_to" {
		class = genericEvent
	}
	if !s.heavy(p.rows) {
		rows := p.compute()
		form := p.formOf(rows)
		v := keyspace.Of(p.like.Type, rows)
		v.Form, v.Deadline = form, p.like.Deadline
		s.set(e, v, class, p.event)
		return
	}
	promise, was := e.shard.Promise(e.key, e.Value, p.like, p.sure), *e
	if p.sure {
		s.changed(e, class, p.event)
	} else {
		s.dirty = true
		s.signal(e, s.author())
	}
	// Nobody can be served from the key yet.
	s.ready = slices.DeleteFunc(s.ready, func(k dbKey) bool { return k.db == was.db && k.key == string(was.key) })
	held := !s.replay && s.awaited(e, p.like.Type)
	if promise.Held = held; held {
		s.owed = promise
	}
	// It goes before any reply, which may wait for a slow client.
	s.later = slices.Insert(s.later, 0, func() {
		rows := p.compute()
		if !p.sure {
			s.announceResult(&was, rows.Len() > 0, class, p.event)
		}
		for promise.Fulfil(rows, p.formOf(rows)); !held && promise.Claims.Load() > 0; {
			time.Sleep(time.Microsecond)
		}
	})
}

// Owes returns the stripe of a key that Finish has built and that sessions are
// blocked on, if there is one. Deliver must then be called in a turn that writes to it.
func (s *Session) Owes() keyspace.Stripes {
	if s.owed == nil {
		return 0
	}
	return 1 << keyspace.StripeOf(s.owed.Key)
}

// Deliver serves the sessions that are blocked on the key, before any other command can have it.
func (s *Session) Deliver() {
	key := dbKey{key: string(s.owed.Key)}
	s.owed.Held, s.owed = false, nil
	s.store.Keys[key.stripe()].Settle()
	for key.db = range keyspace.Databases { // SWAPDB may have moved it
		if v := s.store.Keys[key.stripe()].Shard(key.db).Peek([]byte(key.key)); !v.Promised() {
			s.ready = append(s.ready, key)
		}
	}
	s.serveWaiters()
}

func (s *Session) announceResult(was *entry, exists bool, class eventClass, event string) {
	if exists && !was.exists() {
		s.announce(was, newEvent, "new")
	}
	if exists {
		s.announce(was, class, event)
	} else if was.exists() {
		s.announce(was, genericEvent, "del")
	}
	s.Outbox.Deliver(s.Position)
}

// rework changes the large collection that edit has just returned, without emptying
// it. If the change is heavy, a promise takes the collection itself meanwhile.
func (s *Session) rework(deadline int64, rows int, event string, change func()) {
	e := &s.recent
	like, c := keyspace.Value{Type: e.Type, Form: s.form, Deadline: deadline}, e.Rows(nil)
	e.Value = e.shard.Hollow(e.Value)
	s.produceFor(e, product{like, rows, true, event, func() *ordered.Collection {
		change()
		return c
	}})
}

// Obstacle returns an unfulfilled promise that a call needs, if there is one,
// so that the engine can wait for it under no lock.
func (s *Session) Obstacle(c *Call, held keyspace.Stripes) *keyspace.Promise {
	if !keyspace.AnyPromised() || c.Stripes == 0 {
		return nil
	}
	for i := range held.Each() {
		for _, p := range s.store.Keys[i].Settle() {
			if s.names(c, p.Key) || s.wakesOneThatNames(c, p.Key) {
				return p
			}
		}
	}
	return nil
}

func (s *Session) names(c *Call, key []byte) bool {
	if c.command.Name == "exec" {
		return slices.ContainsFunc(s.queue, func(q Call) bool { return s.names(&q, key) }) ||
			s.watch != nil && slices.ContainsFunc(s.watch.keys, func(w dbKey) bool { return w.key == string(key) })
	}
	// A script or SORT may use keys that it does not declare. Most are in plain sight.
	if c.command.Flags&AllKeys != 0 && c.command.Keys != (Keys{}) {
		inBody := false
		if c.command.Flags&scripting == scripting {
			loaded, _ := bySHA(s, c.Args[1])
			inBody = bytes.Contains(c.Args[1], key) || loaded != nil && bytes.Contains(loaded.Body, key)
		}
		return inBody || among(c.Args[1:], key)
	}
	for k := range c.command.Keys.In(c.Args) {
		if bytes.Equal(k, key) {
			return true
		}
	}
	return false
}

func (s *Session) wakesOneThatNames(c *Call, key []byte) bool {
	if c.Flags&Writes == 0 || s.store.blocked.Load() == 0 {
		return false
	}
	for k := range c.command.Keys.In(c.Args) {
		in := s.store.interests[keyspace.StripeOf(k)].keys[dbKey{s.db, string(k)}]
		if in != nil && slices.ContainsFunc(in.waiters, func(w *waiter) bool { return s.names(&w.call, key) }) {
			return true
		}
	}
	return false
}
