package board

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// Each tier takes the best of the rows that earlier ones have left, so it is a
// run of the ranking, and nothing about tiers is stored.

// A cut is the first row that is past a tier. It has no key if there is none.
type cut = Row

// cuts appends where each tier ends in a whole list.
func (l *list) cuts(m *Moment, cuts []cut) []cut {
	end := 0
	for i := range l.def.Tiers {
		if end = max(end, l.meeting(m, &l.def.Tiers[i])); end < l.Len() {
			cuts = append(cuts, l.at(m, end))
		} else {
			cuts = append(cuts, cut{})
		}
	}
	return cuts
}

// meeting returns how many rows meet a tier's condition.
func (l *list) meeting(m *Moment, t *Tier) int {
	switch {
	case t.score != nil && l.def.fades() && l.def.Fields[0].approximate(t.score) <= 0:
		return l.Len()
	case t.score != nil && l.def.fades():
		return l.through(m, l.def.fade(m, t.score, l.now))
	case t.score != nil:
		return l.through(m, t.score)
	case t.Top == nil || t.Top.of(l.Len()) >= l.Len():
		return l.Len()
	}
	switch top := t.Top.of(l.Len()); l.def.Ranks {
	case ordinal:
		return top
	case competition:
		row := l.at(m, top-1)
		return l.through(m, l.Score(&row))
	default:
		if past := l.scoresBefore(m, l.at(m, 0)) + top; past < l.scores.Len() {
			return l.positionOf(l.rows.Seek(l.scores.At(past).Name))
		}
		return l.Len()
	}
}

func (l *list) compare(a, b *Row) int {
	order := bytes.Compare(a.key, b.key)
	if order == 0 {
		order = bytes.Compare(a.Member, b.Member)
	}
	if l.reversed {
		return -order
	}
	return order
}

// narrow leaves in a list only the rows of one tier.
func (l *list) narrow(m *Moment, cuts []cut, tier int) {
	end := func(c *cut) int {
		if c.key == nil {
			return l.span.To
		}
		return l.span.From + l.before(m, m.join(c.key, c.Member, nil))
	}
	span := ordered.Span{From: l.span.From, To: end(&cuts[tier])}
	if tier > 0 {
		span.From = end(&cuts[tier-1])
	}
	l.span = span
}

func (d *Definition) tierNamed(name []byte) (int, error) {
	if i := slices.IndexFunc(d.Tiers, func(t Tier) bool { return t.Name == string(name) }); i >= 0 {
		return i, nil
	}
	var names []string
	for _, t := range d.Tiers {
		names = append(names, t.Name)
	}
	return 0, errUnknown("tier", name, "tiers", names)
}

// tierCuts returns the cuts of a segment of the dimension that tiers are within, or for nil those of the whole.
func (v *View) tierCuts(m *Moment, segment label) []cut {
	if len(v.cut) == 0 || !bytes.Equal(segment, v.cutOf) {
		whole := v.list
		whole.segment(v.table, v.within, segment)
		v.cut, v.cutOf = whole.cuts(m, v.cut[:0]), segment
	}
	return v.cut
}

// ownCuts returns the cuts that hold for all the view's rows, where there are such.
func (v *View) ownCuts(m *Moment) []cut {
	if v.within == 0 {
		return v.tierCuts(m, nil)
	}
	return v.tierCuts(m, v.label)
}

func (v *View) tierOf(m *Moment, row *Row) int {
	var cuts []cut
	if v.within == 0 || v.within == v.dimension {
		cuts = v.ownCuts(m)
	} else if segment := v.entry(row).labels.in(v.within); segment != nil {
		cuts = v.tierCuts(m, segment)
	}
	return slices.IndexFunc(cuts, func(c cut) bool { return c.key == nil || v.compare(row, &c) < 0 })
}

// Tier returns the name of a row's tier, which is empty if it has none.
func (v *View) Tier(m *Moment, row *Row) string {
	if i := v.tierOf(m, row); i >= 0 {
		return v.def.Tiers[i].Name
	}
	return ""
}
