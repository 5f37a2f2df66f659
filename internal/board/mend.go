package board

import (
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// When a period ends, or the definition changes, a table may need a visit to
// each of millions of members. It is then stale, and is mended a slice at a time,
// between other commands. Mending a member twice does no harm, and a write mends
// its member first, so only reads of that table wait, and the order of the work never shows.

// ErrUnready means that a command did a slice of the work that it needs, or needs files verified, and should be run again.
var ErrUnready = errors.New("the board has work to do first")

// itself is the source that stands for the stale table's own members.
const itself = never

type staleTable struct {
	series *series
	*table
}

// spoil notes that the members of a period, or its own, have to be mended in a table, unless that is nil.
func (b *Board) spoil(s *series, t *table, source int64) {
	if t == nil || source == itself && t.entries().Len() == 0 {
		return
	}
	if len(t.sources) == 0 {
		b.stale = append(b.stale, staleTable{s, t})
	}
	// The first may have been passed in part.
	if len(t.sources) == 0 || !slices.Contains(t.sources[1:], source) {
		t.sources = append(t.sources, source)
	}
}

// Tend does a slice of the work that no command has to wait for, on a board that has caught up.
func (b *Board) Tend(m *Moment) (rows int, err error) {
	rows = b.ids.sweep(m, sliceRows) + b.recent.sweep(m, sliceRows)
	mended, err := b.mendSlice(m, sliceRows-rows)
	b.plan(m)
	return rows + mended, err
}

// mendSlice mends about that many rows of any tables, and returns how many it did.
func (b *Board) mendSlice(m *Moment, rows int) (done int, err error) {
	for each := b.unmended(); each != nil && done < rows; each = b.unmended() {
		t := each.stale[0]
		if err := each.fetchToMend(m, t.series, t.table); err != nil {
			return done, err
		}
		if done += 1 + each.mendSome(m, t.series, t.table, sliceRows); len(t.sources) == 0 {
			each.stale = each.stale[1:]
		}
	}
	return done, nil
}

// unmended returns the board, or a publication of it, that has a stale table, if any has.
func (b *Board) unmended() *Board {
	if len(b.stale) > 0 {
		return b
	} else if i := slices.IndexFunc(b.published, func(p *Board) bool { return len(p.stale) > 0 }); i >= 0 {
		return b.published[i]
	}
	return nil
}

// ready mends a table that is about to be read, unless it is nil.
func (b *Board) ready(m *Moment, s *series, t *table) error {
	if t != nil && len(t.sources) > 0 {
		if err := b.fetchToMend(m, s, t); err != nil {
			return err
		} else if b.mendSome(m, s, t, m.slice()); len(t.sources) > 0 {
			return ErrUnready
		}
	}
	return nil
}

func (b *Board) finish(m *Moment, which func(*series, *table) bool) {
	for _, t := range b.stale {
		if which(t.series, t.table) {
			b.mendSome(m, t.series, t.table, never)
		}
	}
}

// mendSome mends about that many rows of a table, and returns how many it did.
func (b *Board) mendSome(m *Moment, s *series, t *table, rows int) (done int) {
	if t.entries() == nil { // it was dropped
		t.sources = nil
	}
	var members [][]byte
	mark := m.Mark()
	for len(t.sources) > 0 && done < rows {
		source := b.periods.covering(t.sources[0])
		if source == nil && t.sources[0] != itself {
			// The period has been dropped, and any of its members that need mending are here.
			t.sources[0], t.cursor = itself, 0
		}
		if source == nil {
			source = t
		}
		members = members[:0]
		m.Reuse(mark)
		t.cursor = source.entries().Scan(t.cursor, mendBatch, func(row ordered.Row) { members = append(members, m.clone(row.Name)) })
		done += len(members) * b.expectMending(m, s, t, members)
		for _, member := range members {
			b.mend(m, s, t, member)
		}
		if t.cursor == 0 {
			t.sources = t.sources[1:]
		}
	}
	return done
}

// So many members are looked up together.
const mendBatch = 32

// expectMending fetches the members' rows, and returns how many rows' work each of them is.
func (b *Board) expectMending(m *Moment, s *series, t *table, members [][]byte) int {
	var periods []*table
	if s.window != nil {
		periods = b.periods.between(t.first, t.last)
	}
	for _, member := range members {
		expect(&m.ahead, t.entries(), member, true)
		for _, p := range periods[:min(len(periods), mendBatch)] {
			expect(&m.ahead, p.entries(), member, false)
		}
	}
	m.ahead.Fetch()
	return 1 + len(b.inUse) + len(periods)/8
}

func (b *Board) mend(m *Moment, s *series, t *table, member []byte) {
	if s.window != nil {
		var c change
		b.open(m, &c, t, member)
		b.combine(m, s, &c, member)
		b.apply(m, member)
	}
	if b.def.Ranks == dense {
		for _, mv := range b.placesOf(m, t, member) {
			b.recount(t.ranking(mv.dimension), &mv)
		}
		m.unstage()
	}
}
