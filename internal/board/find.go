package board

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// named returns the rows in which members are found by name.
func (v *View) named() *ordered.Rows {
	if v.table != nil {
		return &v.table.entries().Rows
	}
	return v.rows.all
}

// lookUp reads a member's row, without its rank, if it is in the view.
func (v *View) lookUp(m *Moment, member []byte, row *Row) ordered.Place {
	var from ordered.Row
	at := v.named().Find(member, &from)
	if at == 0 || v.board.hides(member) {
		return 0
	}
	if row.key, row.Member = from.Key, from.Name; v.reversed {
		v.split(m, &from, row)
	} else if v.label != nil {
		var e entry
		if v.def.load(&from, &e); !bytes.Equal(e.labels.in(v.dimension), v.label) {
			return 0
		}
	}
	if v.tier >= 0 && v.tierOf(m, row) != v.tier {
		return 0
	}
	return at
}

// Find reads a member's row, and returns its position if it is in the view.
func (v *View) Find(m *Moment, member []byte, row *Row) (position int, ok bool) {
	switch at := v.lookUp(m, member, row); {
	case at == 0:
		return 0, false
	case v.reversed:
		position = v.Len() - 1 - v.rows.all.RankAt(at)
	case v.label == nil:
		position = v.rows.rankAt(m, at, row.key, member) - v.span.From
	default:
		position = v.before(m, m.join(row.key, member, nil))
	}
	row.Rank = v.rank(m, position, row)
	return position, true
}

// RankOf returns the rank that a new row with a score would have.
func (v *View) RankOf(m *Moment, text []byte) (int, error) {
	if v.board == nil { // a missing key has no fields to check the score against
		return 1, nil
	} else if score, ok := number.ParseFloat(text); ok && v.reversed { // which may be infinite
		return v.through(m, v.def.Fields[0].store(m.room(fieldBytes), number.Word(score))) + 1, nil
	}
	return v.list.RankOf(m, text)
}

// Around returns n rows with a member in the middle, or as near to it as the list's ends allow.
func (v *View) Around(m *Moment, member []byte, n int) []Row {
	position, ok := v.Find(m, member, new(Row))
	if !ok {
		return nil
	}
	return v.Rows(m, max(0, min(position-(n-1)/2, v.Len()-n)), n)
}

func (v *View) entry(row *Row) (e entry) {
	v.def.find(v.table, row.Member, &e)
	return e
}

// Meta returns what came with a row's score, or nil.
func (v *View) Meta(row *Row) []byte { return v.entry(row).meta }

// Time returns when a row's score was reached, if that is known.
func (v *View) Time(row *Row) (at int64, ok bool) {
	e := v.entry(row)
	return e.stamp.at, e.exists()
}

// HasDimension refuses a dimension that the board does not have now, unless the view is sealed and had it.
func (v *View) HasDimension(name []byte) error {
	if v.board == nil || slices.Contains(v.live.dimensions(), string(name)) || v.sealed && slices.Contains(v.def.dimensions(), string(name)) {
		return nil
	}
	return errUnknown("dimension", name, "segments", v.live.dimensions())
}

// Segment returns a row's value in a dimension, or nil.
func (v *View) Segment(m *Moment, row *Row, dimension []byte) []byte {
	d, _ := v.board.dimension(dimension)
	if l := v.entry(row).labels.in(d); l != nil {
		return l.appendValue(m.room(len(l)))
	}
	return nil
}
