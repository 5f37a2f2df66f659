package command

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// Work on more rows than this is done under no lock, so that it holds up nobody.
// Less takes well under a millisecond.
const maxLockedRows = 4096

// heavy reports whether work on that many rows should be left for later.
func (s *Session) heavy(rows int) bool { return rows > maxLockedRows && !s.inPlace }

// Later leaves work to be done when the turn has ended. Only the session's own
// state, views and promises are safe to use then.
func (s *Session) Later(work func()) { s.later = append(s.later, work) }

// Finish does the work that the turn left, calling pace often.
func (s *Session) Finish(pace func()) {
	s.pace = pace
	for _, work := range s.later {
		work()
	}
	s.later, s.pace = nil, nil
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

// breathe is called for each row of work that may be heavy.
func (s *Session) breathe() {
	if s.pace != nil {
		s.pace()
	}
}

// stream is breathe for work that replies as it goes.
func (s *Session) stream() {
	if s.pace != nil {
		if s.pace(); len(s.Out.Buf) > maxTurnOutput {
			s.Spill()
		}
	}
}

// A product is a collection that a command computes for a key.
type product struct {
	keyspace.Type
	deadline int64
	rows     int  // that computing it visits
	sure     bool // that it will not be empty
	compute  func() *ordered.Collection
}

// produce makes a product a key's value. If that is heavy, the key holds a
// promise meanwhile, unless a blocked session must be served from it at once.
func (s *Session) produce(db int, key []byte, p product) {
	e := s.findIn(db, key)
	if s.heavy(p.rows) && !s.awaited(e) {
		promise := e.shard.Promise(key, e.Value, p.Type, p.deadline, p.sure)
		s.changed(e)
		s.Later(func() { promise.Fulfil(p.compute()) })
		return
	}
	v := keyspace.Of(p.Type, p.compute())
	if v.Type != keyspace.None {
		v.Deadline = p.deadline
	}
	s.set(e, v)
}

// Obstacle returns an unfulfilled promise that a call needs, if there is one,
// so that the engine can wait for it under no lock. The call's stripes are locked.
func (s *Session) Obstacle(c *Call) *keyspace.Promise {
	for i := range c.Stripes.Each() {
		if stripe := &s.store.Keys[i]; stripe.Promised() {
			for _, p := range stripe.Settle() {
				if s.names(c, p.Key) {
					return p
				}
			}
		}
	}
	return nil
}

func (s *Session) names(c *Call, key []byte) bool {
	if c.command.Name == "exec" {
		return slices.ContainsFunc(s.queue, func(q Call) bool { return s.names(&q, key) }) ||
			slices.ContainsFunc(s.watched, func(w dbKey) bool { return w.key == string(key) })
	}
	for k := range c.command.Keys.In(c.Args) {
		if bytes.Equal(k, key) {
			return true
		}
	}
	return false
}
