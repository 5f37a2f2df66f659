package command

import (
	"cmp"

	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// An entry is a key as a command found it. It lasts only until the next find or
// change, as either may move the rows of its shard.
type entry struct {
	keyspace.Value
	key    []byte
	db     int
	stripe int
	shard  *keyspace.Shard
}

func (e *entry) exists() bool { return e.Type != keyspace.None }

func (s *Session) find(key []byte) *entry { return s.findIn(s.db, key) }

// findIn is the one way to a key, and expires it if it is due.
func (s *Session) findIn(db int, key []byte) *entry {
	e := &s.recent
	if e.shard == nil || e.db != db || string(e.key) != string(key) || e.shard.Version() != s.version {
		s.fetch(e, db, key)
	}
	if s.reading {
		s.countLookup(e, key)
	}
	return e
}

func (s *Session) fetch(e *entry, db int, key []byte) {
	e.key, e.db, e.stripe = key, db, keyspace.StripeOf(key)
	e.shard = s.store.Keys[e.stripe].Shard(db)
	if e.Value = e.shard.Get(key); s.overdue(e.Deadline) && s.Following() {
		e.Value = keyspace.Value{}
	} else if s.overdue(e.Deadline) {
		e.shard.Set(key, e.Value, keyspace.Value{})
		e.Value = keyspace.Value{}
		s.log(db, []byte("del"), key)
		s.tally().expired.Add(1)
		s.signal(e, nil)
		s.announce(e, expiredEvent, "expired")
	}
	s.version = e.shard.Version()
}

func (s *Session) overdue(deadline int64) bool { return deadline != 0 && deadline < s.Now }

// findAs is find for a key that must be missing or of one type.
func (s *Session) findAs(key []byte, t keyspace.Type) (*entry, error) {
	e := s.find(key)
	if e.Type != t && e.exists() {
		return nil, errWrongType
	}
	return e, nil
}

// read returns a key's collection, which is empty if the key is missing. It is valid until the next find.
func (s *Session) read(key []byte, t keyspace.Type) (*ordered.Collection, error) {
	e, err := s.findAs(key, t)
	if err != nil {
		return nil, err
	}
	if !e.exists() {
		s.scratch.Load(t.Shape(), nil)
		return &s.scratch, nil
	}
	return e.Rows(&s.scratch), nil
}

// edit is read for a command that calls save if it changes the collection, with no find between.
func (s *Session) edit(key []byte, t keyspace.Type) (*ordered.Collection, error) {
	rows, err := s.read(key, t)
	if err == nil {
		s.recent.shard.Edit(&s.recent.Value)
		s.form = s.recent.Form
	}
	return rows, err
}

// editToAdd is edit for a command that may add a row for each of its arguments.
func (s *Session) editToAdd(key []byte, t keyspace.Type, args [][]byte) (*ordered.Collection, error) {
	rows, err := s.edit(key, t)
	if err == nil && !s.replay && !rows.HasRoom(totalLen(args)+len(args)*(ordered.RowOverhead+scoreBytes)) {
		return nil, errFull
	}
	return rows, err
}

// save ends an edit. The event names it in keyspace notifications.
func (s *Session) save(t keyspace.Type, rows *ordered.Collection, event string) {
	e, emptied := &s.recent, rows.Len() == 0
	e.shard.Save(e.key, &e.Value, t, s.form, rows)
	s.changed(e, typeEvents[t], event)
	if emptied {
		s.announce(e, genericEvent, "del")
	}
}

// set gives a key a new value, or removes it if the type is None.
func (s *Session) set(e *entry, v keyspace.Value, class eventClass, event string) {
	if v.Type == keyspace.None {
		s.remove(e)
		return
	}
	e.shard.Set(e.key, e.Value, v)
	s.changed(e, class, event)
}

func (s *Session) remove(e *entry) {
	if e.exists() {
		e.shard.Set(e.key, e.Value, keyspace.Value{})
		s.changed(e, genericEvent, "del")
	}
}

// changed makes the running command one to log, and tells all who must know.
// The entry is as it was before the change.
func (s *Session) changed(e *entry, class eventClass, event string) {
	s.dirty = true
	if s.signal(e, s.author()); !e.exists() {
		s.announce(e, newEvent, "new")
	}
	s.announce(e, class, event)
}

// author returns the mailbox of the client whose command is running.
func (s *Session) author() *hub.Mailbox { return cmp.Or(s.serving, s).Mailbox }

func (s *Session) signal(e *entry, by *hub.Mailbox) {
	s.written |= 1 << e.stripe
	if keys := s.store.interests[e.stripe].keys; len(keys) > 0 {
		if in := keys[dbKey{e.db, string(e.key)}]; in != nil {
			s.notify(in)
		}
	}
	if s.store.Hub.Trackers() > 0 {
		s.store.Hub.Invalidate(&s.Outbox, e.key, by)
	}
}

// Expire removes up to limit overdue keys from a locked stripe, and returns how many.
func (s *Session) Expire(stripe, limit int) (removed int) {
	for ; removed < limit && !s.Following(); removed++ {
		db, key, ok := s.store.Keys[stripe].Overdue(s.Now)
		if !ok {
			break
		}
		s.findIn(db, key)
	}
	s.ready = s.ready[:0] // a key that has gone serves nobody
	return removed
}
