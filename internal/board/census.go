package board

import (
	"bytes"
	"maps"
	"slices"
)

// A Count is the number of rows in one segment.
type Count struct {
	Value []byte
	Rows  int
}

// A tier of so few rows is quicker to read than every segment is to cut.
const fewRows = 4096

// Segments counts the view's rows for up to n values of a dimension, in order, from the first that is after one.
func (v *View) Segments(m *Moment, dimension, after []byte, n int) (counts []Count, err error) {
	if err := v.HasDimension(dimension); err != nil || v.board == nil || !slices.Contains(v.def.dimensions(), string(dimension)) {
		return nil, err // a copy may be older than the dimension
	}
	d, _ := v.board.dimension(dimension)
	past := m.label(after)
	add := func(l label, rows int) {
		if rows > 0 && len(counts) < n && bytes.Compare(l, past) > 0 {
			counts = append(counts, Count{l.appendValue(nil), rows})
		}
	}
	switch {
	case v.dimension == d:
		add(v.label, v.Len())
	case v.label != nil || v.tier >= 0 && v.Len() <= fewRows:
		err = v.tally(m, d, add)
	default:
		segment, rows := v.list, v.table.rankingOf(d).visible()
		for next := rows.SeekPast(past); next < rows.Len() && len(counts) < n; {
			segment.segment(v.table, d, labelAt(rows.At(next).Name))
			if next = segment.span.To; v.tier >= 0 {
				segment.narrow(m, v.ownCuts(m), v.tier)
			}
			add(segment.label, segment.Len())
		}
	}
	return counts, err
}

// tally reads every row. That is the only way to count a segment by another dimension, as no ranking has both.
func (v *View) tally(m *Moment, d dimension, add func(label, int)) error {
	if v.Len() > MaxAmong {
		return errorf("a segment is counted by another dimension only up to %d rows; for more, give the board a dimension that joins the two", MaxAmong)
	}
	counts := map[string]int{}
	for _, row := range v.Rows(m, 0, v.Len()) {
		counts[string(v.entry(&row).labels.in(d))]++
	}
	for _, l := range slices.Sorted(maps.Keys(counts)) {
		add(label(l), counts[l])
	}
	return nil
}
