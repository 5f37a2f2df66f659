package board

import (
	"bytes"
	"encoding/binary"

	"github.com/laurel/laurel/internal/ordered"
)

// Erase removes every trace of a member, and reports whether there was any. A sealed copy keeps its row, blank. Fetch comes first.
func (b *Board) Erase(m *Moment, member []byte) (held bool) {
	if checkName("", member) != nil {
		return false
	}
	held = b.Record(m, member) != nil
	for _, each := range append([]*Board{b}, b.published...) {
		each.erase(m, member)
	}
	for _, s := range b.seals {
		s.copy.blank(m, member)
	}
	b.ids.forget(idName(m, member, nil))
	for _, c := range [...]*ordered.Collection{b.recent.rows, b.giants} {
		if c != nil {
			c.Delete(member)
		}
	}
	return held
}

func (b *Board) erase(m *Moment, member []byte) {
	var c change
	for _, t := range b.tables() {
		b.open(m, &c, t, member)
		c.new = entry{}
		m.stage(&c)
		if b.apply(m, member); t.seats != nil {
			t.seats.Delete(m.join([]byte(formerSeats), member, nil))
		}
	}
	b.members.Delete(member)
	b.hidden.Delete(member)
}

// A blank row's name is longer than any member's: a stem, zeros, and a number. Where
// names break ties the stem is the name before it, which keeps the row in its place.
const stemBytes = maxNameBytes + 1

// Blank reports whether a row is that of a member who has been erased.
func (v *View) Blank(row *Row) bool { return len(row.Member) > maxNameBytes && !v.reversed }

// blank erases a member from a sealed copy, which has one table at most.
func (b *Board) blank(m *Moment, member []byte) {
	var c change
	for _, t := range b.tables() {
		if b.open(m, &c, t, member); !c.old.exists() {
			continue
		}
		var names [][]byte
		stem, rank := make([]byte, stemBytes), t.entries().RankAt(c.at)
		if !b.hides(member) {
			names = append(names, member)
		}
		// Blanks that follow it have its name as their stem.
		for i := rank + 1; b.def.Ties == byName && i < t.entries().Len(); i++ {
			row := t.entries().At(i)
			if len(row.Name) <= maxNameBytes || !bytes.Equal(row.Key, c.old.score) {
				break
			}
			names = append(names, bytes.Clone(row.Name))
		}
		if b.def.Ties == byName && rank > 0 {
			if row := t.entries().At(rank - 1); bytes.Equal(row.Key, c.old.score) {
				copy(stem, row.Name)
			}
		}
		for _, name := range names {
			b.arrivals++
			b.rename(m, t, name, binary.BigEndian.AppendUint64(stem[:stemBytes:stemBytes], uint64(b.arrivals)))
		}
	}
	b.erase(m, member)
}

func (b *Board) rename(m *Moment, t *table, from, to []byte) {
	var c change
	b.open(m, &c, t, from)
	e := c.old
	c.new, e.meta = entry{}, nil
	m.stage(&c)
	b.apply(m, from)
	m.stage(&change{table: t, new: e})
	b.apply(m, to)
}
