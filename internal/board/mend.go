package board

import (
	"bytes"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// When a period ends, or the definition changes, a table may need a visit to
// each of millions of members. It is then stale, and is mended a slice at a time,
// between other commands. Mending a member twice does no harm, and a write mends
// its member first, so only reads of that table wait, and the order of the work never shows.

// ErrUnready means that a command did a slice of the work that it needs, and should be run again.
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

// Tend does a slice of the work that no command has to wait for, on a board that is otherwise up to date.
func (b *Board) Tend(m *Moment) (rows int) {
	rows = sweep(m, b.ids, sliceRows) + sweep(m, b.recent, sliceRows)
	for len(b.stale) > 0 && rows < sliceRows {
		t := b.stale[0]
		if rows += 1 + b.mendSome(m, t.series, t.table, sliceRows); len(t.sources) == 0 {
			b.stale = b.stale[1:]
		}
	}
	b.plan(m)
	return rows
}

// ready mends a table that is about to be read, unless it is nil.
func (b *Board) ready(m *Moment, s *series, t *table) error {
	if t != nil && len(t.sources) > 0 {
		if b.mendSome(m, s, t, m.slice()); len(t.sources) > 0 {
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
	kept := m.bytes
	for len(t.sources) > 0 && done < rows {
		source := b.periods.covering(t.sources[0])
		if source == nil && t.sources[0] != itself {
			// The period has been dropped, and any of its members that need mending are here.
			t.sources[0], t.cursor = itself, 0
		}
		if source == nil {
			source = t
		}
		members, m.bytes = members[:0], kept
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
	var c change
	if b.open(m, &c, t, member); s.window != nil {
		b.combine(m, s, &c, member)
		b.apply(m, member)
	}
	if b.def.Ranks != dense || !c.new.exists() {
		return
	}
	t.rankings[0].noteScore(c.new.score)
	for _, d := range b.inUse {
		if l := c.new.labels.in(d); l != nil {
			t.rankings[d].noteScore(m.join(l, c.new.score, nil))
		}
	}
}

// Trim drops a slice of the rows that max_size or drop_below has put out, and
// reports whether none is left. Until then the board takes no command.
func (b *Board) Trim(m *Moment) bool {
	if !b.trimming {
		return true
	}
	left, kept := m.slice(), m.bytes
	for _, t := range b.periods.between(b.closed+1, never-1) {
		for rows := t.entries(); rows.Len() > 0; left -= 1 + len(b.windows) + len(b.inUse) {
			row := rows.At(rows.Len() - 1)
			if (b.def.MaxSize == nil || rows.Len() <= *b.def.MaxSize) && (len(b.cutoff) == 0 || bytes.Compare(row.Key[:fadingBytes], b.cutoff) <= 0) {
				break
			} else if left <= 0 {
				b.due = min(b.due, m.Now)
				return false
			}
			m.bytes = kept
			b.remove(m, t, m.clone(row.Name))
		}
	}
	b.trimming, b.cutoff = false, b.cutoff[:0]
	return true
}
