package boardmodel

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
)

// A window holds no scores, only what cannot be told from the periods.
type window struct {
	windowRule
	calendar  calendar // endless for rolling windows and for "all"
	firstKept period
	frozen    map[place]segments
}

// A place is a member's row in one calendar window.
type place struct {
	window period
	member string
}

func (b *board) newWindow(rule windowRule) *window {
	w := &window{windowRule: rule, calendar: endless{}, firstKept: always, frozen: map[place]segments{}}
	if rule.Calendar != "" && rule.Calendar != "all" {
		w.calendar = newWall(rule.Calendar, b.Period)
	}
	if b.Period.History != nil && len(b.periods) > 0 { // what history drops at once cannot overflow
		w.firstKept = b.oldestToKeep(w)
	}
	return w
}

// inherit gives each row in the closed part of a new window the segments of its newest period.
func (b *board) inherit(w *window) {
	for _, p := range slices.Sorted(maps.Keys(b.periods)) {
		for member, r := range b.periods[p] {
			if place, closed := b.closedPlace(w, p, member); closed {
				w.frozen[place] = r.segments
			}
		}
	}
}

// holding returns the calendar window that a period is in. Both are numbered by their starts.
func (w *window) holding(p period) period { return w.calendar.at(int64(p)) }

func (b *board) closedPlace(w *window, p period, member string) (_ place, closed bool) {
	return place{w.holding(p), member}, w.holding(p) < w.holding(b.firstOpen)
}

// oldestToKeep returns the first of a window's calendar windows that history keeps.
func (b *board) oldestToKeep(w *window) period {
	return min(w.holding(b.firstOpen), back(w.calendar, w.calendar.at(b.now), *b.Period.History))
}

// oldestNeeded returns the first period that history must leave for a window.
func (b *board) oldestNeeded(w *window) period {
	switch w.Calendar {
	case "":
		return back(b.calendar, b.current(), w.Last-1)
	case "all":
		return always
	default:
		return w.firstKept
	}
}

// parts returns those of a member's scores that are in a window, weighted, oldest first.
func (b *board) parts(w *window, which period, scores map[period]row) (parts []row) {
	if w.Calendar == "" {
		return b.rollingParts(w, b.current(), 0, scores)
	}
	for _, p := range slices.Sorted(maps.Keys(scores)) {
		if w.holding(p) == which {
			parts = append(parts, scores[p])
		}
	}
	return parts
}

// rollingParts is parts for a rolling window in which the period p has this age.
func (b *board) rollingParts(w *window, p period, age int, scores map[period]row) (parts []row) {
	for ; age < w.Last; p, age = b.calendar.before(p), age+1 {
		if r, ok := scores[p]; ok {
			if w.Weights != nil {
				r.score = r.score.times(new(big.Float).SetInt64(w.Weights[age]))
			}
			parts = append(parts, r)
		}
	}
	slices.Reverse(parts)
	return parts
}

func total(parts []row) row {
	sum := slices.MaxFunc(parts, byTime)
	sum.score = parts[0].score
	for _, part := range parts[1:] {
		sum.score = sum.score.plus(part.score)
	}
	return sum
}

func (b *board) combine(w *window, parts []row) row {
	switch w.Combine {
	case "sum":
		return total(parts)
	case "best":
		return slices.MinFunc(parts, func(x, y row) int { return cmp.Or(b.compare(x.score, y.score), byTime(x, y)) })
	case "worst":
		return slices.MinFunc(parts, func(x, y row) int { return cmp.Or(b.compare(y.score, x.score), byTime(x, y)) })
	default:
		return parts[len(parts)-1]
	}
}

// windowRows returns the rows of one calendar window, or of window 0 of the other kinds, in no order.
func (b *board) windowRows(w *window, which period) (rows []row) {
	for member, scores := range b.scoresByMember() {
		if r, ok := b.windowRow(w, which, member, scores); ok {
			rows = append(rows, r)
		}
	}
	return rows
}

// windowRow deletes from a member's scores those of periods that have not begun.
func (b *board) windowRow(w *window, which period, member string, scores map[period]row) (row, bool) {
	maps.DeleteFunc(scores, func(p period, _ row) bool { return p > b.current() })
	parts := b.parts(w, which, scores)
	if which < w.firstKept || len(parts) == 0 || w.RequireAll && len(parts) < w.Last {
		return row{}, false
	}
	r := b.combine(w, parts)
	r.segments = b.segmentsOf(member)
	if which < w.holding(b.firstOpen) {
		r.segments = w.frozen[place{which, member}]
	}
	return r, true
}

// couldOverflow reports whether a member's scores could be too much for
// a window, now or later, even after some of them were removed.
func (b *board) couldOverflow(scores map[period]row) bool {
	var sums [][]row
	for _, w := range b.windows {
		if w.Combine != "sum" {
			continue
		}
		for age := range w.Last {
			sums = append(sums, b.rollingParts(w, b.current(), age, scores))
		}
		for p := range scores {
			if w.Calendar != "" && w.holding(p) >= w.firstKept {
				sums = append(sums, b.parts(w, w.holding(p), scores))
			}
			for age := 0; age < w.Last && p > b.current(); age++ {
				sums = append(sums, b.rollingParts(w, p, age, scores))
			}
		}
	}
	for _, parts := range sums {
		for _, sign := range []int{-1, 1} {
			signed := slices.Clone(parts)
			for i := range signed {
				signed[i].score = signed[i].score.only(sign)
			}
			if len(signed) > 0 && !b.fits(total(signed).score) {
				return true
			}
		}
	}
	return false
}
