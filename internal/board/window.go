package board

import (
	"bytes"
	"reflect"
)

func (w *Window) equal(other *Window) bool { return reflect.DeepEqual(w, other) }

// weight returns what a period counts for, that many periods before the window's newest.
func (w *Window) weight(age int64) int64 {
	if w.Weights == nil {
		return 1
	}
	return w.Weights[age]
}

// addWindow adds a window, to be built from the periods that there are.
func (b *Board) addWindow(m *Moment, name string, w *Window) {
	s := &series{name: name, window: w, floor: longBefore}
	if b.windows = append(b.windows, s); w.closes() {
		s.floor = b.windowFloorAt(m, s, b.def.Period.History)
	} else {
		s.add(b.def.newTable(0, longBefore, never, longBefore, never))
	}
	b.roll(m, s, longBefore)
}

func (b *Board) windowFloorAt(m *Moment, s *series, history *int64) int64 {
	s.current = b.numberAt(m, s, b.start)
	return b.windowFloor(m, s, history)
}

// roll takes into a window the periods that have begun since an earlier one was current, and lets older ones out.
func (b *Board) roll(m *Moment, s *series, old int64) {
	current, w := b.periods.current, s.window
	if w.closes() {
		s.current = b.numberAt(m, s, b.start)
	} else if w.rolling() {
		t := s.tables[0]
		first := current - *w.Last + 1
		switch {
		case w.RequireAll || first > old:
			t.discard()
			*t = *b.def.newTable(0, 0, 0, longBefore, never)
		case w.Weights != nil:
			b.spoil(s, t, itself)
		default:
			for _, leaving := range b.periods.between(t.first, first-1) {
				b.spoil(s, t, leaving.n)
			}
		}
		t.first, t.last = first, current
	}
	for _, p := range b.periods.between(old+1, current) {
		if p.entries().Len() > 0 {
			b.spoil(s, b.windowOver(m, s, p), p.n)
		}
	}
}

// windowOver returns the window's table that covers a period, and makes it if there should be one.
func (b *Board) windowOver(m *Moment, s *series, p *table) *table {
	if t := s.covering(p.n); t != nil || !s.window.closes() {
		return t
	}
	n := b.numberAt(m, s, p.start)
	if n < s.floor {
		return nil
	}
	start, end := b.startOf(m, s, n), b.startOf(m, s, n+1)
	return s.add(b.def.newTable(n, b.numberAt(m, &b.periods, start), b.numberAt(m, &b.periods, end-1), start, end))
}

// follow stages what a change to a period does to a window, if the two changes'
// old entries are enough to tell, and reports whether they were.
func (b *Board) follow(m *Moment, s *series, c, part *change) bool {
	w, old, now := s.window, &part.old, &part.new
	shown := c.old.exists() && old.exists() && c.old.stamp == old.stamp // the window has the old part's time
	var take bool
	switch weight := w.weight(c.table.last - part.table.n); {
	case !c.old.exists() && (!now.exists() || w.RequireAll && old.exists()):
		return true
	case !now.exists() || !c.old.exists() && w.RequireAll:
		return false
	case w.Combine == sum:
		// A sum of floats depends on their order.
		if take = !c.old.exists() || !now.stamp.before(c.old.stamp); shown && !take || c.old.exists() && b.def.hasFloat() {
			return false
		}
		if c.new.score = b.def.add(m, c.old.score, now.score, weight); old.exists() {
			c.new.score = b.def.add(m, c.new.score, old.score, -weight)
		}
	case w.Combine == last:
		if take = !c.old.exists() || shown || part.table.n == min(c.table.last, b.periods.current); !take {
			return false
		}
	default:
		if take = !c.old.exists() || w.prefers(now, &c.old); shown && !take {
			return false
		}
	}
	if take {
		w.take(&c.new, now)
	}
	if !c.old.exists() {
		c.new.labels = b.def.withoutCohort(now.labels)
	}
	m.stage(c)
	return true
}

// surelyFollows reports whether follow will succeed for a change to a period, whatever the window holds. It does not know a nil one.
func (w *Window) surelyFollows(d *Definition, part *change, newest bool) bool {
	switch {
	case part == nil || w.RequireAll:
		return false
	case w.Combine == sum:
		return !d.hasFloat() && (!part.old.exists() || !part.new.stamp.before(part.old.stamp))
	case w.Combine == last:
		return newest
	}
	return !part.old.exists() || w.prefers(&part.new, &part.old)
}

// prefers reports whether a window of the best or the worst shows one part before another.
func (w *Window) prefers(part, other *entry) bool {
	order := bytes.Compare(part.score, other.score)
	return order == 0 && part.stamp.before(other.stamp) || order != 0 && order < 0 == (w.Combine == best)
}

// take gives a window's entry the time and meta of a part, and its score unless it is a sum.
func (w *Window) take(e, part *entry) {
	if e.stamp, e.meta = part.stamp, part.meta; w.Combine != sum {
		e.score = part.score
	}
}

// combine stages a member's entry in a window as the periods have it.
func (b *Board) combine(m *Moment, s *series, c *change, member []byte) {
	w, t := s.window, c.table
	var e, part entry
	var parts int64
	for _, p := range b.periods.between(t.first, min(t.last, b.periods.current)) {
		if b.def.find(p, member, &part) == 0 {
			continue
		}
		if parts++; parts == 1 || w.Combine == last || w.Combine == sum && e.stamp.before(part.stamp) || w.Combine != sum && w.prefers(&part, &e) {
			w.take(&e, &part)
		}
		if e.labels = b.def.withoutCohort(part.labels); w.Combine == sum {
			e.score = b.def.add(m, e.score, part.score, w.weight(t.last-p.n))
		}
	}
	switch {
	case parts == 0 || w.RequireAll && parts < *w.Last:
		e = entry{}
	case c.old.exists():
		e.labels = c.old.labels
	case t.last > b.closed:
		e.labels = b.labelsOf(m, member)
	}
	c.new = e
	m.stage(c)
}

// write makes a change to a period, and what follows from it in every window.
func (b *Board) write(m *Moment, part *change, member []byte) {
	windows := b.windows
	if part.table.n > b.periods.current || part.new.stamp == part.old.stamp && bytes.Equal(part.new.score, part.old.score) {
		windows = nil
	}
	tables := make([]*table, 0, maxWindows)
	for _, s := range windows {
		t := s.covering(part.table.n)
		if t == nil && !part.old.exists() {
			t = b.windowOver(m, s, part.table)
		}
		if tables = append(tables, t); s.window.rolling() {
			t = s.tables[0] // the period may be one that it is letting out
		}
		if t != nil && len(t.sources) > 0 {
			b.mend(m, s, t, member)
		}
	}
	m.stage(part)
	var c change
	for i, t := range tables {
		if t == nil {
			continue
		}
		if b.open(m, &c, t, member); !b.follow(m, windows[i], &c, part) {
			b.apply(m, member)
			b.combine(m, windows[i], &c, member)
		}
	}
	b.apply(m, member)
}
