package command

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// SORT takes every stripe, as its patterns may name any key.
var sortCommands = []Command{
	{Name: "sort", Arity: -2, Flags: Writes | AllKeys, Keys: oneKey, Run: sortKey(true)},
	{Name: "sort_ro", Arity: -2, Flags: AllKeys, Keys: oneKey, Run: sortKey(false)},
}

type sorting struct {
	descending, alpha, unsorted bool
	offset, count               int
	by, store                   []byte
	gets                        [][]byte
}

// A sortItem is an element and what it sorts by. Nil text sorts first.
type sortItem struct {
	element, text []byte
	score         float64
}

func (o *sorting) parse(args [][]byte, mayStore bool) (err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		switch arg, more := args[i], len(args)-i-1; {
		case Is(arg, "asc") || Is(arg, "desc"):
			o.descending = Is(arg, "desc")
		case Is(arg, "alpha"):
			o.alpha = true
		case Is(arg, "limit") && more >= 2:
			if o.offset, err = parseInt(args[i+1]); err == nil {
				o.count, err = parseInt(args[i+2])
			}
			i += 2
		case Is(arg, "store") && more >= 1 && mayStore:
			o.store, i = args[i+1], i+1
		case Is(arg, "by") && more >= 1:
			o.by, i = args[i+1], i+1
			o.unsorted = o.unsorted || !bytes.Contains(o.by, []byte("*"))
		case Is(arg, "get") && more >= 1:
			o.gets, i = append(o.gets, args[i+1]), i+1
		default:
			return ErrSyntax
		}
	}
	return err
}

func sortKey(mayStore bool) Handler {
	return func(s *Session, args [][]byte) error {
		o := sorting{count: -1}
		if err := o.parse(args[2:], mayStore); err != nil {
			return err
		}
		if o.store != nil {
			if err := s.spareBoard(s.db, o.store); err != nil {
				return err
			}
		}
		t := cmp.Or(s.consult(args[1]).Type, keyspace.List)
		if t == keyspace.String || t == keyspace.Hash || t == keyspace.Board {
			return errWrongType
		}
		if o.unsorted && t == keyspace.Set {
			// A set's own order is not promised, so what is kept or computed on must not depend on it.
			if o.store != nil || s.scripted {
				o.unsorted, o.alpha, o.by = false, true, nil
			} else {
				o.descending = false
			}
		}
		c, _ := s.read(args[1], t)
		view := c.View()
		run := func() error {
			defer view.Close()
			return o.run(s, &view.Rows)
		}
		if o.store != nil || o.gets != nil || o.by != nil && !o.unsorted || !s.heavy(view.Len()) {
			return run()
		}
		s.Later(func() {
			if err := run(); err != nil {
				s.Out.Error(err.Error())
			}
		})
		return nil
	}
}

func (o *sorting) run(s *Session, rows *ordered.Rows) error {
	done := sync.OnceFunc(s.borrow(rows.Len() * int(unsafe.Sizeof(sortItem{}))))
	defer done()
	items, numeric := make([]sortItem, 0, rows.Len()), true
	for row := range rows.Range(whole(rows), o.unsorted && o.descending) {
		item := sortItem{element: row.Name, text: row.Name}
		if o.by != nil && !o.unsorted {
			item.text = s.substitute(o.by, row.Name)
		}
		if !o.unsorted && !o.alpha {
			score, ok := parseWeight(item.text)
			item.score, numeric = score, numeric && ok
		}
		items = append(items, item)
		s.breathe()
	}
	if !numeric {
		return Error("ERR One or more scores can't be converted into double")
	}
	if !o.unsorted {
		slices.SortStableFunc(items, func(a, b sortItem) int {
			if s.breathe(); o.descending {
				a, b = b, a
			}
			return o.compare(a, b)
		})
	}
	done()
	span := window(ordered.Span{To: len(items)}, ascending, max(o.offset, 0), o.count)
	return o.output(s, items[span.From:span.To])
}

func parseWeight(text []byte) (float64, bool) {
	if text, _, _ = bytes.Cut(text, []byte{0}); len(text) == 0 {
		return 0, true
	}
	const smallestNormal = 0x1p-1022 // Redis takes anything less for an underflow
	f, ok := number.ParseFloat(bytes.TrimLeft(text, " \t\n\v\f\r"))
	return f, ok && (f == 0 || max(f, -f) >= smallestNormal)
}

func (o *sorting) compare(a, b sortItem) int {
	switch {
	case !o.alpha:
		return cmp.Or(cmp.Compare(a.score, b.score), bytes.Compare(a.element, b.element))
	case a.text == nil && b.text != nil:
		return -1
	case a.text != nil && b.text == nil:
		return 1
	}
	return bytes.Compare(a.text, b.text)
}

func (o *sorting) output(s *Session, items []sortItem) error {
	gets := o.gets
	if gets == nil {
		gets = [][]byte{[]byte("#")}
	}
	if o.store == nil {
		s.Out.Array(len(items) * len(gets))
	}
	list, n, size := ordered.NewBuilder(keyspace.List.Shape()), 0, 0
	for _, item := range items {
		for _, pattern := range gets {
			value := s.substitute(pattern, item.element)
			if o.store == nil {
				s.writeOptional(value, value != nil)
				s.stream()
				continue
			}
			if n, size = n+1, size+len(value)+ordered.RowOverhead+scoreBytes; size > maxReplyBytes {
				list.Discard()
				return Error("ERR SORT may store at most 1 GiB")
			}
			key := scoreKey(float64(n))
			list.Add(ordered.Row{Key: key[:], Name: value})
		}
	}
	if o.store == nil {
		list.Discard()
		return nil
	}
	s.set(s.find(o.store), keyspace.Of(keyspace.List, list.Finish(func() {})), listEvent, "sortstore")
	s.Out.Int(n)
	return nil
}

// substitute returns a copy of the string or the field that a pattern names for an element, or nil.
func (s *Session) substitute(pattern, element []byte) []byte {
	if string(pattern) == "#" {
		return element
	}
	before, after, ok := bytes.Cut(pattern, []byte("*"))
	if !ok {
		return nil
	}
	if suffix, field, _ := bytes.Cut(after, []byte("->")); len(field) > 0 {
		var row ordered.Row
		if e := s.consult(slices.Concat(before, element, suffix)); e.Type != keyspace.Hash || !e.Rows(&s.scratch).Get(field, &row) {
			return nil
		}
		return append([]byte{}, row.Value...)
	}
	if e := s.consult(slices.Concat(before, element, after)); e.Type == keyspace.String {
		return append([]byte{}, e.Bytes...)
	}
	return nil
}
