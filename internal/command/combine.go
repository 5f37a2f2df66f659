package command

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

var zsetCombineCommands = []Command{
	{Name: "zunion", Arity: -3, Keys: Keys{Count: 1}, Run: union.ofSortedSets(listed)},
	{Name: "zinter", Arity: -3, Keys: Keys{Count: 1}, Run: intersection.ofSortedSets(listed)},
	{Name: "zdiff", Arity: -3, Keys: Keys{Count: 1}, Run: difference.ofSortedSets(listed)},
	{Name: "zunionstore", Arity: -4, Flags: Writes, Keys: storeAndCount, Run: union.ofSortedSets(stored)},
	{Name: "zinterstore", Arity: -4, Flags: Writes, Keys: storeAndCount, Run: intersection.ofSortedSets(stored)},
	{Name: "zdiffstore", Arity: -4, Flags: Writes, Keys: storeAndCount, Run: difference.ofSortedSets(stored)},
	{Name: "zintercard", Arity: -3, Keys: Keys{Count: 1}, Run: intersection.ofSortedSets(counted)},
}

var setCombineCommands = []Command{
	{Name: "sunion", Arity: -2, Keys: allArgs, Run: union.ofSets(listed)},
	{Name: "sinter", Arity: -2, Keys: allArgs, Run: intersection.ofSets(listed)},
	{Name: "sdiff", Arity: -2, Keys: allArgs, Run: difference.ofSets(listed)},
	{Name: "sunionstore", Arity: -3, Flags: Writes, Keys: allArgs, Run: union.ofSets(stored)},
	{Name: "sinterstore", Arity: -3, Flags: Writes, Keys: allArgs, Run: intersection.ofSets(stored)},
	{Name: "sdiffstore", Arity: -3, Flags: Writes, Keys: allArgs, Run: difference.ofSets(stored)},
	{Name: "sintercard", Arity: -3, Keys: Keys{Count: 1}, Run: sintercard},
}

// An outcome is what a command wants of a combination.
type outcome int

const (
	listed outcome = iota
	stored
	counted
)

// views returns a source for each key, which must be missing or of that type. A set may stand for a sorted set.
func (s *Session) views(keys [][]byte, t keyspace.Type) (sources, error) {
	all := make(sources, 0, len(keys))
	first := map[string]int{} // a key that is named again shares its view
	for i, key := range keys {
		if j, again := first[string(key)]; again {
			all = append(all, all[j])
			continue
		} else if len(keys) > maxQuickArgs {
			first[string(key)] = i
		}
		s.keysAhead(keys, i, 1)
		own := t
		if s.consult(key).Type == keyspace.Set && t == keyspace.ZSet {
			own = keyspace.Set
		}
		c, err := s.read(key, own)
		if err != nil {
			all.close()
			return nil, err
		}
		all = append(all, source{View: c.View(), key: key, weight: 1, unscored: own == keyspace.Set})
	}
	return all, nil
}

func (op operation) ofSortedSets(want outcome) Handler {
	return func(s *Session, args [][]byte) error {
		rest := args[1:]
		if want == stored {
			rest = args[2:]
		}
		n, err := parseInt(rest[0])
		switch {
		case err != nil:
			return err
		case n < 1:
			return errorf("at least 1 input key is needed for '%s' command", bytes.ToLower(args[0]))
		case n >= len(rest):
			return ErrSyntax
		}
		c := &combination{operation: op, Type: keyspace.ZSet, aggregate: sum, layout: withName}
		if c.sources, err = s.views(rest[1:1+n], keyspace.ZSet); err != nil {
			return err
		}
		if err := c.parseOptions(s, want, rest[1+n:]); err != nil {
			c.close()
			return err
		}
		return s.combine(c, want, args)
	}
}

func (c *combination) parseOptions(s *Session, want outcome, args [][]byte) (err error) {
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
			c.layout, args = s.pairs(scored), args[1:]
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

func (op operation) ofSets(want outcome) Handler {
	return func(s *Session, args [][]byte) (err error) {
		keys := args[1:]
		if want == stored {
			keys = args[2:]
		}
		c := &combination{operation: op, Type: keyspace.Set, aggregate: sum, layout: withName | asSet}
		if c.sources, err = s.views(keys, keyspace.Set); err != nil {
			return err
		}
		return s.combine(c, want, args)
	}
}

func sintercard(s *Session, args [][]byte) error {
	n, err := parseAtLeast(args[1], 1, "ERR numkeys should be greater than 0")
	if err != nil {
		return err
	} else if n > len(args)-2 {
		return Error("ERR Number of keys can't be greater than number of args")
	}
	c := &combination{operation: intersection, Type: keyspace.Set, aggregate: sum}
	if err := c.parseOptions(s, counted, args[2+n:]); err != nil {
		return err
	}
	if c.sources, err = s.views(args[2:2+n], keyspace.Set); err != nil {
		return err
	}
	return s.combine(c, counted, args)
}

// combine computes a combination for a command, and closes it.
func (s *Session) combine(c *combination, want outcome, args [][]byte) error {
	// Redis adds scores in this order, and a sum of doubles depends on it.
	if c.operation == intersection || c.operation == union && c.Type == keyspace.ZSet {
		slices.SortStableFunc(c.sources, func(a, b source) int { return a.Len() - b.Len() })
	}
	if c.operation == union && !s.replay && !new(ordered.Collection).HasRoom(c.room()) {
		c.close()
		return errFull
	}
	switch want {
	case counted:
		s.do(c.work(), func() { s.Out.Int(c.count(s.breathe)) })
	case listed:
		s.do(c.work(), func() {
			done := s.borrow(c.work() * usualRowBytes / 8)
			result := c.compute(s.breathe)
			done()
			defer result.Free()
			s.writeRange(&result.Rows, whole(&result.Rows), ascending, c.layout)
		})
	case stored:
		event := string(bytes.ToLower(args[0]))
		if own := c.absorber(args[1]); own >= 0 {
			s.absorb(c, own, event)
			return nil
		}
		s.produce(s.db, args[1], product{keyspace.Value{Type: c.Type}, c.work(), c.operation == union, event, func() *ordered.Collection {
			result := c.compute(s.breathe)
			s.Out.Int(result.Len())
			return result
		}})
	}
	return nil
}

// absorb stores a union into one of its own sources, at the cost of only the others.
func (s *Session) absorb(c *combination, own int, event string) {
	rows, _ := s.edit(c.sources[own].key, c.Type)
	work := c.cost() - cost(&rows.Rows, rows.Len())
	merge := func() {
		c.narrow(own, s.breathe)
		changes := c.compute(s.breathe)
		defer changes.Free()
		for row := range changes.All() {
			if s.breathe(); c.Type == keyspace.ZSet {
				put(rows, scoreOf(row.Key), row.Name)
			} else if !rows.Get(row.Name, new(ordered.Row)) {
				put(rows, memberScore(formGrown, row.Name, descending.endScore(rows)), row.Name)
			}
		}
		s.Out.Int(rows.Len())
	}
	s.form = formGrown
	s.rework(0, work, event, merge)
}
