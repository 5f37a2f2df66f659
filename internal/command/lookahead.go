package command

import (
	"math/bits"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

const (
	minLookaheadKeys = 128 // with fewer in each shard, they all stay in the processor's cache
	aheadBatch       = 64  // names fetched together; many more would push each other out
)

type lookahead struct {
	ordered.Lookahead
	bounds []byte // room for keys that must last until Fetch

	session *Session
	board   *board.Board // at the call's key; its rows are those of its current period
}

// lookAhead fetches what a turn's calls will read, so that they wait for memory
// together and not one by one: first their keys, then the rows in large values.
func (s *Session) lookAhead(calls []Call) {
	l, large := &s.ahead, false
	for i := range calls {
		if c := &calls[i]; c.Flags&scripting == scripting && c.Stripes == keyspace.AllStripes {
			s.scriptAhead(c.Args)
		} else if c.oneKey && !c.Repeat {
			shard := s.shardOf(c)
			large = large || shard.HasLarge()
			s.keyAhead(shard, c.Args[1])
		}
	}
	if l.Fetch(); !large {
		return
	}
	var rows *ordered.Rows
	l.session = s
	for i := range calls {
		c := &calls[i]
		if !c.oneKey || c.command.Ahead == nil {
			continue
		}
		if !c.Repeat {
			v := s.shardOf(c).Peek(c.Args[1])
			if rows, l.board = v.Large(), v.Board(); l.board != nil {
				rows = l.board.Live()
				s.moment()
			} else if rows != nil && !rows.Cold() {
				rows = nil
			}
		}
		if rows != nil && (l.board == nil || c.command.Family == boardFamily) {
			c.command.Ahead(l, rows, c.Args)
		}
	}
	l.board = nil
	l.fetch()
}

func (l *lookahead) fetch() {
	l.Fetch()
	l.bounds = l.bounds[:0]
}

// names looks ahead within a command that has many names, as it comes to name i.
func (l *lookahead) names(rows *ordered.Rows, names [][]byte, i int, place bool) {
	if i%aheadBatch == 0 && len(names) > 1 && rows.Cold() {
		for _, name := range names[i:min(i+aheadBatch, len(names))] {
			l.Name(rows, name, place)
		}
		l.fetch()
	}
}

// scriptAhead guesses that a script with one key looks its few arguments up there, as most do.
func (s *Session) scriptAhead(args [][]byte) {
	const maxGuesses = 4
	if len(args) < 5 || len(args) > 4+maxGuesses || string(args[2]) != "1" {
		return
	}
	v := s.shard(keyspace.StripeOf(args[3])).Peek(args[3])
	if rows := v.Large(); rows != nil && rows.Cold() {
		for _, arg := range args[4:] {
			s.ahead.Name(rows, arg, true)
		}
	}
}

// keysAhead is names for a command that has many keys, which are every step-th argument.
// Each is a lookup of its own, even if it is the same key.
func (s *Session) keysAhead(args [][]byte, i, step int) {
	if s.counted = nil; i%(aheadBatch*step) != 0 || len(args) <= step {
		return
	}
	for j := i; j < min(i+aheadBatch*step, len(args)); j += step {
		s.keyAhead(s.shard(keyspace.StripeOf(args[j])), args[j])
	}
	s.ahead.fetch()
}

func (s *Session) keyAhead(shard *keyspace.Shard, key []byte) {
	if shard.Len() >= minLookaheadKeys {
		s.ahead.Name(&shard.Keys().Rows, key, false)
	}
}

func (s *Session) shardOf(c *Call) *keyspace.Shard {
	return s.shard(bits.TrailingZeros64(uint64(c.Stripes)))
}
