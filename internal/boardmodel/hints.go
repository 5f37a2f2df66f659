package boardmodel

import (
	"maps"
	"slices"
)

// Hints are what a generator needs to make commands that land on something.
type Hints struct {
	Windows, Dimensions, Tiers []string
	TiersWithin                string
	Hidden                     []string
	Cohorts                    []string // of the current period
	Publishes                  bool
	Imported                   map[string]int // rows taken, by file

	Current    string   // the id of the current period, or calendar window
	IDs        []string // of that, its neighbours, and those with scores
	End, Grace int64    // when that ends, and how long it then stays open
	Sealed     []string // likewise ids
	Versions   []string // that LB.WATCH has given
	Times      []int64  // at which something starts or ends: one of those, its grace, or a publication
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
	h.Windows, h.Dimensions = slices.Sorted(maps.Keys(b.windows)), b.dimensions()
	h.TiersWithin, h.Hidden, h.Publishes, h.Imported = b.TiersWithin, slices.Sorted(maps.Keys(b.hidden)), b.Publish > 0, b.imported
	if b.Cohorts != nil {
		h.Cohorts = []string{"1"}
		for within, seats := range b.leagues[b.current()].taken {
			h.Cohorts = append(h.Cohorts, cohortName(within, 1), cohortName(within, (seats-1)/b.Cohorts.Size+1))
		}
		slices.Sort(h.Cohorts)
	}
	for _, s := range b.sealed {
		if s.window == window {
			h.Sealed = append(h.Sealed, s.id)
		}
	}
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
		h.Current, h.End, h.Grace = id, end, int64(b.grace())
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
	if every := int64(b.Publish); every > 0 {
		h.Times = append(h.Times, (m.now/every+1)*every)
	}
	return h
}

// Members returns the names in a view, best first, or none if it cannot be read.
func (m *Model) Members(key string, view ...string) (names []string) {
	refused(func() {
		for _, r := range m.view(key, (*arguments)(&view).viewOptions()).rows {
			names = append(names, r.member)
		}
	})
	return names
}
