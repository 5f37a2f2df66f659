package board

import (
	"math"
	"slices"
	"sort"
)

// Beyond any period's number, and any time, but safe to add to.
const (
	never      = math.MaxInt64 / 2
	longBefore = -never
)

// A series is a board's periods, or the tables of one of its windows. A rolling
// window has only one table, as have a window of all time and a board with no period.
type series struct {
	name    string
	window  *Window  // nil for the periods
	tables  []*table // oldest first; most are made for their first score
	current int64
	floor   int64 // the tables before it are dropped for good
}

// from returns the index of the first table that covers a period, or a later one.
func (s *series) from(period int64) int {
	n := len(s.tables)
	if n < 2 || s.tables[n-2].last < period { // most calls are for the newest
		if n > 0 && s.tables[n-1].last >= period {
			return n - 1
		}
		return n
	}
	return sort.Search(n, func(i int) bool { return s.tables[i].last >= period })
}

// covering returns the table that covers a period, or nil.
func (s *series) covering(period int64) *table {
	if i := s.from(period); i < len(s.tables) && s.tables[i].first <= period {
		return s.tables[i]
	}
	return nil
}

// between returns the tables of the periods from first to last.
func (s *series) between(first, last int64) []*table {
	return s.tables[s.from(first):s.from(max(first, last+1))]
}

// after returns the index of the first table whose number is above n.
func (s *series) after(n int64) int {
	return sort.Search(len(s.tables), func(i int) bool { return s.tables[i].n > n })
}

func (s *series) numbered(n int64) *table {
	if last := len(s.tables) - 1; last >= 0 && s.tables[last].n == n {
		return s.tables[last]
	} else if i := s.after(n); i > 0 && s.tables[i-1].n == n {
		return s.tables[i-1]
	}
	return nil
}

func (s *series) add(t *table) *table {
	s.tables = slices.Insert(s.tables, s.after(t.n), t)
	return t
}

func (s *series) dropBefore(n int64) {
	s.floor = max(s.floor, n)
	dropped := s.after(s.floor - 1)
	for _, t := range s.tables[:dropped] {
		t.discard()
	}
	s.tables = slices.Delete(s.tables, 0, dropped)
}
