package command

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var databaseCommands = []Command{
	{Name: "dbsize", Arity: 1, Role: RoleReader, Flags: AllKeys, Run: dbSize},
	{Name: "keys", Arity: 2, Role: RoleReader, Flags: AllKeys, Run: keys},
	{Name: "scan", Arity: -2, Role: RoleReader, Flags: AllKeys, Run: scan},
	{Name: "randomkey", Arity: 1, Role: RoleReader, Flags: AllKeys, Run: randomKey},
	{Name: "swapdb", Arity: 3, Flags: steady | AllKeys, Run: swapDB},
	{Name: "flushdb", Arity: -1, Flags: deletes | AllKeys, Run: flushDB},
	{Name: "flushall", Arity: -1, Flags: deletes | AllKeys, Run: flushAll},
}

func (s *Session) shard(stripe int) *keyspace.Shard { return s.store.Keys[stripe].Shard(s.db) }

// Size returns how many keys a database has, and how many of them expire. Every stripe is locked.
func (s *Session) Size(db int) (keys, expiring int) {
	for i := range s.store.Keys {
		keys += s.store.Keys[i].Shard(db).Len()
		expiring += s.store.Keys[i].Shard(db).Expiring()
	}
	return keys, expiring
}

// list does work that lists keys, and gives it those that were promised but came to nothing.
func (s *Session) list(rows int, work func(void [][]byte)) {
	var unsure []*keyspace.Promise
	for i := range keyspace.StripeCount {
		unsure = append(unsure, s.shard(i).Unsure()...)
	}
	if len(unsure) > 0 {
		rows += maxLockedRows + 1
	}
	s.do(rows, func() {
		var void [][]byte
		for _, p := range unsure {
			if !p.Wait() {
				void = append(void, p.Key)
			}
		}
		work(void)
	})
}

func dbSize(s *Session, _ [][]byte) error {
	n, _ := s.Size(s.db)
	s.list(0, func(void [][]byte) { s.Out.Int(n - len(void)) })
	return nil
}

func among(names [][]byte, name []byte) bool {
	return slices.ContainsFunc(names, func(other []byte) bool { return bytes.Equal(other, name) })
}

func keys(s *Session, args [][]byte) error {
	type part struct {
		view *ordered.View
		span ordered.Span
	}
	if err := glob.Check(args[1]); err != nil {
		return err
	}
	var parts []part
	prefix, rows := glob.Prefix(args[1]), 0
	for i := range keyspace.StripeCount {
		if span := s.shard(i).Keys().Prefixed(prefix); span.Len() > 0 {
			parts, rows = append(parts, part{s.shard(i).Keys().View(), span}), rows+cost(&s.shard(i).Keys().Rows, span.Len())
		}
	}
	s.list(rows*matchCost(args[1]), func(void [][]byte) {
		// The reply starts with its length. Matching twice spares keeping the names.
		each := func(visit func(name []byte)) {
			for _, p := range parts {
				for row := range p.view.Range(p.span, false) {
					_, deadline := keyspace.Head(row)
					if s.stream(); !s.overdue(deadline) && glob.Match(args[1], row.Name) && !among(void, row.Name) {
						visit(row.Name)
					}
				}
			}
		}
		n := 0
		each(func([]byte) { n++ })
		s.Out.Array(n)
		each(s.Out.Bulk)
		for _, p := range parts {
			p.view.Close()
		}
	})
	return nil
}

func randomKey(s *Session, _ [][]byte) error {
	// Finding a key that is only promised would wait under every lock, so others are tried first.
	for patience := 100; ; patience-- {
		n, _ := s.Size(s.db)
		if n == 0 || patience < -1000 && s.Following() { // which cannot remove the overdue ones
			s.Out.Null()
			return nil
		}
		stripe, rank := 0, rand.IntN(n)
		for ; rank >= s.shard(stripe).Len(); stripe++ {
			rank -= s.shard(stripe).Len()
		}
		key := bytes.Clone(s.shard(stripe).Keys().At(rank).Name)
		if v := s.shard(stripe).Peek(key); (patience <= 0 || !v.Promised()) && s.find(key).exists() {
			s.Out.Bulk(key)
			return nil
		}
	}
}

func swapDB(s *Session, args [][]byte) error {
	a, err := parseInt32(args[1])
	if err != nil {
		return Error("ERR invalid first DB index")
	}
	b, err := parseInt32(args[2])
	if err != nil {
		return Error("ERR invalid second DB index")
	}
	if uint(a) >= keyspace.Databases || uint(b) >= keyspace.Databases {
		return errNoDatabase
	}
	for i := 0; i < keyspace.StripeCount && a != b; i++ {
		s.changedDatabases(i, a, b)
		s.store.Keys[i].Swap(a, b)
	}
	if a != b {
		s.store.Hub.InvalidateAll(&s.Outbox) // Redis does not, and leaves caches wrong
	}
	s.recent.shard = nil
	s.Out.OK()
	return nil
}

func flushDB(s *Session, args [][]byte) error { return s.flush(args, s.db, s.db+1) }

func flushAll(s *Session, args [][]byte) error { return s.flush(args, 0, keyspace.Databases) }

// flush returns at once, whether it is told SYNC or ASYNC.
func (s *Session) flush(args [][]byte, from, to int) error {
	if len(args) > 2 || len(args) == 2 && !Is(args[1], "sync") && !Is(args[1], "async") {
		return ErrSyntax
	}
	for i := range keyspace.StripeCount {
		for db := from; db < to; db++ {
			s.changedDatabases(i, db)
			s.store.Keys[i].Flush(db)
		}
	}
	s.store.Hub.InvalidateAll(&s.Outbox)
	s.recent.shard = nil
	s.Out.OK()
	return nil
}
