package board

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
)

// Each manual period has a table, so a mistyped number must not make millions.
const maxRestoredPeriods = 1 << 16

// RestorePeriod makes a manual period the current one, as if it had begun at a past time.
func (b *Board) RestorePeriod(m *Moment, id []byte, start int64) error {
	if !b.def.manual() {
		return errorf(`only a board with "period":{"every":"manual"} has periods that begin by hand`)
	}
	n, err := b.parseID(m, &b.periods, id)
	switch current := b.periods.current; {
	case err != nil:
		return err
	case n < current || n > current+maxRestoredPeriods:
		return errorf("periods are restored in order, at most %d apart, and the current one is %d", maxRestoredPeriods, current)
	case start > m.Now || start < b.start && current > 1:
		return errorf("a period begins after the one before it, and not in the future")
	case start < b.start:
		b.start, b.periods.tables[0].start = start, start
	}
	now := m.Now
	for m.Now = start; b.periods.current < n; {
		b.endManual(m)
	}
	m.Now = now
	b.settle(m)
	return nil
}

// RestoreRow puts back a row as a mirror has it, whatever the board's rules and guards say. Its
// time and arrival give it its old place among ties. Fading scores, as of a time, come best first.
func (b *Board) RestoreRow(m *Moment, s *Submission, d *Details, asOf int64) (err error) {
	var p plan
	if p.period, err = b.chooseForCorrection(m, s.Period); err != nil {
		return err
	} else if d.Arrival < 1 || d.Arrival > timeMask/2 {
		return errorf("the arrival %d is none that a board gives", d.Arrival)
	}
	var cohort []byte
	for _, each := range d.Segments {
		if b.def.Cohorts != nil && string(each.Dimension) == cohortName {
			cohort = each.Value
			continue
		}
		in, err := b.dimension(each.Dimension)
		if err = cmp.Or(err, checkName("a segment's value", each.Value)); err != nil {
			return err
		}
		p.labels = p.labels.with(m, in, m.label(each.Value))
	}
	group, number, err := b.def.splitCohort(m, cohort)
	if err != nil {
		return err
	}
	// A row that is put back may share its stamp with another period's, and then a window cannot follow it.
	if err := cmp.Or(b.openPeriod(m, &p.change, p.period, s.Member), b.fetchToWrite(m, p.period, nil)); err != nil {
		return err
	}
	if p.new = (entry{stamp: stamp{d.At, d.Arrival}, labels: p.labels, meta: d.Meta}); b.def.Keep == last {
		p.new.latest = d.At
	}
	if p.new.score, err = b.restoredScore(m, p.table, s.Score, asOf); err != nil {
		return err
	} else if p.old.exists() || b.def.Ties != byName && p.table.visible().all.Prefixed(b.def.key(m, &p.new)).Len() > 0 {
		return errorf("the period already has a row of that member, or with that score, time and arrival")
	} else if err := b.admitPlan(m, &p, s.Member); err != nil {
		return err
	}

	if p.table = b.period(m, p.period); cohort != nil {
		p.new.labels = p.labels.with(m, cohortDimension, m.label(cohort))
	}
	b.arrivals = max(b.arrivals, d.Arrival)
	b.noteSize(m, s.Member, p.new.score)
	if b.def.Period != nil && len(p.labels) > 0 {
		b.keepLabels(s.Member, p.labels)
	}
	if b.store(m, &p.change, s.Member, p.labels, false); cohort != nil {
		seated := p.table.rankingOf(cohortDimension).rows.Prefixed(m.label(cohort)).Len()
		name := m.join([]byte(groupSeats), group, nil)
		p.table.setTaken(m, name, max(p.table.taken(m, name), (number-1)*b.def.Cohorts.Size+min(int64(seated), b.def.Cohorts.Size)))
	}
	return nil
}

// splitCohort reads a cohort's name, such as gold/2, on a board that has cohorts.
func (d *Definition) splitCohort(m *Moment, cohort []byte) (group label, number int64, err error) {
	if d.Cohorts == nil {
		return nil, 0, nil
	}
	cut := bytes.LastIndexByte(cohort, '/') + 1
	if number, err = strconv.ParseInt(string(cohort[cut:]), 10, 32); err != nil || number < 1 || cut > maxNameBytes+1 || number-1 > timeMask/d.Cohorts.Size {
		return nil, 0, errorf("a row of this board needs a cohort, such as SEGMENT cohort gold/2")
	}
	return bytes.TrimSuffix(m.label(cohort[:cut]), []byte{0}), number, nil
}

// restoredScore reads a score. One that fades was rounded, maybe to zero, so it is made to stay below the rows before it.
func (b *Board) restoredScore(m *Moment, t *table, text []byte, asOf int64) ([]byte, error) {
	if !b.def.fades() {
		return b.def.parse(m, text)
	}
	field := &b.def.Fields[0]
	stored, err := field.parse(nil, text)
	if err != nil || field.approximate(stored) < 0 {
		return nil, refuse(badScore, "%.64q is not a score that this board shows", text)
	}
	least := 0.25
	if field.Type == float {
		least = math.SmallestNonzeroFloat64
	}
	score := b.def.fadingAt(m, max(field.approximate(stored), least), asOf).store(m)
	if rows := t.entries(); rows.Len() > 0 {
		if worst := rows.At(rows.Len() - 1).Key[:fadingBytes]; bytes.Compare(score, worst) <= 0 {
			f := loadFading(worst)
			score = fadingOf(math.Nextafter(f.fraction, 0), f.power).store(m)
		}
	}
	return score, nil
}
