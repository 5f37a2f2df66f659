package command

import (
	"sync/atomic"

	"github.com/laurel/laurel/internal/keyspace"
)

// A Refusal is why a turn may not run every command.
type Refusal struct {
	Writes  Error // the reply to writes that add, as when the disk is full
	Follows bool  // only the log changes the data, so that is the reply to all writes
	Reads   Error // the reply to other uses of the data, if there is none to trust
}

func (r *Refusal) Error() string { return string(r.Writes) }

// Following reports whether the turn must leave expiry, period ends and all else that is logged to the leader.
func (s *Session) Following() bool { return s.refusal != nil && s.refusal.Follows }

// Unsound reports whether the turn may not use the data at all.
func (s *Session) Unsound() bool { return s.refusal != nil && s.refusal.Reads != "" }

// steering tells the clients that only ask where the leader is from those that use it.
type steering struct {
	usedData bool
	steers   atomic.Bool
}

// Steer spares the session from Dismiss, for as long as it uses no data.
func (s *Session) Steer() { s.steers.Store(!s.usedData) }

func (s *Session) useData() {
	if !s.usedData {
		s.usedData = true
		s.steers.Store(false)
	}
}

// Dismiss disconnects the clients, so that they look for the leader again. If
// gently, they first get the replies that they are owed.
func (st *Store) Dismiss(gently bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, s := range st.sessions {
		switch {
		case s.steers.Load():
		case gently:
			s.Stop()
		default:
			s.HangUp()
		}
	}
}

// Empty removes every key and script, and rouses whatever watches them. Every stripe is locked.
func (s *Session) Empty() {
	s.store.Scripts.flush()
	_ = s.flush(nil, 0, keyspace.Databases)
}
