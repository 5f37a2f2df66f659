package board

import "cmp"

// Set makes a correction: it gives a member a score in a period, whatever the board's rules and guards say.
func (b *Board) Set(m *Moment, s *Submission, r *Result) (err error) {
	var p plan
	if _, err := b.def.parse(m, s.Score); err != nil {
		return err
	} else if p.period, err = b.chooseForCorrection(m, s.Period); err != nil {
		return err
	} else if err := cmp.Or(b.admit(m), b.admitCorrection(m, s, &p)); err != nil {
		return err
	}
	b.carryOut(m, &p, s, r)
	return nil
}

func (b *Board) chooseForCorrection(m *Moment, period []byte) (int64, error) {
	n, err := b.choose(m, &b.periods, period)
	if err != nil {
		return 0, err
	} else if n > b.periods.current {
		return 0, errorf("the period %.64q has not begun; the current one is %s", period, b.id(m, &b.periods, b.periods.current))
	}
	return n, b.admitPeriod(m, n, true)
}

func (b *Board) admitCorrection(m *Moment, s *Submission, p *plan) error {
	score, err := b.def.parse(m, s.Score)
	if err != nil {
		return err
	} else if b.def.fades() {
		score = b.def.fade(m, score, m.Now)
	}
	if err := b.openPeriod(m, &p.change, p.period, s.Member); err != nil {
		return err
	}
	p.labels = b.labelsOf(m, s.Member)
	if p.new.score, p.new.stamp, p.new.meta = score, (stamp{m.Now, b.arrivals + 1}), s.Meta; b.def.Keep == last {
		p.new.latest = m.Now
	}
	return b.admitPlan(m, p, s.Member)
}

// Remove takes a member out of a period, and reports whether it was there. Nil is the
// current period. If the period has closed, and ifClosed is an error, it returns that instead.
func (b *Board) Remove(m *Moment, member, period []byte, ifClosed error) (bool, error) {
	n, err := b.choose(m, &b.periods, period)
	if err == nil && n <= b.closed {
		err = ifClosed
	}
	if err != nil {
		return false, err
	}
	return b.remove(m, n, member)
}

func (b *Board) remove(m *Moment, n int64, member []byte) (bool, error) {
	var c change
	if err := b.openPeriod(m, &c, n, member); err != nil || !c.old.exists() {
		return false, err
	} else if err := b.fetchToWrite(m, n, nil); err != nil {
		return false, err
	}
	if c.new = (entry{}); b.def.Cohorts != nil {
		c.table.setSeat(m.join([]byte(formerSeats), member, nil), c.old.labels.in(cohortDimension))
	}
	b.store(m, &c, member, b.def.withoutCohort(c.old.labels), false)
	return true, nil
}
