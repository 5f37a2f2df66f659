package boardmodel

import (
	"maps"
	"slices"
)

// Hints are what a generator needs to make commands that land on something.
type Hints struct {
	Windows, Dimensions, Tiers []string

	Current  string   // the id of the current period, or calendar window
	IDs      []string // of that, its neighbours, and those with scores
	Versions []string // that LB.WATCH has given
	Times    []int64  // at which something starts or ends: one of those, or its grace
}

// Now returns the clock's time, in Unix milliseconds.
func (m *Model) Now() int64 { return m.now }

// Hints describes a board, with ids for the named window if it has one.
func (m *Model) Hints(key, window string) (h Hints) {
	h.Versions = slices.Sorted(maps.Keys(m.versions[key]))
	b, ok := m.keys[key].(*board)
	if !ok {
		return h
	}
	h.Windows, h.Dimensions = slices.Sorted(maps.Keys(b.windows)), b.Segments
	for _, t := range b.Tiers {
		h.Tiers = append(h.Tiers, t.Name)
	}
	c, periods := b.calendar, slices.Sorted(maps.Keys(b.periods))
	if w := b.windows[window]; w != nil {
		c = w.calendar
		for i, p := range periods {
			periods[i] = w.holding(p)
		}
	}
	if c != (endless{}) {
		current := c.at(m.now)
		id, _, end := c.describe(current)
		next := current + 1
		if end != forever {
			next = c.at(end)
		}
		h.Current = id
		for _, p := range append(page(periods, max(0, len(periods)-6), 6), c.before(current), current, next) {
			id, start, end := c.describe(p)
			if p >= 1 {
				h.IDs = append(h.IDs, id)
			}
			if end != forever {
				h.Times = append(h.Times, start, end, end+int64(b.grace()))
			}
		}
	}
	return h
}
