package board

import (
	"bytes"

	"github.com/laurel/laurel/internal/ordered"
)

// A Selector says which rows to read. What was not given is nil.
type Selector struct {
	Period, Window, Tier []byte
	Segment              Segment
}

// A View is the rows that a Selector chose. It lasts until the board changes.
type View struct {
	list
	board     *Board // nil for a missing key
	series    *series
	n         int64
	table     *table // nil if there is none, as for a sorted set
	dimension dimension
	tier      int // or -1
	cut       []cut
}

// sortedSet stands for the rules of any sorted set.
var sortedSet = func() *Board {
	def, _ := Parse([]byte(`{"fields":[{"type":"float","order":"asc"}],"ties":"name"}`))
	return &Board{def: def}
}()

// OfNothing makes v a view of a missing key.
func (v *View) OfNothing() {
	*v = View{list: sortedSet.def.list(nil, 0, nil), tier: -1}
}

// RankOf returns the rank that a new row with a score would have.
func (v *View) RankOf(m *Moment, text []byte) (int, error) {
	if v.board == nil { // a missing key has no fields to check the score against
		return 1, nil
	}
	return v.list.RankOf(m, text)
}

// OfSortedSet makes v a view of rows whose keys are the number.Word of a score.
func (v *View) OfSortedSet(m *Moment, rows *ordered.Rows, s *Selector) error {
	err := v.Of(m, sortedSet, s)
	v.rows, v.span.To, v.reversed = rows, rows.Len(), true
	return err
}

// Of makes v a view of a board.
func (v *View) Of(m *Moment, b *Board, s *Selector) (err error) {
	v.board, v.dimension, v.tier, v.cut = b, 0, -1, v.cut[:0]
	if v.series, err = b.series(s.Window); err != nil {
		return err
	}
	if v.n, err = b.choose(m, v.series, s.Period); err != nil {
		return err
	}
	var l label
	if s.Segment.Dimension != nil {
		if v.dimension, err = b.dimension(s.Segment.Dimension); err != nil {
			return err
		} else if err := checkName("a segment's value", s.Segment.Value); err != nil {
			return err
		}
		l = m.label(s.Segment.Value)
	}
	if s.Tier != nil {
		if v.tier, err = b.def.tierNamed(s.Tier); err != nil {
			return err
		}
	}
	if v.table = nil; v.n <= v.series.current {
		v.table = v.series.numbered(v.n)
	}
	if err := b.ready(m, v.series, v.table); err != nil {
		return err
	}
	if v.list = b.def.list(v.table, v.dimension, l); v.tier >= 0 {
		v.narrow(m, v.tierCuts(m), v.tier)
	}
	return nil
}

// Definition returns the rules that the rows follow.
func (v *View) Definition() *Definition { return v.def }

// Period returns the id of the view's period, or of its calendar window. It is empty if there is none.
func (v *View) Period(m *Moment) string {
	if v.board == nil {
		return ""
	}
	return v.board.id(m, v.series, v.n)
}

// named returns the rows in which members are found by name.
func (v *View) named() *ordered.Rows {
	if v.table != nil {
		return &v.table.entries().Rows
	}
	return v.rows
}

// lookUp reads a member's row, without its rank, if it is in the view.
func (v *View) lookUp(m *Moment, member []byte, row *Row) ordered.Place {
	var from ordered.Row
	at := v.named().Find(member, &from)
	if at == 0 {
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
		position = v.Len() - 1 - v.rows.RankAt(at)
	case v.label == nil:
		position = v.rows.RankAt(at) - v.span.From
	default:
		position = v.before(m, m.join(row.key, member, nil))
	}
	row.Rank = v.rank(m, position, row)
	return position, true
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

// HasDimension refuses a dimension that the view's board does not have.
func (v *View) HasDimension(name []byte) (err error) {
	if v.board != nil {
		_, err = v.board.dimension(name)
	}
	return err
}

// Segment returns a row's value in a dimension, or nil.
func (v *View) Segment(m *Moment, row *Row, dimension []byte) []byte {
	d, _ := v.board.dimension(dimension)
	if l := v.entry(row).labels.in(d); l != nil {
		return l.appendValue(m.room(len(l)))
	}
	return nil
}
