package command

import (
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
)

type dbKey struct {
	db  int
	key string
}

func (k dbKey) stripe() int { return keyspace.StripeOf([]byte(k.key)) }

// An interest is the sessions that must hear of a change to one key.
type interest struct {
	dbKey
	watches []*watch
	waiters []*waiter // in order of arrival
	lookers []*waiter // see await
}

// interests are those in one stripe.
type interests struct {
	keys    map[dbKey]*interest
	reach   keyspace.Stripes            // all that its waiters' commands need
	reaches [keyspace.StripeCount]int32 // how many of them need each
}

func (st *Store) interestIn(k dbKey) *interest {
	all := &st.interests[k.stripe()]
	if all.keys == nil {
		all.keys = map[dbKey]*interest{}
	}
	if all.keys[k] == nil {
		all.keys[k] = &interest{dbKey: k}
	}
	return all.keys[k]
}

// dropIfIdle forgets an interest that nobody has any more.
func (st *Store) dropIfIdle(in *interest) {
	if len(in.watches)+len(in.waiters)+len(in.lookers) == 0 {
		delete(st.interests[in.stripe()].keys, in.dbKey)
	}
}

func (s *Session) notify(in *interest) {
	for _, w := range in.watches {
		w.broken.Store(true)
	}
	if len(in.waiters) > 0 {
		s.ready = append(s.ready, in.dbKey)
	}
	if len(in.lookers) > 0 {
		s.store.rouse(in)
	}
}

// changedDatabases is changed for every key of a stripe that is in any of the databases.
func (s *Session) changedDatabases(stripe int, dbs ...int) {
	s.dirty = true
	s.written |= 1 << stripe
	for k, in := range s.store.interests[stripe].keys {
		holds := func(db int) bool { return s.store.Keys[stripe].Shard(db).Peek([]byte(k.key)).Type != keyspace.None }
		if slices.Contains(dbs, k.db) && slices.ContainsFunc(dbs, holds) {
			s.notify(in)
		}
	}
}

// Reach returns the locked stripes, and those that a write to them needs to serve blocked sessions.
func (st *Store) Reach(locked keyspace.Stripes) keyspace.Stripes {
	reach := locked
	if st.blocked.Load() > 0 {
		for i := range locked.Each() {
			reach |= st.interests[i].reach
		}
	}
	return reach
}
