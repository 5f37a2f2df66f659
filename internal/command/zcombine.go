package command

import (
	"bytes"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

var zcombineCommands = []Command{
	{Name: "zunion", Arity: -3, Keys: Keys{Count: 1}, Run: union.reply},
	{Name: "zinter", Arity: -3, Keys: Keys{Count: 1}, Run: intersection.reply},
	{Name: "zdiff", Arity: -3, Keys: Keys{Count: 1}, Run: difference.reply},
	{Name: "zunionstore", Arity: -4, Flags: Writes, Keys: Keys{1, 1, 2}, Run: union.store},
	{Name: "zinterstore", Arity: -4, Flags: Writes, Keys: Keys{1, 1, 2}, Run: intersection.store},
	{Name: "zdiffstore", Arity: -4, Flags: Writes, Keys: Keys{1, 1, 2}, Run: difference.store},
	{Name: "zintercard", Arity: -3, Keys: Keys{Count: 1}, Run: zintercard},
}

type operation int

const (
	union operation = iota
	intersection
	difference
)

// What a command wants of a combination decides which options it has.
type outcome int

const (
	listed outcome = iota
	stored
	counted
)

// A combination is an operation on views of sorted sets. It must be closed.
type combination struct {
	operation
	sources    []source
	aggregate  func(a, b float64) float64
	withScores bool
	limit      int
}

type source struct {
	*ordered.View
	weight float64
}

// parseCombination reads the arguments from the number of keys on, which args[at] is.
func (s *Session) parseCombination(op operation, want outcome, args [][]byte, at int) (*combination, error) {
	n, err := parseInt(args[at])
	switch {
	case err != nil:
		return nil, err
	case n < 1:
		return nil, errorf("at least 1 input key is needed for '%s' command", bytes.ToLower(args[0]))
	case n >= len(args)-at:
		return nil, ErrSyntax
	}
	c := &combination{operation: op, sources: make([]source, 0, n), aggregate: sum}
	for _, key := range args[at+1:][:n] {
		z, err := s.read(key, keyspace.ZSet)
		if err != nil {
			c.close()
			return nil, err
		}
		c.sources = append(c.sources, source{z.View(), 1})
	}
	if err := c.parseOptions(want, args[at+1+n:]); err != nil {
		c.close()
		return nil, err
	}
	// Redis adds scores in this order, and a sum of doubles depends on it.
	if op != difference {
		slices.SortStableFunc(c.sources, func(a, b source) int { return a.Len() - b.Len() })
	}
	if op == union && !s.replay && !ordered.New(scoreBytes).HasRoom(c.reserve()) {
		c.close()
		return nil, errFull
	}
	return c, nil
}

func (c *combination) parseOptions(want outcome, args [][]byte) (err error) {
	weighs := c.operation != difference && want != counted
	for len(args) > 0 {
		switch option := args[0]; {
		case weighs && Is(option, "weights") && len(args) > len(c.sources):
			for i := range c.sources {
				var ok bool
				if c.sources[i].weight, ok = number.ParseFloat(args[1+i]); !ok {
					return Error("ERR weight value is not a float")
				}
			}
			args = args[1+len(c.sources):]
		case weighs && Is(option, "aggregate") && len(args) > 1:
			if c.aggregate = aggregates[string(bytes.ToLower(args[1]))]; c.aggregate == nil {
				return ErrSyntax
			}
			args = args[2:]
		case want == listed && Is(option, "withscores"):
			c.withScores, args = true, args[1:]
		case want == counted && Is(option, "limit") && len(args) > 1:
			if c.limit, err = parseAtLeast(args[1], 0, "ERR LIMIT can't be negative"); err != nil {
				return err
			}
			args = args[2:]
		default:
			return ErrSyntax
		}
	}
	return nil
}

// b may be NaN, which MIN and MAX then pass over.
var aggregates = map[string]func(a, b float64) float64{
	"sum": sum,
	"min": func(a, b float64) float64 {
		if b < a {
			return b
		}
		return a
	},
	"max": func(a, b float64) float64 {
		if b > a {
			return b
		}
		return a
	},
}

func sum(a, b float64) float64 { return orZero(a + b) }

func orZero(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// The conversion keeps the product from being fused with a sum, which would round differently on some processors.
func (src source) score(row ordered.Row) float64 { return float64(src.weight * scoreOf(row.Key)) }

func (c *combination) close() {
	for _, src := range c.sources {
		src.Close()
	}
}

// reserve returns the room that the sources take, which a union may need.
func (c *combination) reserve() (bytes int) {
	for _, src := range c.sources {
		bytes += src.Room()
	}
	return bytes
}

func (c *combination) total() (rows int) {
	for _, src := range c.sources {
		rows += src.Len()
	}
	return rows
}

// work returns about how many rows computing it visits.
func (c *combination) work() int {
	if c.operation == union {
		return c.total()
	}
	return min(c.sources[0].Len()*len(c.sources), c.total())
}

// compute returns the result, and closes the combination.
func (c *combination) compute(pace func()) *ordered.Collection {
	defer c.close()
	b := ordered.NewBuilder(scoreBytes)
	add := func(name []byte, score float64) bool {
		key := scoreKey(score)
		if old, found := b.Add(ordered.Row{Key: key[:], Name: name}); found {
			key = scoreKey(c.aggregate(scoreOf(old), score))
			copy(old, key[:])
		}
		return true
	}
	switch c.operation {
	case union:
		for _, src := range c.sources {
			for row := range src.All() {
				add(row.Name, orZero(src.score(row)))
				pace()
			}
		}
	case intersection:
		c.intersect(pace, add)
	case difference:
		c.subtract(pace, add)
	}
	return b.Finish(pace)
}

func (c *combination) intersect(pace func(), yield func(name []byte, score float64) bool) {
rows:
	for row := range c.sources[0].All() {
		pace()
		score := orZero(c.sources[0].score(row))
		for _, src := range c.sources[1:] {
			var other ordered.Row
			if !src.Get(row.Name, &other) {
				continue rows
			}
			score = c.aggregate(score, src.score(other))
		}
		if !yield(row.Name, score) {
			return
		}
	}
}

// subtract asks only the sources larger than the first about each row. The rest
// it merges beforehand, so that many small ones cost no more than their rows.
func (c *combination) subtract(pace func(), yield func(name []byte, score float64) bool) {
	first, merged := c.sources[0], ordered.NewBuilder(0)
	var others []*ordered.Rows
	for _, src := range c.sources[1:] {
		if src.Len()*2 >= first.Len() {
			others = append(others, &src.Rows)
			continue
		}
		for row := range src.All() {
			merged.Add(ordered.Row{Name: row.Name})
			pace()
		}
	}
	small := merged.Finish(pace)
	defer small.Free()
	others = append(others, &small.Rows)
	for row := range first.All() {
		if pace(); !slices.ContainsFunc(others, func(r *ordered.Rows) bool { return r.Get(row.Name, new(ordered.Row)) }) {
			yield(row.Name, scoreOf(row.Key))
		}
	}
}

func (op operation) reply(s *Session, args [][]byte) error {
	c, err := s.parseCombination(op, listed, args, 1)
	if err != nil {
		return err
	}
	layout := namesOnly
	if c.withScores {
		layout = s.scoredLayout()
	}
	s.do(c.work(), func() {
		z := c.compute(s.breathe)
		defer z.Free()
		s.writeRange(&z.Rows, ordered.Span{To: z.Len()}, ascending, layout)
	})
	return nil
}

func (op operation) store(s *Session, args [][]byte) error {
	c, err := s.parseCombination(op, stored, args, 2)
	if err != nil {
		return err
	}
	s.produce(s.db, args[1], product{keyspace.ZSet, 0, c.work(), op == union, func() *ordered.Collection {
		z := c.compute(s.breathe)
		s.Out.Int(z.Len())
		return z
	}})
	return nil
}

func zintercard(s *Session, args [][]byte) error {
	c, err := s.parseCombination(intersection, counted, args, 1)
	if err != nil {
		return err
	}
	s.do(c.work(), func() {
		defer c.close()
		n := 0
		c.intersect(s.breathe, func([]byte, float64) bool {
			n++
			return n != c.limit
		})
		s.Out.Int(n)
	})
	return nil
}
