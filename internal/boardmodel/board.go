package boardmodel

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

type board struct {
	*definition
	written object
	now     int64

	calendar  calendar
	periods   map[period]map[string]row
	firstOpen period // this and firstKept only ever grow
	firstKept period
	windows   map[string]*window

	arrivals int
	present  map[string]segments // by member
	receipts map[[2]string]receipt
	counted  map[string][]int64 // until when each of a member's submissions counts towards the rate
	hidden   set
	leagues  map[period]league
	imported map[string]int // rows taken, by file

	published [2]publication // the latest, and the one before
	sealed    []seal         // oldest first
}

// segments are a member's values by dimension. They are replaced, never changed.
type segments map[string]string

type row struct {
	member  string
	score   score
	time    int64
	arrival int
	meta    *string

	latest   int64    // the greatest time of a submission, even one that changed nothing
	segments segments // in a stored row, nil until its period closes
	cohort   string   // not in a stored row
	blank    bool     // erased from a sealed copy; the name is kept only to hold its place
}

func (r row) segment(dimension string) string {
	if dimension == "cohort" && r.cohort != "" {
		return r.cohort
	}
	return r.segments[dimension]
}

func (r row) is(member string) bool { return r.member == member && !r.blank }

// A receipt is what is remembered of a member's ID.
type receipt struct {
	period period
	until  int64
}

func newBoard(written object, now int64) *board {
	b := &board{
		definition: parseDefinition(written), written: written, calendar: endless{},
		periods: map[period]map[string]row{}, firstOpen: always, firstKept: always, windows: map[string]*window{},
		present: map[string]segments{}, receipts: map[[2]string]receipt{}, counted: map[string][]int64{},
		hidden: set{}, leagues: map[period]league{}, imported: map[string]int{},
	}
	if b.Period != nil && b.Period.Every == "manual" {
		b.calendar = &manual{starts: []int64{now}}
	} else if b.Period != nil {
		b.calendar = newWall(b.Period.Every, b.Period)
	}
	for name, rule := range b.Windows {
		b.windows[name] = b.newWindow(rule)
	}
	b.reach(now)
	return b
}

func (b *board) current() period { return b.calendar.at(b.now) }

// reach closes and drops what is due. Nothing else happens between two settings
// of the clock, so the members' present segments are those that they had at each closing.
func (b *board) reach(now int64) {
	b.now = now
	b.closeDue()
	if b.Period != nil && b.Period.History != nil {
		needed := min(b.firstOpen, back(b.calendar, b.current(), *b.Period.History))
		for _, w := range b.windows {
			w.firstKept = max(w.firstKept, b.oldestToKeep(w))
			needed = min(needed, b.oldestNeeded(w))
		}
		b.firstKept = max(b.firstKept, needed)
	}
	maps.DeleteFunc(b.periods, func(p period, _ map[string]row) bool { return p < b.firstKept })
	maps.DeleteFunc(b.leagues, func(p period, _ league) bool { return p < b.firstKept })
	for p, rows := range b.periods {
		for _, r := range rows {
			if p < b.firstOpen {
				b.put(p, r)
			}
		}
	}
}

func (b *board) closeDue() {
	b.firstOpen = max(b.firstOpen, b.calendar.at(b.now-int64(b.grace())))
	if _, ok := b.calendar.(*manual); ok {
		b.firstOpen = max(b.firstOpen, 1)
	}
}

// put stores a row. Wherever it is new in something closed, it takes the member's segments for good.
func (b *board) put(p period, r row) {
	if p < b.firstOpen && r.segments == nil {
		r.segments = b.segmentsOf(r.member)
	}
	if b.periods[p] == nil {
		b.periods[p] = map[string]row{}
	}
	b.periods[p][r.member] = r
	b.seat(p, r.member)
	for _, w := range b.windows {
		if place, closed := b.closedPlace(w, p, r.member); closed && w.frozen[place] == nil {
			w.frozen[place] = b.segmentsOf(r.member)
		}
	}
}

func (b *board) drop(p period, member string) {
	delete(b.periods[p], member)
	for _, w := range b.windows {
		if place, closed := b.closedPlace(w, p, member); closed && len(b.parts(w, place.window, b.scoresOf(member))) == 0 {
			delete(w.frozen, place)
		}
	}
}

