package command

import (
	"errors"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var zpopCommands = []Command{
	{Name: "zpopmin", Arity: -2, Flags: deletes, Keys: oneKey, Run: ascending.pop},
	{Name: "zpopmax", Arity: -2, Flags: deletes, Keys: oneKey, Run: descending.pop},
	{Name: "bzpopmin", Arity: -3, Flags: deletes, Keys: Keys{First: 1, Last: -2}, Run: ascending.blockingPop},
	{Name: "bzpopmax", Arity: -3, Flags: deletes, Keys: Keys{First: 1, Last: -2}, Run: descending.blockingPop},
	{Name: "zmpop", Arity: -4, Flags: deletes, Keys: Keys{Count: 1}, Run: zmpop},
	{Name: "bzmpop", Arity: -5, Flags: deletes, Keys: Keys{Count: 2}, Run: bzmpop},
}

// popRows replies with up to count rows from one end of the set that edit has just returned, and removes them.
func (s *Session) popRows(z *ordered.Collection, d direction, count int, l layout) {
	span := page(ordered.Span{To: z.Len()}, d, 0, count)
	if !s.heavy(span.Len()) {
		s.writeRange(&z.Rows, span, d, l)
		s.removeSpan(z, span)
		return
	}
	// The removal goes first: the reply may wait for a slow client, and a promise must not.
	view := z.View()
	s.removeSpan(z, span)
	s.Later(func() {
		defer view.Close()
		s.writeRange(&view.Rows, span, d, l)
	})
}

func (d direction) pop(s *Session, args [][]byte) (err error) {
	count, layout := 1, flat
	if len(args) > 3 {
		return ErrSyntax
	} else if len(args) == 3 {
		if count, err = parseAtLeast(args[2], 0, "ERR value is out of range, must be positive"); err != nil {
			return err
		}
		layout = s.scoredLayout()
	}
	z, err := s.edit(args[1], keyspace.ZSet)
	if err == nil {
		s.popRows(z, d, count, layout)
	}
	return err
}

// firstFilled edits the first of the keys that has rows. It returns nil if none has.
func (s *Session) firstFilled(keys [][]byte, t keyspace.Type) (key []byte, rows *ordered.Collection, err error) {
	for _, key := range keys {
		if rows, err := s.edit(key, t); err != nil || rows.Len() > 0 {
			return key, rows, err
		}
	}
	return nil, nil, nil
}

func (d direction) blockingPop(s *Session, args [][]byte) error {
	keys := args[1 : len(args)-1]
	timeout, err := parseTimeout(s, args[len(args)-1])
	if err != nil {
		return err
	}
	key, z, err := s.firstFilled(keys, keyspace.ZSet)
	if err != nil {
		return err
	} else if z == nil {
		return s.block(args, keys, keyspace.ZSet, timeout)
	}
	span := page(ordered.Span{To: z.Len()}, d, 0, 1)
	s.Out.Array(3)
	s.Out.Bulk(key)
	row := z.At(span.From)
	s.writeRow(&row, flat)
	s.removeSpan(z, span)
	return nil
}

// multiPop is the arguments of ZMPOP, from the number of keys on.
type multiPop struct {
	keys [][]byte
	direction
	count int
}

func parseMultiPop(args [][]byte) (p multiPop, err error) {
	n, err := parseAtLeast(args[0], 1, "ERR numkeys should be greater than 0")
	if err != nil {
		return p, err
	}
	if n >= len(args)-1 || !Is(args[n+1], "min") && !Is(args[n+1], "max") {
		return p, ErrSyntax
	}
	p = multiPop{args[1 : n+1], direction(Is(args[n+1], "max")), 1}
	options := args[n+2:]
	if len(options) >= 2 && Is(options[0], "count") {
		p.count, err = parseAtLeast(options[1], 1, "ERR count should be greater than 0")
		options = options[2:]
	}
	if err == nil && len(options) > 0 {
		err = ErrSyntax
	}
	return p, err
}

func (p multiPop) run(s *Session) error {
	key, z, err := s.firstFilled(p.keys, keyspace.ZSet)
	if err != nil {
		return err
	} else if z == nil {
		return errWouldBlock
	}
	s.Out.Array(2)
	s.Out.Bulk(key)
	s.popRows(z, p.direction, p.count, paired)
	return nil
}

func zmpop(s *Session, args [][]byte) error {
	p, err := parseMultiPop(args[1:])
	if err != nil {
		return err
	}
	return p.run(s)
}

func bzmpop(s *Session, args [][]byte) error {
	p, err := parseMultiPop(args[2:])
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(s, args[1])
	if err != nil {
		return err
	}
	if err := p.run(s); !errors.Is(err, errWouldBlock) {
		return err
	}
	return s.block(args, p.keys, keyspace.ZSet, timeout)
}
