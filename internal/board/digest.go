package board

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/laurel/laurel/internal/ordered"
)

// Digest writes all that a Picture of a board means at a time, for a hash. Boards that have had the same
// commands give the same bytes, however far each has got with the work that is not logged: it finishes
// that on the picture's forks, and leaves them empty. It tells pace of its work, and ends if that fails.
func Digest(w io.Writer, state []byte, forks []*ordered.Collection, now int64, pace func(rows int) error) error {
	b, err := Restore(state, func() (next *ordered.Collection, _ error) {
		next, forks = forks[0].Move(), forks[1:]
		return next, nil
	})
	if err != nil {
		return err
	}
	defer b.Discard()
	d := &digest{w: w, pace: pace}
	for _, step := range []func(*Moment) error{b.Fetch, b.CatchUp, b.mendAll} {
		if err := d.repeat(now, step); err != nil {
			return err
		}
	}
	d.board(b, false)
	d.flush()
	return d.err
}

// repeat runs a step until it is no longer unready.
func (d *digest) repeat(now int64, step func(*Moment) error) error {
	for d.err == nil {
		d.m.Begin(now)
		if err := step(&d.m); !errors.Is(err, ErrUnready) {
			return err
		}
		for _, file := range d.m.Unverified {
			_, _ = file.Verify(func() { d.err = cmp.Or(d.err, d.pace(sliceRows)) }) // the step tells of any damage
		}
		d.err = cmp.Or(d.err, d.pace(sliceRows))
	}
	return d.err
}

func (b *Board) mendAll(m *Moment) error {
	if _, err := b.mendSlice(m, sliceRows); err != nil || b.unmended() == nil {
		return err
	}
	return ErrUnready
}

// A digest has a walk of its own, as that of a picture has much that differs between sound replicas.
type digest struct {
	coder // its state is what has yet to be written
	w     io.Writer
	pace  func(rows int) error
	m     Moment
}

func (d *digest) flush() {
	if d.err == nil {
		_, d.err = d.w.Write(d.state)
	}
	d.state = d.state[:0]
}

func (d *digest) bytes(all ...[]byte) {
	for i := range all {
		codeBytes(&d.coder, &all[i])
	}
}

func (d *digest) board(b *Board, published bool) {
	d.bytes(b.def.given)
	d.ints(&b.start, &b.end, &b.closed, &b.closing, &b.publishAt, &b.frozen, &b.arrivals, new(int64(math.Float64bits(b.largest))))
	codeList(&d.coder, &b.dimensions, func(name *string) { codeBytes(&d.coder, name) })
	for _, c := range [...]*ordered.Collection{b.members, b.hidden, b.imports, b.giants} {
		d.rows(c, asStored)
	}
	d.memory(&b.ids)
	d.memory(&b.recent)
	if s := &b.periods; published {
		// It has other periods only if a window was stale when it was made.
		d.series(b, s, s.between(s.current, s.current))
	} else {
		d.series(b, s, s.tables)
	}
	codeList(&d.coder, &b.windows, func(s **series) { d.series(b, *s, (*s).tables) })
	codeList(&d.coder, &b.published, func(p **Board) { d.board(*p, true) })
	codeList(&d.coder, &b.seals, func(s *seal) {
		d.bytes([]byte(s.window), []byte(s.unit))
		d.ints(&s.n)
		d.board(s.copy, false)
	})
}

// memory leaves out what no longer counts, as that may have been swept away.
func (d *digest) memory(y *memory) {
	d.ints(&y.life, &y.horizon)
	d.rows(y.rows, func(row ordered.Row) ([]byte, bool) { return row.Value, sinceOf(row.Value) > y.over(&d.m) })
}

func (d *digest) series(b *Board, s *series, tables []*table) {
	d.bytes([]byte(s.name))
	d.ints(&s.current, &s.floor)
	codeList(&d.coder, &tables, func(each **table) {
		t := *each
		d.ints(&t.n, &t.first, &t.last, &t.start, &t.end)
		d.rows(t.seats, asStored)
		for _, in := range append([]dimension{0}, b.inUse...) {
			d.ints(&t.rankingOf(in).checksum)
			for i, c := range t.rankingOf(in).collections() {
				if in == 0 && i == 0 && s.window != nil {
					d.rows(*c, func(row ordered.Row) ([]byte, bool) { return b.valueInUse(&d.m, &row), true })
				} else {
					d.rows(*c, asStored)
				}
			}
		}
	})
}

// valueInUse returns a row's value without the labels of dimensions that were
// removed. Whether a window's row has those depends on when it was mended.
func (b *Board) valueInUse(m *Moment, row *ordered.Row) []byte {
	var e entry
	b.def.load(row, &e)
	kept := m.room(len(e.labels))
	for d, l := range e.labels.all() {
		if b.dimensions[d] != "" {
			kept = append(append(kept, byte(d)), l...)
		}
	}
	e.labels = kept
	return b.def.value(m, &e)
}

func asStored(row ordered.Row) ([]byte, bool) { return row.Value, true }

// rows writes those of a collection that count. One that is nil is like one that is empty.
func (d *digest) rows(c *ordered.Collection, valueOf func(ordered.Row) (value []byte, counts bool)) {
	for row := range rowsOf(c).All() {
		if d.err != nil {
			return
		}
		d.m.Begin(d.m.Now)
		if value, counts := valueOf(row); counts {
			d.flag(true)
			d.bytes(row.Key, row.Name, value)
		}
		d.flush()
		d.err = cmp.Or(d.err, d.pace(1))
	}
	d.flag(false)
}
