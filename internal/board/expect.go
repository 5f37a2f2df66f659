package board

import "github.com/laurel/laurel/internal/ordered"

func expect(l *ordered.Lookahead, c *ordered.Collection, name []byte, rank bool) {
	if c != nil && c.Cold() {
		l.Name(&c.Rows, name, rank)
	}
}

// Live returns the rows of the current period, for a Lookahead, or nil if it has none.
func (b *Board) Live() *ordered.Rows {
	if t := b.periods.covering(b.periods.current); t != nil {
		return &t.entries().Rows
	}
	return nil
}

// Expect tells a Lookahead what a submission for the current period will read. The bytes for that lie in the Moment.
func (b *Board) Expect(m *Moment, l *ordered.Lookahead, s *Submission) {
	if s.ID != nil {
		expect(l, b.ids.rows, idName(m, s.Member, s.ID), false)
	}
	expect(l, b.recent.rows, s.Member, false)
	expect(l, b.members, s.Member, false)
	for _, w := range b.windows {
		if t := w.covering(b.periods.current); t != nil {
			expect(l, t.entries(), s.Member, false)
		}
	}
	rows := b.Live()
	if rows == nil || !rows.Cold() {
		return
	}
	if l.Name(rows, s.Member, true); b.def.Keep != sum {
		if score, err := b.def.parse(m, s.Score); err == nil {
			l.Order(rows, b.def.key(m, &entry{score: score, stamp: stamp{m.Now, b.arrivals + 1}}))
		}
	}
}
