package command

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// An element is a row's name. Its score is its place: one past an end, or halfway between two others.

var listCommands = []Command{
	{Name: "lpush", Arity: -3, Flags: Writes, Keys: oneKey, Run: ascending.push},
	{Name: "rpush", Arity: -3, Flags: Writes, Keys: oneKey, Run: descending.push},
	{Name: "lpushx", Arity: -3, Flags: Writes, Keys: oneKey, Run: ascending.pushIfExists},
	{Name: "rpushx", Arity: -3, Flags: Writes, Keys: oneKey, Run: descending.pushIfExists},
	{Name: "llen", Arity: 2, Keys: oneKey, Run: countRows(keyspace.List)},
	{Name: "lrange", Arity: 4, Keys: oneKey, Run: lrange, Ahead: aheadListRange},
	{Name: "lindex", Arity: 3, Keys: oneKey, Run: lindex},
	{Name: "lpos", Arity: -3, Keys: oneKey, Run: lpos},
	{Name: "lset", Arity: 4, Flags: Writes, Keys: oneKey, Run: lset},
	{Name: "linsert", Arity: 5, Flags: Writes | Slow, Keys: oneKey, Run: linsert},
	{Name: "lrem", Arity: 4, Flags: deletes | Slow, Keys: oneKey, Run: lrem},
	{Name: "ltrim", Arity: 4, Flags: deletes, Keys: oneKey, Run: ltrim},
	{Name: "lmove", Arity: 5, Flags: Writes, Keys: twoKeys, Run: moveElement(true, false)},
	{Name: "blmove", Arity: 6, Flags: Writes, Keys: twoKeys, Run: moveElement(true, true)},
	{Name: "rpoplpush", Arity: 3, Flags: Writes, Keys: twoKeys, Run: moveElement(false, false)},
	{Name: "brpoplpush", Arity: 4, Flags: Writes, Keys: twoKeys, Run: moveElement(false, true)},
}

func (d direction) pushAll(s *Session, key []byte, elements [][]byte) (length int, err error) {
	c, err := s.editToAdd(key, keyspace.List, elements)
	if err != nil {
		return 0, err
	}
	place, step, event := d.endScore(c), 1.0, "rpush"
	if d == ascending {
		step, event = -1, "lpush"
	}
	for _, element := range elements {
		place += step
		put(c, place, element)
	}
	length = c.Len()
	s.save(keyspace.List, c, event)
	return length, nil
}

func (d direction) push(s *Session, args [][]byte) error {
	length, err := d.pushAll(s, args[1], args[2:])
	if err == nil {
		s.Out.Int(length)
	}
	return err
}

func (d direction) pushIfExists(s *Session, args [][]byte) error {
	if s.find(args[1]).exists() {
		return d.push(s, args)
	}
	s.Out.Int(0)
	return nil
}

func lrange(s *Session, args [][]byte) error {
	var v interval
	if err := v.parse(byRank, args[2], args[3]); err != nil {
		return err
	}
	c, err := s.read(args[1], keyspace.List)
	if err == nil {
		s.replyRange(c, v.span(&c.Rows, ascending), ascending, withName)
	}
	return err
}

func aheadListRange(l *lookahead, rows *ordered.Rows, args [][]byte) {
	if v := new(interval); v.parse(byRank, args[2], args[3]) == nil {
		l.Range(rows, v.span(rows, ascending))
	}
}

func parseIndex(c *ordered.Collection, arg []byte) (rank int, ok bool, err error) {
	if rank, err = parseInt(arg); rank < 0 {
		rank += c.Len()
	}
	return rank, rank >= 0 && rank < c.Len(), err
}

func lindex(s *Session, args [][]byte) error {
	c, err := s.read(args[1], keyspace.List)
	if err != nil {
		return err
	}
	switch rank, ok, err := parseIndex(c, args[2]); {
	case err != nil && c.Len() > 0:
		return err
	case ok:
		s.Out.Bulk(c.At(rank).Name)
	default:
		s.Out.Null()
	}
	return nil
}

func lset(s *Session, args [][]byte) error {
	c, err := s.editToAdd(args[1], keyspace.List, args[3:])
	if err != nil {
		return err
	} else if c.Len() == 0 {
		return errNoKey
	}
	rank, ok, err := parseIndex(c, args[2])
	if err != nil {
		return err
	} else if !ok {
		return Error("ERR index out of range")
	}
	place := scoreOf(c.At(rank).Key)
	c.DeleteRange(ordered.Span{From: rank, To: rank + 1}, func() {})
	put(c, place, args[3])
	s.save(keyspace.List, c, "lset")
	s.Out.OK()
	return nil
}

