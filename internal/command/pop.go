package command

import (
	"errors"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var zsetPopCommands = []Command{
	{Name: "zpopmin", Arity: -2, Flags: deletes, Keys: oneKey, Run: zsetPop.pop(ascending)},
	{Name: "zpopmax", Arity: -2, Flags: deletes, Keys: oneKey, Run: zsetPop.pop(descending)},
	{Name: "bzpopmin", Arity: -3, Flags: deletes, Keys: allButLast, Run: zsetPop.blockingPop(ascending)},
	{Name: "bzpopmax", Arity: -3, Flags: deletes, Keys: allButLast, Run: zsetPop.blockingPop(descending)},
	{Name: "zmpop", Arity: -4, Flags: deletes, Keys: Keys{Count: 1}, Run: zsetPop.multiPop},
	{Name: "bzmpop", Arity: -5, Flags: deletes, Keys: Keys{Count: 2}, Run: zsetPop.blockingMultiPop},
}

var listPopCommands = []Command{
	{Name: "lpop", Arity: -2, Flags: deletes, Keys: oneKey, Run: ascending.listPop},
	{Name: "rpop", Arity: -2, Flags: deletes, Keys: oneKey, Run: descending.listPop},
	{Name: "blpop", Arity: -3, Flags: deletes, Keys: allButLast, Run: listPop.blockingPop(ascending)},
	{Name: "brpop", Arity: -3, Flags: deletes, Keys: allButLast, Run: listPop.blockingPop(descending)},
	{Name: "lmpop", Arity: -4, Flags: deletes, Keys: Keys{Count: 1}, Run: listPop.multiPop},
	{Name: "blmpop", Arity: -5, Flags: deletes, Keys: Keys{Count: 2}, Run: listPop.blockingMultiPop},
}

// A popper is what differs between popping sorted sets and lists.
type popper struct {
	keyspace.Type
	ends, events [2]string // ascending, then descending
	row, nested  layout
}

var (
	zsetPop = &popper{keyspace.ZSet, [2]string{"min", "max"}, [2]string{"zpopmin", "zpopmax"}, scored, scored | paired}
	listPop = &popper{keyspace.List, [2]string{"left", "right"}, [2]string{"lpop", "rpop"}, withName, withName}
)

func (p *popper) event(d direction) string {
	if d == ascending {
		return p.events[0]
	}
	return p.events[1]
}

func (p *popper) parseEnd(arg []byte) (direction, error) {
	if !Is(arg, p.ends[0]) && !Is(arg, p.ends[1]) {
		return ascending, ErrSyntax
	}
	return direction(Is(arg, p.ends[1])), nil
}

func parsePopCount(arg []byte) (int, error) {
	return parseAtLeast(arg, 0, "ERR value is out of range, must be positive")
}

func (p *popper) pop(d direction) Handler {
	return func(s *Session, args [][]byte) (err error) {
		count, l := 1, p.row
		if len(args) > 3 {
			return ErrSyntax
		} else if len(args) == 3 {
			if count, err = parsePopCount(args[2]); err != nil {
				return err
			}
			l = s.pairs(l)
		}
		c, err := s.edit(args[1], p.Type)
		if err == nil {
			s.popRows(c, d, count, l, p.event(d))
		}
		return err
	}
}

func (d direction) listPop(s *Session, args [][]byte) (err error) {
	count := -1
	if len(args) > 3 {
		return errArity(listPop.event(d))
	} else if len(args) == 3 {
		if count, err = parsePopCount(args[2]); err != nil {
			return err
		}
	}
	switch c, err := s.edit(args[1], keyspace.List); {
	case err != nil:
		return err
	case c.Len() == 0 && count < 0:
		s.Out.Null()
	case c.Len() == 0:
		s.Out.NullArray()
	case count < 0:
		s.popRow(c, d, withName, listPop.event(d))
	default:
		s.popRows(c, d, count, withName, listPop.event(d))
	}
	return nil
}

// firstFilled edits the first of the keys that has rows.
func (s *Session) firstFilled(keys [][]byte, t keyspace.Type) (key []byte, c *ordered.Collection, err error) {
	for _, key := range keys {
		if c, err := s.edit(key, t); err != nil || c.Len() > 0 {
			return key, c, err
		}
	}
	return nil, nil, errWouldBlock
}

func (p *popper) blockingPop(d direction) Handler {
	return func(s *Session, args [][]byte) error {
		keys := args[1 : len(args)-1]
		timeout, err := parseTimeout(s, args[len(args)-1])
		if err != nil {
			return err
		}
		key, c, err := s.firstFilled(keys, p.Type)
		if errors.Is(err, errWouldBlock) {
			return s.block(args, keys, p.Type, timeout)
		} else if err != nil {
			return err
		}
		if p.row == scored {
			s.Out.Array(3)
		} else {
			s.Out.Pair()
		}
		s.Out.Bulk(key)
		s.popRow(c, d, p.row, p.event(d))
		return nil
	}
}

// A popRequest is the arguments of ZMPOP or LMPOP, from the number of keys on.
type popRequest struct {
	keys [][]byte
	direction
	count int
}

func (p *popper) parse(args [][]byte) (r popRequest, err error) {
	n, err := parseAtLeast(args[0], 1, "ERR numkeys should be greater than 0")
	if err != nil {
		return r, err
	} else if n >= len(args)-1 {
		return r, ErrSyntax
	}
	r.keys, r.count = args[1:n+1], 1
	if r.direction, err = p.parseEnd(args[n+1]); err != nil {
		return r, err
	}
	options := args[n+2:]
	if len(options) >= 2 && Is(options[0], "count") {
		r.count, err = parseAtLeast(options[1], 1, "ERR count should be greater than 0")
		options = options[2:]
	}
	if err == nil && len(options) > 0 {
		err = ErrSyntax
	}
	return r, err
}

func (p *popper) run(s *Session, r popRequest) error {
	key, c, err := s.firstFilled(r.keys, p.Type)
	if err == nil {
		s.Out.Pair()
		s.Out.Bulk(key)
		s.popRows(c, r.direction, r.count, p.nested, p.event(r.direction))
	}
	return err
}

func (p *popper) multiPop(s *Session, args [][]byte) error {
	r, err := p.parse(args[1:])
	if err != nil {
		return err
	}
	return p.run(s, r)
}

func (p *popper) blockingMultiPop(s *Session, args [][]byte) error {
	r, err := p.parse(args[2:])
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(s, args[1])
	if err != nil {
		return err
	}
	if err := p.run(s, r); !errors.Is(err, errWouldBlock) {
		return err
	}
	return s.block(args, r.keys, p.Type, timeout)
}