// trim applies max_size.
func (b *board) trim() {
	for p, rows := range b.periods {
		if p >= b.firstOpen && b.MaxSize > 0 && len(rows) > b.MaxSize {
			for _, r := range page(b.ranked(b.visible(b.periodRows(p))), b.MaxSize, forever) {
				b.drop(p, r.member)
			}
		}
	}
}

// segmentsOf is never nil.
func (b *board) segmentsOf(member string) segments {
	if b.present[member] == nil {
		return segments{}
	}
	return b.present[member]
}

func (b *board) scoresOf(member string) map[period]row {
	scores := map[period]row{}
	for p, rows := range b.periods {
		if r, ok := rows[member]; ok {
			scores[p] = r
		}
	}
	return scores
}

func (b *board) scoresByMember() map[string]map[period]row {
	all := map[string]map[period]row{}
	for _, rows := range b.periods {
		for member := range rows {
			if all[member] == nil {
				all[member] = b.scoresOf(member)
			}
		}
	}
	return all
}

// periodRows returns a period's rows, in no order.
func (b *board) periodRows(p period) (rows []row) {
	for _, r := range b.periods[p] {
		rows = append(rows, b.labelled(p, r))
	}
	return rows
}

// labelled returns a stored row as it is read.
func (b *board) labelled(p period, r row) row {
	if p >= b.firstOpen {
		r.segments = b.segmentsOf(r.member)
	}
	r.cohort = b.leagues[p].seats[r.member].cohort
	return r
}

// byTime is negative if a was reached first.
func byTime(a, b row) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.arrival, b.arrival))
}

// order is negative if x ranks above y.
func (d *definition) order(x, y row) int {
	switch order := d.compare(x.score, y.score); {
	case order != 0:
		return order
	case d.sortedSet:
		return strings.Compare(y.member, x.member)
	case d.Ties == "name":
		return strings.Compare(x.member, y.member)
	case d.Ties == "last":
		return byTime(y, x)
	default:
		return byTime(x, y)
	}
}

// redefined returns the board under an altered definition. It touches
// nothing that the two share until it knows that the change is accepted.
func (b *board) redefined(written object) *board {
	next := *b
	next.definition, next.written, next.windows = parseDefinition(written), written, map[string]*window{}
	for name, rule := range next.Windows {
		next.windows[name] = b.windows[name]
		if !reflect.DeepEqual(rule, b.Windows[name]) {
			next.windows[name] = next.newWindow(rule)
		}
	}
	for _, scores := range next.scoresByMember() {
		require(!next.couldOverflow(scores), "ERR a window could overflow")
	}
	if next.Rate == nil {
		clear(next.counted)
	} else if b.Rate != nil {
		for _, counted := range next.counted {
			for i := range counted {
				counted[i] = b.extend(counted[i], next.Rate.Per-b.Rate.Per)
			}
		}
	}
	for id, r := range next.receipts {
		next.receipts[id] = receipt{r.period, b.extend(r.until, *next.Dedupe-*b.Dedupe)}
	}
	if next.Publish == 0 {
		next.published = [2]publication{}
	}
	next.closeDue()
	for name, w := range next.windows {
		if w != b.windows[name] {
			next.inherit(w)
		}
	}
	next.forgetOtherDimensions()
	next.advance(b.now)
	next.trim()
	return &next
}

func (b *board) forgetOtherDimensions() {
	known := func(s segments) segments {
		s = maps.Clone(s)
		maps.DeleteFunc(s, func(dimension, _ string) bool { return !slices.Contains(b.Segments, dimension) })
		return s
	}
	for member, s := range b.present {
		b.present[member] = known(s)
	}
	for _, rows := range b.periods {
		for member, r := range rows {
			r.segments = known(r.segments)
			rows[member] = r
		}
	}
	for _, w := range b.windows {
		for place, s := range w.frozen {
			w.frozen[place] = known(s)
		}
	}
}

// extend moves a time that has not passed yet. One that is moved into the past stays there.
func (b *board) extend(until int64, by duration) int64 {
	if until <= b.now {
		return until
	}
	return until + int64(by)
}
