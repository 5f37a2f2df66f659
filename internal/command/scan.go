package command

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// COUNT is a hint, and a step is taken under locks.
const maxScanCount = 1 << 14

// parseCursor takes what C's strtoul does: a sign, or nothing at all.
func parseCursor(arg []byte) (uint64, error) {
	digits, negative := bytes.CutPrefix(arg, []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(arg, []byte("+"))
	}
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil && len(arg) > 0 {
		return 0, Error("ERR invalid cursor")
	}
	if negative {
		cursor = -cursor
	}
	return cursor, nil
}

type scanOptions struct {
	pattern []byte
	kind    []byte
	count   int
}

func parseScanOptions(args [][]byte, typed bool) (o scanOptions, err error) {
	o.pattern, o.count = []byte("*"), 10
	for ; len(args) > 0; args = args[2:] {
		switch {
		case len(args) < 2:
			return o, ErrSyntax
		case Is(args[0], "count"):
			if o.count, err = parseInt(args[1]); err != nil {
				return o, err
			} else if o.count < 1 {
				return o, ErrSyntax
			}
		case Is(args[0], "match"):
			if o.pattern, err = args[1], glob.Check(args[1]); err != nil {
				return o, err
			}
		case Is(args[0], "type") && typed:
			o.kind = args[1]
		default:
			return o, ErrSyntax
		}
	}
	o.count = min(o.count, maxScanCount)
	return o, nil
}

// matchCost is how many rows' worth of work it is to match one name.
func matchCost(pattern []byte) int { return 1 + min(len(pattern), 256)/32 }

func (s *Session) startScanReply(cursor uint64, items int) {
	s.Out.Pair()
	s.Out.String(strconv.FormatUint(cursor, 10))
	s.Out.Array(items)
}

// SCAN's cursor is a stripe, and above that a place in its keys. With a prefix
// the place is the mark of the next name, plus marked; otherwise it is a place among hashes.
const marked = 1 << ordered.MarkBits

func scan(s *Session, args [][]byte) error {
	cursor, err := parseCursor(args[1])
	if err != nil {
		return err
	}
	o, err := parseScanOptions(args[2:], true)
	if err != nil {
		return err
	}
	var names [][]byte
	left, prefix := o.count, glob.Prefix(o.pattern)
	visit := func(row ordered.Row) {
		left--
		if t, deadline := keyspace.Head(row); !s.overdue(deadline) && (o.kind == nil || Is(o.kind, t.String())) {
			names = append(names, bytes.Clone(row.Name))
		}
	}
	if cursor >= 2*marked*keyspace.StripeCount {
		cursor = 0 // it was never given out
	}
	stripe, place := int(cursor%keyspace.StripeCount), cursor/keyspace.StripeCount
	for left > 0 && stripe < keyspace.StripeCount {
		// A program may change its pattern on the way, so a stripe is finished as it was begun.
		if keys := &s.shard(stripe).Keys().Rows; place >= marked || place == 0 && len(prefix) > 0 {
			place = scanPrefix(keys, prefix, place, left, visit)
		} else {
			place = keys.Scan(place, left, visit)
		}
		if place == 0 {
			stripe++
		}
	}
	s.list((len(names)+totalLen(names)/usualRowBytes)*matchCost(o.pattern), func(void [][]byte) {
		names = slices.DeleteFunc(names, func(name []byte) bool { return !glob.Match(o.pattern, name) || among(void, name) })
		s.startScanReply(place*keyspace.StripeCount+uint64(stripe%keyspace.StripeCount), len(names))
		for _, name := range names {
			s.Out.Bulk(name)
		}
	})
	return nil
}

// scanPrefix goes on in order of name. If the next key has gone, it starts these keys over.
func scanPrefix(keys *ordered.Rows, prefix []byte, place uint64, count int, visit func(ordered.Row)) uint64 {
	span := keys.Prefixed(prefix)
	if place >= marked {
		if rank, ok := keys.Resume(place - marked); ok {
			span.From = max(span.From, rank)
		}
	}
	step := window(span, ascending, 0, count)
	for row := range keys.Range(step, false) {
		visit(row)
	}
	if step.Len() == span.Len() {
		return 0
	}
	return marked + keys.Mark(keys.At(step.To).Name)
}

func scanRows(t keyspace.Type) Handler {
	return func(s *Session, args [][]byte) error {
		cursor, err := parseCursor(args[2])
		if err != nil {
			return err
		}
		c, err := s.read(args[1], t)
		if err != nil {
			return err
		}
		o, err := parseScanOptions(args[3:], false)
		if err != nil && c.Len() > 0 {
			return err
		}
		var rows []ordered.Row
		visit := func(row ordered.Row) {
			if glob.Match(o.pattern, row.Name) {
				rows = append(rows, row)
			}
		}
		// Programs expect what Redis keeps compact to come whole, and in order.
		compact := max(s.recent.Form, formOf(t, &c.Rows)) != formGrown
		if compact {
			for row := range c.All() {
				visit(row)
			}
			cursor = 0
		} else {
			cursor = c.Scan(cursor, o.count, visit)
		}
		s.writeScanned(t, cursor, rows, compact)
		return nil
	}
}

func (s *Session) writeScanned(t keyspace.Type, cursor uint64, rows []ordered.Row, compact bool) {
	if t == keyspace.Set {
		s.startScanReply(cursor, len(rows))
	} else {
		s.startScanReply(cursor, 2*len(rows))
	}
	for _, row := range rows {
		s.Out.Bulk(row.Name)
		switch score := scoreOf(row.Key); {
		case t == keyspace.Hash:
			s.Out.Bulk(row.Value)
		case t == keyspace.Set:
		case compact || math.IsInf(score, 0):
			s.Out.FloatBulk(score)
		default:
			s.Out.String(strconv.FormatFloat(score, 'g', 17, 64)) // as Redis does, here alone
		}
	}
}
