package command

import (
	"math"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

var zsetCommands = []Command{
	{Name: "zadd", Arity: -4, Flags: Writes, Keys: oneKey, Run: zadd, Ahead: aheadAdd},
	{Name: "zincrby", Arity: 4, Flags: Writes, Keys: oneKey, Run: zincrby, Ahead: aheadPlace(3)},
	{Name: "zrem", Arity: -3, Flags: deletes, Keys: oneKey, Run: removeNames(keyspace.ZSet, "zrem"), Ahead: aheadPlace(2)},
	{Name: "zcard", Arity: 2, Keys: oneKey, Run: countRows(keyspace.ZSet)},
	{Name: "zscore", Arity: 3, Keys: oneKey, Run: lookUp(keyspace.ZSet, false, replyScore), Ahead: aheadName},
	{Name: "zmscore", Arity: -3, Keys: oneKey, Run: lookUp(keyspace.ZSet, true, replyScore)},
	{Name: "zrank", Arity: -3, Keys: oneKey, Run: ascending.rank, Ahead: aheadPlace(2)},
	{Name: "zrevrank", Arity: -3, Keys: oneKey, Run: descending.rank, Ahead: aheadPlace(2)},
	{Name: "zrandmember", Arity: -2, Keys: oneKey, Run: randomRows(keyspace.ZSet, "withscores", scored)},
	{Name: "zscan", Arity: -3, Keys: oneKey, Run: scanRows(keyspace.ZSet)},
}

func aheadAdd(l *lookahead, rows *ordered.Rows, args [][]byte) {
	pair := args[len(args)-2:]
	if score, err := parseScore(pair[0]); err == nil {
		l.pair(rows, score, pair[1])
	}
}

func (l *lookahead) pair(rows *ordered.Rows, score float64, name []byte) {
	l.Name(rows, name, true)
	l.score(rows, number.Word(score), name)
}

type addOptions struct{ nx, xx, gt, lt, ch, incr bool }

func (o *addOptions) parse(arg []byte) bool {
	switch {
	case Is(arg, "nx"):
		o.nx = true
	case Is(arg, "xx"):
		o.xx = true
	case Is(arg, "gt"):
		o.gt = true
	case Is(arg, "lt"):
		o.lt = true
	case Is(arg, "ch"):
		o.ch = true
	case Is(arg, "incr"):
		o.incr = true
	default:
		return false
	}
	return true
}

func zadd(s *Session, args [][]byte) error { return s.add(addOptions{}, args) }

func zincrby(s *Session, args [][]byte) error { return s.add(addOptions{incr: true}, args) }

func (s *Session) add(o addOptions, args [][]byte) error {
	pairs := args[2:]
	for len(pairs) > 0 && len(pairs[0]) <= len("incr") && o.parse(pairs[0]) {
		pairs = pairs[1:]
	}
	switch {
	case len(pairs) == 0 || len(pairs)%2 != 0:
		return ErrSyntax
	case o.nx && o.xx:
		return Error("ERR XX and NX options at the same time are not compatible")
	case o.nx && (o.gt || o.lt) || o.gt && o.lt:
		return Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.incr && len(pairs) > 2:
		return Error("ERR INCR option supports a single increment-element pair")
	}
	scores := make([]float64, 0, 16)
	for i := 0; i < len(pairs); i += 2 {
		score, err := parseScore(pairs[i])
		if err != nil {
			return err
		}
		scores = append(scores, score)
	}
	z, err := s.editToAdd(args[1], keyspace.ZSet, pairs)
	if err != nil {
		return err
	}
	added, updated, taken := 0, 0, 0
	for i := range scores {
		if i%aheadBatch == 0 && len(scores) > 1 && z.Cold() {
			for j := i; j < min(i+aheadBatch, len(scores)); j++ {
				s.ahead.pair(&z.Rows, scores[j], pairs[2*j+1])
			}
			s.ahead.fetch()
		}
		var row ordered.Row
		at := z.Find(pairs[2*i+1], &row)
		found, old := at != 0, scoreOf(row.Key)
		if found && o.nx || !found && o.xx {
			continue
		}
		if found && o.incr {
			if scores[i] += old; math.IsNaN(scores[i]) {
				return Error("ERR resulting score is not a number (NaN)")
			}
		}
		if found && (o.gt && scores[i] <= old || o.lt && scores[i] >= old) {
			continue
		}
		if taken++; !found {
			added++
		} else if scores[i] != old {
			updated++
		} else {
			continue
		}
		key := scoreKey(scores[i])
		z.Rekey(at, key[:], pairs[2*i+1])
		s.form = formWith(keyspace.ZSet, s.form, max(z.Len(), len(scores)), pairs[2*i+1], nil)
	}
	if added+updated > 0 && o.incr {
		s.save(keyspace.ZSet, z, "zincr")
	} else if added+updated > 0 {
		s.save(keyspace.ZSet, z, "zadd")
	}
	switch {
	case o.incr && taken == 0:
		s.Out.Null()
	case o.incr:
		s.Out.Float(scores[0])
	case o.ch:
		s.Out.Int(added + updated)
	default:
		s.Out.Int(added)
	}
	return nil
}

func replyScore(s *Session, row *ordered.Row, found bool) {
	if found {
		s.Out.Float(scoreOf(row.Key))
	} else {
		s.Out.Null()
	}
}

func (d direction) rank(s *Session, args [][]byte) error {
	withScore := len(args) == 4
	if len(args) > 4 {
		return errArityOf(args)
	} else if withScore && !Is(args[3], "withscore") {
		return ErrSyntax
	}
	z, err := s.read(args[1], keyspace.ZSet)
	if err != nil {
		return err
	}
	rank, key, found := z.Rank(args[2])
	if d == descending {
		rank = z.Len() - 1 - rank
	}
	switch {
	case !found && withScore:
		s.Out.NullArray()
	case !found:
		s.Out.Null()
	case withScore:
		s.Out.Array(2)
		s.Out.Int(rank)
		s.Out.Float(scoreOf(key))
	default:
		s.Out.Int(rank)
	}
	return nil
}
