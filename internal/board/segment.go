package board

import (
	"bytes"
	"cmp"

	"github.com/laurel/laurel/internal/ordered"
)

// A member's segments outlast its rows, so a board keeps them in members. But one
// with no period has a single table, and keeps there only those who have no row in it.

// labelsOf returns a member's present segments.
func (b *Board) labelsOf(m *Moment, member []byte) labels {
	if len(b.inUse) == 0 {
		return nil
	}
	var e entry
	if b.def.Period == nil && b.def.find(b.periods.tables[0], member, &e) != 0 {
		return m.clone(b.def.withoutCohort(e.labels))
	}
	var row ordered.Row
	b.members.Get(member, &row)
	return m.clone(row.Value)
}

// relabel returns what a member's segments would be after some moves, and whether that is new.
func (b *Board) relabel(m *Moment, member []byte, segments []Segment) (ls labels, moved bool, err error) {
	ls = b.labelsOf(m, member)
	for i, s := range segments {
		d, err := b.dimension(s.Dimension)
		if err != nil {
			return nil, false, err
		} else if b.def.Cohorts != nil && d == cohortDimension {
			return nil, false, errorf("the board picks each member's cohort; move the member in the dimension that cohorts.within names")
		} else if err := checkName("a segment's value", s.Value); err != nil {
			return nil, false, err
		}
		for _, earlier := range segments[:i] {
			if bytes.Equal(earlier.Dimension, s.Dimension) {
				return nil, false, errorf("the dimension %.64q is given twice; a member has one segment in each", s.Dimension)
			}
		}
		if l := m.label(s.Value); !bytes.Equal(l, ls.in(d)) {
			ls, moved = ls.with(m, d, l), true
		}
	}
	return ls, moved, nil
}

// Move puts a member in a segment, and reports whether it was not there before.
func (b *Board) Move(m *Moment, member []byte, to Segment) (bool, error) {
	ls, moved, err := b.relabel(m, member, []Segment{to})
	if err = cmp.Or(checkName("the member's name", member), err, b.admit(m)); err != nil || !moved {
		return false, err
	}
	b.label(m, member, ls)
	return true, nil
}

// label gives a member other segments, in every table that has not closed.
func (b *Board) label(m *Moment, member []byte, ls labels) {
	b.keepLabels(member, ls)
	var c change
	relabel := func(s *series) {
		for _, t := range s.tables[s.from(b.closed+1):] {
			if b.open(m, &c, t, member); c.old.exists() {
				if c.new.labels = ls; s.window == nil {
					c.new.labels = b.seat(m, t, member, c.old.labels, ls)
				}
				m.stage(&c)
			}
		}
	}
	relabel(&b.periods)
	for _, s := range b.windows {
		relabel(s)
	}
	b.apply(m, member)
}

func (b *Board) keepLabels(member []byte, ls labels) {
	if b.def.Period == nil && has(b.periods.tables[0].entries(), member) {
		b.members.Delete(member)
	} else {
		b.members.Update(0, nil, member, ls)
		b.watchRoom(b.members)
	}
}

// store is write for a member who has those segments from now on.
func (b *Board) store(m *Moment, c *change, member []byte, ls labels, moved bool) {
	if moved && b.def.Period != nil {
		b.keepLabels(member, ls) // first, as a window's new row may ask
	}
	b.write(m, c, member)
	if moved {
		b.label(m, member, ls)
	} else if b.def.Period == nil && len(ls) > 0 && c.old.exists() != c.new.exists() {
		b.keepLabels(member, ls)
	}
}
