package command

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/resp"
)

var zsetCommands = []Command{
	{Name: "zadd", Arity: -4, Flags: Writes, Keys: oneKey, Run: zadd, Ahead: aheadAdd},
	{Name: "zincrby", Arity: 4, Flags: Writes, Keys: oneKey, Run: zincrby, Ahead: aheadPlace(3)},
	{Name: "zrem", Arity: -3, Flags: deletes, Keys: oneKey, Run: zrem, Ahead: aheadPlace(2)},
	{Name: "zcard", Arity: 2, Keys: oneKey, Run: zcard},
	{Name: "zscore", Arity: 3, Keys: oneKey, Run: zscore, Ahead: aheadScore},
	{Name: "zmscore", Arity: -3, Keys: oneKey, Run: zmscore},
	{Name: "zrank", Arity: -3, Keys: oneKey, Run: ascending.rank, Ahead: aheadPlace(2)},
	{Name: "zrevrank", Arity: -3, Keys: oneKey, Run: descending.rank, Ahead: aheadPlace(2)},
	{Name: "zrandmember", Arity: -2, Keys: oneKey, Run: zrandmember},
	{Name: "zscan", Arity: -3, Keys: oneKey, Run: zscan},
}

// A direction is the end of a sorted set that ranks count from.
type direction bool

const (
	ascending  direction = false
	descending direction = true
)

func aheadScore(l *lookahead, rows *ordered.Rows, args [][]byte) { l.Name(rows, args[2], false) }

func aheadPlace(member int) func(*lookahead, *ordered.Rows, [][]byte) {
	return func(l *lookahead, rows *ordered.Rows, args [][]byte) { l.Name(rows, args[member], true) }
}

func aheadAdd(l *lookahead, rows *ordered.Rows, args [][]byte) {
	pair := args[len(args)-2:]
	if score, err := parseScore(pair[0]); err == nil {
		l.pair(rows, score, pair[1])
	}
}

func (l *lookahead) pair(rows *ordered.Rows, score float64, name []byte) {
	l.Name(rows, name, true)
	l.score(rows, scoreWord(score), name)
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
	for len(pairs) > 0 && o.parse(pairs[0]) {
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
	scores, size := make([]float64, 0, 16), 0
	for i := 0; i < len(pairs); i += 2 {
		score, err := parseScore(pairs[i])
		if err != nil {
			return err
		}
		scores, size = append(scores, score), size+ordered.RowOverhead+scoreBytes+len(pairs[i+1])
	}
	z, err := s.edit(args[1], keyspace.ZSet)
	if err != nil {
		return err
	} else if !s.replay && !z.HasRoom(size) {
		return errFull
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
		found := z.Get(pairs[2*i+1], &row)
		old := scoreOf(row.Key)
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
		z.Put(key[:], pairs[2*i+1])
	}
	if added+updated > 0 {
		s.save(keyspace.ZSet, z)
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

func zrem(s *Session, args [][]byte) error {
	z, err := s.edit(args[1], keyspace.ZSet)
	if err != nil {
		return err
	}
	n := 0
	for i, name := range args[2:] {
		if s.ahead.names(&z.Rows, args[2:], i, true); z.Delete(name) {
			n++
		}
	}
	if n > 0 {
		s.save(keyspace.ZSet, z)
	}
	s.Out.Int(n)
	return nil
}

func zcard(s *Session, args [][]byte) error {
	z, err := s.read(args[1], keyspace.ZSet)
	if err == nil {
		s.Out.Int(z.Len())
	}
	return err
}

func (s *Session) writeScore(z *ordered.Collection, name []byte) {
	if row := new(ordered.Row); z.Get(name, row) {
		s.Out.Float(scoreOf(row.Key))
	} else {
		s.Out.Null()
	}
}

func zscore(s *Session, args [][]byte) error {
	z, err := s.read(args[1], keyspace.ZSet)
	if err == nil {
		s.writeScore(z, args[2])
	}
	return err
}

func zmscore(s *Session, args [][]byte) error {
	z, err := s.read(args[1], keyspace.ZSet)
	if err != nil {
		return err
	}
	s.Out.Array(len(args) - 2)
	for i, name := range args[2:] {
		s.ahead.names(&z.Rows, args[2:], i, false)
		s.writeScore(z, name)
	}
	return nil
}

func (d direction) rank(s *Session, args [][]byte) error {
	withScore := len(args) == 4
	if len(args) > 4 {
		return errArity(string(bytes.ToLower(args[0])))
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

// A negative count repeats members, so no size of the set bounds the reply.
const maxRepeats = resp.MaxArguments

func zrandmember(s *Session, args [][]byte) (err error) {
	count, layout := 1, namesOnly
	if len(args) > 2 {
		if count, err = parseBetween(args[2], -math.MaxInt64, math.MaxInt64); err != nil {
			return err
		}
	}
	if len(args) > 4 || len(args) == 4 && !Is(args[3], "withscores") {
		return ErrSyntax
	} else if len(args) == 4 {
		if layout = s.scoredLayout(); max(count, -count) > math.MaxInt64/2 {
			return Error("ERR value is out of range")
		}
	}
	z, err := s.read(args[1], keyspace.ZSet)
	switch {
	case err != nil:
		return err
	case len(args) == 2 && z.Len() == 0:
		s.Out.Null()
	case len(args) == 2:
		s.Out.Bulk(z.At(rand.IntN(z.Len())).Name)
	case count >= z.Len() || z.Len() == 0:
		s.replyRange(z, ordered.Span{To: z.Len()}, descending, layout)
	case count < -maxRepeats:
		return Error("ERR value is out of range: at most 16,777,216 members may be picked with repeats")
	default:
		view, n := z.View(), max(count, -count)
		s.do(n, func() {
			defer view.Close()
			s.startRows(n, layout)
			for rank := range pick(view.Len(), n, count > 0) {
				if row := view.At(rank); !s.writeRow(&row, layout) {
					return
				}
			}
		})
	}
	return nil
}

// pick yields n random numbers below limit.
func pick(limit, n int, distinct bool) func(yield func(int) bool) {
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

func zscan(s *Session, args [][]byte) error {
	cursor, err := parseCursor(args[2])
	if err != nil {
		return err
	}
	z, err := s.read(args[1], keyspace.ZSet)
	if err != nil {
		return err
	}
	o, err := parseScanOptions(args[3:], false)
	if err != nil && z.Len() > 0 {
		return err
	}
	var rows []ordered.Row
	cursor = z.Scan(cursor, o.count, func(row ordered.Row) {
		if glob.Match(o.pattern, row.Name) {
			rows = append(rows, row)
		}
	})
	s.startScanReply(cursor, 2*len(rows))
	_, small := z.Packed()
	for _, row := range rows {
		s.Out.Bulk(row.Name)
		if score := scoreOf(row.Key); small || math.IsInf(score, 0) {
			s.Out.FloatBulk(score)
		} else {
			s.Out.String(strconv.FormatFloat(score, 'g', 17, 64)) // as Redis does, here alone
		}
	}
	return nil
}