// matches returns the ranks of up to count elements, looking at one span from one end.
func (s *Session) matches(rows *ordered.Rows, span ordered.Span, d direction, element []byte, count int) (ranks []int) {
	rank, step := span.From, 1
	if d == descending {
		rank, step = span.To-1, -1
	}
	c := &s.cursor
	for c.Start(rows, span, bool(d)); len(ranks) < count && c.Next(); rank += step {
		if s.breathe(); bytes.Equal(c.Name, element) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// orAll reads a count in which zero means no limit.
func orAll(count int) int {
	if count == 0 {
		return math.MaxInt
	}
	return count
}

func lpos(s *Session, args [][]byte) (err error) {
	first, count, reach := 1, -1, 0
	for options := args[3:]; len(options) > 0 && err == nil; options = options[2:] {
		switch {
		case len(options) < 2:
			return ErrSyntax
		case Is(options[0], "rank"):
			if first, err = parseBetween(options[1], -math.MaxInt64, math.MaxInt64); err == nil && first == 0 {
				err = Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
					"or use negative to start from the end of the list")
			}
		case Is(options[0], "count"):
			count, err = parseAtLeast(options[1], 0, "ERR COUNT can't be negative")
		case Is(options[0], "maxlen"):
			reach, err = parseAtLeast(options[1], 0, "ERR MAXLEN can't be negative")
		default:
			return ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	c, err := s.read(args[1], keyspace.List)
	if err != nil {
		return err
	}
	d, skip := direction(first < 0), min(max(first, -first)-1, c.Len())
	view, span := c.View(), d.end(c, orAll(reach))
	s.do(span.Len(), func() {
		defer view.Close()
		ranks := s.matches(&view.Rows, span, d, args[2], skip+min(orAll(max(count, -count)), span.Len()))
		if ranks = ranks[min(skip, len(ranks)):]; count >= 0 {
			s.Out.Array(len(ranks))
		} else if len(ranks) == 0 {
			s.Out.Null()
		}
		for _, rank := range ranks {
			s.Out.Int(rank)
		}
	})
	return nil
}

func linsert(s *Session, args [][]byte) error {
	after := Is(args[2], "after")
	if !after && !Is(args[2], "before") {
		return ErrSyntax
	}
	c, err := s.editToAdd(args[1], keyspace.List, args[4:])
	if err != nil {
		return err
	}
	pivots := s.matches(&c.Rows, whole(&c.Rows), ascending, args[3], 1)
	if len(pivots) == 0 {
		s.Out.Int(-min(c.Len(), 1))
		return nil
	}
	if after {
		pivots[0]++
	}
	insertAt(c, pivots[0], args[4])
	s.Out.Int(c.Len())
	s.save(keyspace.List, c, "linsert")
	return nil
}

// insertAt gives an element that rank. Where doubles leave no room, it spreads
// out the elements around it, twice as many at each try.
func insertAt(c *ordered.Collection, rank int, element []byte) {
	for reach := 0; ; reach = 2*reach + 1 {
		span := ordered.Span{From: max(rank-reach, 0), To: min(rank+reach, c.Len())}
		gaps := float64(span.Len() + 2)
		low, high := ascending.endScore(c)-gaps, descending.endScore(c)+gaps
		if span.From > 0 {
			low = scoreOf(c.At(span.From - 1).Key)
		}
		if span.To < c.Len() {
			high = scoreOf(c.At(span.To).Key)
		}
		// A spread must leave room for many more, or it would soon be needed again.
		step, margin := (high-low)/gaps, 0x1p-50*float64(1+reach*reach)
		if step <= max(-low, high, 1)*margin && span.Len() < c.Len() {
			continue
		}
		var elements [][]byte
		for row := range c.Range(span, false) {
			elements = append(elements, bytes.Clone(row.Name))
		}
		c.DeleteRange(span, func() {})
		for i, e := range slices.Insert(elements, rank-span.From, element) {
			put(c, low+float64(step*float64(i+1)), e)
		}
		return
	}
}

func lrem(s *Session, args [][]byte) error {
	count, err := parseInt(args[2])
	if err != nil {
		return err
	}
	c, err := s.edit(args[1], keyspace.List)
	if err != nil {
		return err
	}
	ranks := s.matches(&c.Rows, whole(&c.Rows), count < 0, args[3], orAll(max(count, -count, 0)))
	slices.Sort(ranks)
	for _, rank := range slices.Backward(ranks) {
		c.DeleteRange(ordered.Span{From: rank, To: rank + 1}, func() {})
	}
	if len(ranks) > 0 {
		s.save(keyspace.List, c, "lrem")
	}
	s.Out.Int(len(ranks))
	return nil
}

func ltrim(s *Session, args [][]byte) error {
	var v interval
	if err := v.parse(byRank, args[2], args[3]); err != nil {
		return err
	}
	c, err := s.edit(args[1], keyspace.List)
	if err != nil {
		return err
	}
	if kept := v.span(&c.Rows, ascending); kept.Len() < c.Len() {
		s.removeSpans(c, "ltrim", ordered.Span{From: kept.To, To: c.Len()}, ordered.Span{To: kept.From})
	} else if c.Len() > 0 {
		s.changed(&s.recent, listEvent, "ltrim") // as in Redis, where it breaks a watch
	}
	s.Out.OK()
	return nil
}

func moveElement(takesEnds, blocks bool) Handler {
	return func(s *Session, args [][]byte) (err error) {
		from, to := descending, ascending
		if takesEnds {
			if from, err = listPop.parseEnd(args[3]); err == nil {
				to, err = listPop.parseEnd(args[4])
			}
		}
		var timeout time.Duration
		if blocks && err == nil {
			timeout, err = parseTimeout(s, args[len(args)-1])
		}
		if err != nil {
			return err
		}
		source, err := s.read(args[1], keyspace.List)
		switch {
		case err != nil:
			return err
		case source.Len() == 0 && blocks && !s.inPlace:
			return s.block(args, args[1:2], keyspace.List, timeout)
		case source.Len() == 0:
			s.Out.Null()
			return nil
		}
		// Pushing first lets a list of one turn on itself without being deleted. At
		// the same end, the pop then takes the new copy, which comes to the same.
		element := bytes.Clone(source.At(from.end(source, 1).From).Name)
		if _, err := to.pushAll(s, args[2], [][]byte{element}); err != nil {
			return err
		}
		source, _ = s.edit(args[1], keyspace.List)
		s.removeSpans(source, listPop.event(from), from.end(source, 1), ordered.Span{})
		s.Out.Bulk(element)
		return nil
	}
}
