package command

import (
	"math/bits"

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
}

// lookAhead fetches what a turn's calls will read, so that they wait for memory
// together and not one by one: first their keys, then the rows in large values.
func (s *Session) lookAhead(calls []Call) {
	l, large := &s.ahead, false
	for i := range calls {
		if shard := s.shardAhead(&calls[i]); shard != nil {
			large = large || shard.HasLarge()
			if shard.Len() >= minLookaheadKeys {
				l.Name(&shard.Keys().Rows, calls[i].Args[1], false)
			}
		}
	}
	if l.Fetch(); !large {
		return
	}
	var key []byte
	var rows *ordered.Rows
	for i := range calls {
		c := &calls[i]
		shard := s.shardAhead(c)
		if shard == nil || c.command.Ahead == nil {
			continue
		}
		if key == nil || string(key) != string(c.Args[1]) {
			v := shard.Peek(c.Args[1])
			if key, rows = c.Args[1], v.Large(); rows != nil && !rows.Cold() {
				rows = nil
			}
		}
		if rows != nil {
			c.command.Ahead(l, rows, c.Args)
		}
	}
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

func (s *Session) shardAhead(c *Call) *keyspace.Shard {
	if c.Stripes == 0 || !c.hasOneKey() {
		return nil
	}
	return s.store.Keys[bits.TrailingZeros64(uint64(c.Stripes))].Shard(s.db)
}
