package command

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/resp"
)

// This file has what sorted sets, sets, hashes and lists do alike.

// A direction is the end of a collection that ranks count from. A list's left is ascending.
type direction bool

const (
	ascending  direction = false
	descending direction = true
)

// end returns the span of up to count rows at that end.
func (d direction) end(c *ordered.Collection, count int) ordered.Span {
	return window(whole(&c.Rows), d, 0, count)
}

// endScore returns the score of the row at that end, or 0 if there is none.
func (d direction) endScore(c *ordered.Collection) float64 {
	if c.Len() == 0 {
		return 0
	}
	return scoreOf(c.At(d.end(c, 1).From).Key)
}

func aheadName(l *lookahead, rows *ordered.Rows, args [][]byte) { l.Name(rows, args[2], false) }

func aheadPlace(name int) func(*lookahead, *ordered.Rows, [][]byte) {
	return func(l *lookahead, rows *ordered.Rows, args [][]byte) { l.Name(rows, args[name], true) }
}

func countRows(t keyspace.Type) Handler {
	return func(s *Session, args [][]byte) error {
		c, err := s.read(args[1], t)
		if err == nil {
			s.Out.Int(c.Len())
		}
		return err
	}
}

func allRows(t keyspace.Type, l layout) Handler {
	return func(s *Session, args [][]byte) error {
		c, err := s.read(args[1], t)
		if err == nil {
			s.replyRange(c, whole(&c.Rows), ascending, l)
		}
		return err
	}
}

// lookUp makes a command that replies about each name that it is given. Only a command for many puts them in an array.
func lookUp(t keyspace.Type, many bool, reply func(s *Session, row *ordered.Row, found bool)) Handler {
	return func(s *Session, args [][]byte) error {
		c, err := s.read(args[1], t)
		if err != nil {
			return err
		}
		names, row := args[2:], &s.cursor.Row
		if many {
			s.Out.Array(len(names))
		}
		for i, name := range names {
			if many {
				s.ahead.names(&c.Rows, names, i, false)
			}
			reply(s, row, c.Get(name, row))
		}
		return nil
	}
}

func replyFound(s *Session, _ *ordered.Row, found bool) { s.Out.Flag(found) }

func removeNames(t keyspace.Type, event string) Handler {
	return func(s *Session, args [][]byte) error {
		c, err := s.edit(args[1], t)
		if err != nil {
			return err
		}
		n := 0
		for i, name := range args[2:] {
			if s.ahead.names(&c.Rows, args[2:], i, true); c.Delete(name) {
				n++
			}
		}
		if n > 0 {
			s.save(t, c, event)
		}
		s.Out.Int(n)
		return nil
	}
}

// removeSpans removes rows, the later span first, from the collection that edit has just returned.
func (s *Session) removeSpans(c *ordered.Collection, event string, later, earlier ordered.Span) {
	switch e, n := &s.recent, later.Len()+earlier.Len(); {
	case n == 0:
	case n == c.Len():
		s.announce(e, typeEvents[e.Type], event)
		s.remove(e)
	case s.heavy(n):
		s.rework(e.Deadline, n, event, func() {
			c.DeleteRange(later, s.breathe)
			c.DeleteRange(earlier, s.breathe)
		})
	default:
		c.DeleteRange(later, func() {})
		c.DeleteRange(earlier, func() {})
		s.save(e.Type, c, event)
	}
}

// popRows replies with up to count rows from one end of the collection that edit has just returned, and removes them.
func (s *Session) popRows(c *ordered.Collection, d direction, count int, l layout, event string) {
	span := d.end(c, count)
	if s.replyRange(c, span, d, l); !s.overflowing() {
		s.removeSpans(c, event, span, ordered.Span{})
	}
}

// popRow is popRows for one row, in no array.
func (s *Session) popRow(c *ordered.Collection, d direction, l layout, event string) {
	span := d.end(c, 1)
	s.cursor.Start(&c.Rows, span, false)
	s.cursor.Next()
	if s.writeRow(&s.cursor.Row, l) {
		s.removeSpans(c, event, span, ordered.Span{})
	}
}

// A negative count repeats rows, so no size of the collection bounds the reply.
const maxRepeats = resp.MaxArguments

// randomRows makes a command that picks rows. The option, if it has one, asks for that layout.
func randomRows(t keyspace.Type, option string, full layout) Handler {
	return func(s *Session, args [][]byte) (err error) {
		count, l := 1, withName
		if option == "" && len(args) > 3 {
			return ErrSyntax
		} else if len(args) > 2 {
			if count, err = parseBetween(args[2], -math.MaxInt64, math.MaxInt64); err != nil {
				return err
			}
		}
		if len(args) > 4 || len(args) == 4 && !Is(args[3], option) {
			return ErrSyntax
		} else if len(args) == 4 {
			if l = s.pairs(full); max(count, -count) > math.MaxInt64/2 {
				return Error("ERR value is out of range")
			}
		}
		c, err := s.read(args[1], t)
		switch {
		case err != nil:
			return err
		case len(args) == 2 && c.Len() == 0:
			s.Out.Null()
		case len(args) == 2:
			s.Out.Bulk(c.At(rand.IntN(c.Len())).Name)
		case count >= c.Len() || c.Len() == 0:
			s.replyRange(c, whole(&c.Rows), t == keyspace.ZSet, l)
		case count < -maxRepeats:
			return Error("ERR value is out of range: at most 16,777,216 members may be picked with repeats")
		default:
			s.replyRandom(c.View(), max(count, -count), count > 0, l)
		}
		return nil
	}
}

func (s *Session) replyRandom(view *ordered.View, n int, distinct bool, l layout) {
	s.do(cost(&view.Rows, n), func() {
		defer view.Close()
		s.startRows(n, l)
		for rank := range pick(view.Len(), n, distinct) {
			if row := view.At(rank); !s.writeRow(&row, l) {
				return
			}
		}
	})
}

// pick yields n random numbers below limit.
func pick(limit, n int, distinct bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		swapped := map[int]int{} // a shuffle that keeps only the places that it has disturbed
		at := func(i int) int { return i + swapped[i] }
		for range n {
			i := rand.IntN(limit)
			if !yield(at(i)) {
				return
			}
			if distinct {
				limit--
				swapped[i] = at(limit) - i
			}
		}
	}
}
