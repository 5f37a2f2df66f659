package command

import (
	"iter"

	"github.com/laurel/laurel/internal/keyspace"
)

// A command that needs history which has not been verified ends its turn, and runs again
// afterwards. A transaction's or a follower's cannot, and would verify it under their locks.
// So for the commands that may need much of it, that is done before the first call runs.

// verifyLater has the files that a board is waiting for verified once the turn has ended, and reports whether there are any.
func (s *Session) verifyLater() bool {
	if s.boards == nil || len(s.boards.Unverified) == 0 {
		return false
	}
	files := s.boards.Unverified
	s.boards.Unverified = nil
	s.Later(func() {
		for _, file := range files {
			_, _ = file.Verify(s.pace) // the board tells of any damage
		}
	})
	return true
}

// A recall is a call's need of history: that of the board at a key or, for nil, of every board.
type recall struct {
	db  int
	key []byte
}

func appendRecall(recalls []recall, db int, c *Command, args [][]byte) []recall {
	switch {
	case c == nil || c.Flags&Recalls == 0:
		return recalls
	case c.Flags&AllKeys != 0:
		return append(recalls, recall{db, nil})
	}
	return append(recalls, recall{db, args[1]})
}

// recall reports whether it has left files to be verified. It expires no key and advances no board.
func (s *Session) recall(recalls []recall) bool {
	if len(recalls) == 0 {
		return false
	}
	m := s.moment()
	m.Patient = false
	fetch := func(db int, key []byte) {
		if v := s.store.Keys[keyspace.StripeOf(key)].Shard(db).Peek(key); v.Board() != nil {
			_ = v.Board().Fetch(m) // the call itself tells of any damage
		}
	}
	for _, r := range recalls {
		if r.key != nil {
			fetch(r.db, r.key)
			continue
		}
		for i := range s.store.Keys {
			for _, key := range s.store.Keys[i].Shard(r.db).Boards() {
				fetch(r.db, key)
			}
		}
	}
	return s.verifyLater()
}

// Foresee verifies the history that some records will need. It calls locked to do some work with every stripe locked.
func (r *Replayer) Foresee(records iter.Seq[[]byte], locked func(work func()), pace func()) {
	var recalls []recall
	for record := range records {
		_ = r.parse(record, func(bool) error { // Replay tells of a bad one
			for _, c := range r.calls {
				if len(c.Args) > 1 && len(c.Args[0]) > 2 && c.Args[0][2] == '.' { // only a board's commands
					recalls = appendRecall(recalls, r.db, named(r.store.Table.byName, c.Args[0]), c.Args)
				}
			}
			return nil
		})
	}
	if len(recalls) > 0 {
		locked(func() { r.recall(recalls) })
		r.Finish(pace)
	}
}
