package board

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/laurel/laurel/internal/ordered"
)

// A cohort is a segment that the board picks, and that only a period's rows have.
// A period's seats say how many have joined each group of cohorts, and which cohort each removed member had.
const (
	cohortName                = "cohort"
	cohortDimension dimension = 1

	groupSeats  = "g"
	formerSeats = "m"
)

// nameless reports whether a dimension's strings leave out the name. Every member
// has a cohort, so that saves much, and a cohort has few rows to find names for.
func (d *Definition) nameless(in dimension) bool {
	return in == cohortDimension && d.Cohorts != nil && d.Ties != byName
}

// withoutCohort returns the labels that are a member's own.
func (d *Definition) withoutCohort(ls labels) labels {
	if d.Cohorts != nil && len(ls) > 0 && dimension(ls[0]) == cohortDimension {
		return ls[1+len(labelAt(ls[1:])):]
	}
	return ls
}

// seat returns the labels of a member's row in a period: its own, and the cohort that it has there, or now joins.
func (b *Board) seat(m *Moment, t *table, member []byte, old, own labels) labels {
	if b.def.Cohorts == nil {
		return own
	}
	var group []byte
	if d := dimension(slices.Index(b.dimensions, b.def.Cohorts.Within)); own.in(d) != nil { // no name finds 0, which no label has
		group = m.join(bytes.TrimSuffix(own.in(d), []byte{0}), []byte("/"), nil)
	}
	cohort := old.in(cohortDimension)
	if cohort == nil {
		if cohort = t.formerCohort(m, member); cohort != nil {
			t.seats.Delete(m.join([]byte(formerSeats), member, nil))
		}
	}
	if cohort == nil || m.Now < t.end && !bytes.Equal(cohort[:bytes.LastIndexByte(cohort, '/')+1], group) {
		name := m.join([]byte(groupSeats), group, nil)
		taken := t.taken(m, name)
		t.setTaken(m, name, taken+1)
		cohort = m.join(group, strconv.AppendInt(m.room(20), taken/b.def.Cohorts.Size+1, 10), []byte{0})
	}
	return own.with(m, cohortDimension, cohort)
}

func (t *table) taken(m *Moment, group []byte) int64 {
	n, _ := binary.Varint(t.seatNamed(m, group))
	return n
}

func (t *table) setTaken(m *Moment, group []byte, n int64) {
	t.setSeat(group, binary.AppendVarint(m.room(binary.MaxVarintLen64), n))
}

func (t *table) seatNamed(m *Moment, name []byte) []byte {
	var row ordered.Row
	rowsOf(t.seats).Get(name, &row)
	return m.clone(row.Value)
}

func (t *table) setSeat(name, value []byte) {
	if t.seats == nil {
		t.seats = ordered.New(ordered.Shape{})
	}
	t.seats.Update(0, nil, name, value)
}

func (t *table) formerCohort(m *Moment, member []byte) label {
	return t.seatNamed(m, m.join([]byte(formerSeats), member, nil))
}

// cohortOf returns a member's cohort in a period, which may be nil, if it has one.
func (b *Board) cohortOf(m *Moment, t *table, member []byte) label {
	var e entry
	if b.def.find(t, member, &e) != 0 || t == nil {
		return m.clone(e.labels.in(cohortDimension))
	}
	return t.formerCohort(m, member)
}
