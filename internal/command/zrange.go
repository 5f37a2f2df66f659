package command

import (
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var zrangeCommands = []Command{
	rangeCommand("zrange", unmeasured, ascending),
	rangeCommand("zrevrange", byRank, descending),
	rangeCommand("zrangebyscore", byScore, ascending),
	rangeCommand("zrevrangebyscore", byScore, descending),
	rangeCommand("zrangebylex", byName, ascending),
	rangeCommand("zrevrangebylex", byName, descending),
	{Name: "zrangestore", Arity: -5, Flags: Writes, Keys: twoKeys, Run: zrangestore},
	{Name: "zcount", Arity: 4, Keys: oneKey, Run: byScore.count, Ahead: aheadCount},
	{Name: "zlexcount", Arity: 4, Keys: oneKey, Run: byName.count},
	{Name: "zremrangebyrank", Arity: 4, Flags: deletes, Keys: oneKey, Run: byRank.remove},
	{Name: "zremrangebyscore", Arity: 4, Flags: deletes, Keys: oneKey, Run: byScore.remove},
	{Name: "zremrangebylex", Arity: 4, Flags: deletes, Keys: oneKey, Run: byName.remove},
}

// A query is the arguments of any command of the ZRANGE family.
type query struct {
	interval
	direction
	withScores    bool
	offset, count int
}

// parse reads the two ends and the options. Only ZRANGE and ZRANGESTORE, which
// come unmeasured, take options for the measure and the direction.
func (q *query) parse(m measure, d direction, args [][]byte, stores bool) (err error) {
	free := m == unmeasured
	q.count = -1
	for i := 2; i < len(args); i++ {
		switch arg := args[i]; {
		case !stores && Is(arg, "withscores"):
			q.withScores = true
		case Is(arg, "limit") && i+2 < len(args):
			if q.offset, err = parseInt(args[i+1]); err == nil {
				q.count, err = parseInt(args[i+2])
			}
			if i += 2; err != nil {
				return err
			}
		case free && d == ascending && Is(arg, "rev"):
			d = descending
		case m == unmeasured && Is(arg, "byscore"):
			m = byScore
		case m == unmeasured && Is(arg, "bylex"):
			m = byName
		default:
			return ErrSyntax
		}
	}
	low, high := args[0], args[1]
	switch q.direction, m = d, max(m, byRank); {
	case m == byRank && q.count != -1:
		return Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case m == byName && q.withScores:
		return Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	case m != byRank && d == descending:
		low, high = high, low
	}
	return q.interval.parse(m, low, high)
}

func (q *query) span(rows *ordered.Rows) ordered.Span {
	span := q.interval.span(rows, q.direction)
	if q.measure == byRank {
		return span
	}
	return window(span, q.direction, q.offset, q.count)
}

func rangeCommand(name string, m measure, d direction) Command {
	run := func(s *Session, args [][]byte) error {
		var q query
		if err := q.parse(m, d, args[2:], false); err != nil {
			return err
		}
		z, err := s.read(args[1], keyspace.ZSet)
		if err != nil {
			return err
		}
		l := withName
		if q.withScores {
			l = s.pairs(scored)
		}
		s.replyRange(z, q.span(&z.Rows), q.direction, l)
		return nil
	}
	ahead := func(l *lookahead, rows *ordered.Rows, args [][]byte) {
		var q query
		// The rows at either end are read so often that they are in the cache.
		if string(args[2]) == "0" || q.parse(m, d, args[2:], false) != nil {
			return
		}
		switch q.measure {
		case byRank:
			l.Range(rows, q.span(rows))
		case byScore:
			l.scores(rows, &q.interval)
		}
	}
	return Command{Name: name, Arity: -4, Keys: oneKey, Run: run, Ahead: ahead}
}

func aheadCount(l *lookahead, rows *ordered.Rows, args [][]byte) {
	var v interval
	if v.parse(byScore, args[2], args[3]) == nil {
		l.scores(rows, &v)
	}
}

func (l *lookahead) scores(rows *ordered.Rows, v *interval) {
	l.score(rows, v.scores[0], nil)
	l.score(rows, v.scores[1], nil)
}

func zrangestore(s *Session, args [][]byte) error {
	var q query
	if err := q.parse(unmeasured, ascending, args[3:], true); err != nil {
		return err
	}
	s.consult(args[2])
	z, err := s.read(args[2], keyspace.ZSet)
	if err != nil {
		return err
	}
	view, span := z.View(), q.span(&z.Rows)
	s.produce(s.db, args[1], product{keyspace.Value{Type: keyspace.ZSet}, cost(&view.Rows, span.Len()), true, "zrangestore", func() *ordered.Collection {
		defer view.Close()
		return view.Copy(s.breathe, span)
	}})
	s.Out.Int(span.Len())
	return nil
}

func (m measure) count(s *Session, args [][]byte) error {
	var v interval
	if err := v.parse(m, args[2], args[3]); err != nil {
		return err
	}
	z, err := s.read(args[1], keyspace.ZSet)
	if err == nil {
		s.Out.Int(v.span(&z.Rows, ascending).Len())
	}
	return err
}

var removalEvents = [...]string{byRank: "zremrangebyrank", byScore: "zremrangebyscore", byName: "zremrangebylex"}

func (m measure) remove(s *Session, args [][]byte) error {
	var v interval
	if err := v.parse(m, args[2], args[3]); err != nil {
		return err
	}
	z, err := s.edit(args[1], keyspace.ZSet)
	if err != nil {
		return err
	}
	span := v.span(&z.Rows, ascending)
	s.removeSpans(z, removalEvents[m], span, ordered.Span{})
	s.Out.Int(span.Len())
	return nil
}
