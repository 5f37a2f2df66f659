package board

import (
	"cmp"
	"sort"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/calendar"
)

// calendar returns the calendar of a series that follows one.
func (b *Board) calendar(s *series) calendar.Calendar {
	c := b.def.Period.calendar
	if s.window != nil {
		c.Unit = calendar.Unit(s.window.Calendar)
	}
	return c
}

func (b *Board) numberAt(m *Moment, s *series, at int64) int64 {
	return m.fact(func() int64 { return b.calendar(s).At(at) })
}

func (b *Board) startOf(m *Moment, s *series, n int64) int64 {
	return m.fact(func() int64 { return b.calendar(s).Start(n) })
}

// begin starts a new board's first period.
func (b *Board) begin(m *Moment) {
	b.start, b.end, b.closing = m.Now, never, never
	if b.def.Period == nil || b.def.manual() {
		b.periods.current, b.periods.floor = 1, 1
		b.period(m, 1)
		return
	}
	b.closed, b.closing, b.periods.floor = longBefore, longBefore, b.numberAt(m, &b.periods, calendar.Earliest)
	b.enter(m, b.numberAt(m, &b.periods, m.Now))
}

// period returns a period's table, and makes it if there is none.
func (b *Board) period(m *Moment, n int64) *table {
	if t := b.periods.covering(n); t != nil {
		return t
	}
	start, end := b.start, b.end
	if n != b.periods.current {
		start, end = b.startOf(m, &b.periods, n), b.startOf(m, &b.periods, n+1)
	}
	return b.periods.add(b.def.newTable(n, n, n, start, end))
}

// periodAt returns the period that holds a time. On a manual board, one that is not there is before the floor.
func (b *Board) periodAt(m *Moment, at int64) int64 {
	tables := b.periods.tables
	if b.def.Period == nil || at >= b.start && at < b.end {
		return b.periods.current
	}
	i := sort.Search(len(tables), func(i int) bool { return tables[i].start > at })
	switch {
	case i > 0 && at < tables[i-1].end:
		return tables[i-1].n
	case b.def.manual():
		return longBefore
	}
	return b.numberAt(m, &b.periods, at)
}

// Due returns the time from which the board has something to do: for CatchUp, Advance or Tend.
func (b *Board) Due() int64 {
	at, _ := b.TendAt()
	return min(at, b.advanceAt())
}

// TendAt returns the time from which CatchUp or Tend has something to do, if either will.
func (b *Board) TendAt() (at int64, ok bool) {
	if b.trimming || b.loading != nil {
		return longBefore, true // by any clock, or a follower's could show it half done
	}
	return b.tendAt, b.tendAt < never
}

func (b *Board) advanceAt() int64 { return min(b.end, b.closesAt(), b.publishAt) }

func (b *Board) closesAt() int64 {
	if b.closing == never {
		return never
	}
	return b.closing + int64(b.def.Period.Grace)
}

func (b *Board) plan(m *Moment) {
	// Work that is left counts as due now and no earlier, so that boards take turns at it.
	if b.tendAt = max(m.Now, min(b.ids.due(), b.recent.due())); b.unmended() != nil {
		b.tendAt = m.Now
	}
}

// Advance ends and closes the periods whose time has come, and publishes, and reports whether there was any of that to do.
func (b *Board) Advance(m *Moment) (bool, error) {
	now := m.Now
	if now < b.advanceAt() {
		return false, nil
	} else if err := b.fetchToClose(m); err != nil {
		return false, err
	}
	if now >= b.publishAt {
		// No score has come meanwhile, and only the last two publications can be read.
		every := int64(*b.def.Publish)
		for m.Now = max(b.publishAt, now-now%every-every); m.Now <= now; m.Now += every {
			b.reach(m)
			b.publish(m)
		}
		b.publishAt, m.Now = m.Now, now
	}
	b.reach(m)
	return true, nil
}

func (b *Board) reach(m *Moment) {
	if m.Now >= b.end {
		b.enter(m, b.numberAt(m, &b.periods, m.Now))
	}
	b.settle(m)
}

// enter makes a later period the current one.
func (b *Board) enter(m *Moment, n int64) {
	old := b.periods.current
	if b.periods.current = n; b.def.manual() {
		b.start = m.Now
		b.period(m, n)
	} else {
		b.start, b.end = b.startOf(m, &b.periods, n), b.startOf(m, &b.periods, n+1)
	}
	for _, s := range b.windows {
		b.roll(m, s, old)
	}
}

// close closes the periods whose grace has run out.
func (b *Board) close(m *Moment) {
	if m.Now < b.closesAt() {
		return
	}
	open := b.periodAt(m, m.Now-int64(b.def.Period.Grace))
	// The rows that a window has yet to get must have the segments of before it closed.
	b.finish(m, func(s *series, t *table) bool { return s.window != nil && t.last > b.closed && t.last < open })
	if b.closed = open - 1; b.def.manual() {
		b.closing = b.periods.covering(open).end
	} else {
		b.closing = b.startOf(m, &b.periods, open+1)
	}
}

// settle does what follows from a new period or definition.
func (b *Board) settle(m *Moment) {
	if b.close(m); b.def.Period != nil && b.def.Period.History != nil {
		b.forget(m, *b.def.Period.History)
	}
	b.plan(m)
}

// forget drops what history does not keep. It keeps all the periods of a
// window that it keeps, as a correction to one of them may need the others.
func (b *Board) forget(m *Moment, history int64) {
	floor := min(b.periods.current-history, b.closed+1)
	for _, s := range b.windows {
		if s.window.closes() {
			s.dropBefore(b.windowFloor(m, s, &history))
			floor = min(floor, b.numberAt(m, &b.periods, max(b.startOf(m, s, s.floor), calendar.Earliest)))
		} else {
			floor = min(floor, s.tables[0].first)
		}
	}
	b.periods.dropBefore(floor)
}

// windowFloor returns the oldest of a calendar window's tables that history keeps.
func (b *Board) windowFloor(m *Moment, s *series, history *int64) int64 {
	if history != nil {
		return max(min(s.current-*history, b.numberAt(m, s, b.closing-1)), b.numberAt(m, s, calendar.Earliest))
	}
	return b.numberAt(m, s, calendar.Earliest)
}

// Close ends a manual period, and reports whether it had not ended yet.
func (b *Board) Close(m *Moment, id []byte) (bool, error) {
	if !b.def.manual() {
		return false, errorf(`only a board with "period":{"every":"manual"} is closed by hand`)
	}
	n, err := b.parseID(m, &b.periods, id)
	if err != nil || n < b.periods.current {
		return false, err
	} else if n > b.periods.current {
		return false, errorf("period %d has not begun; the current one is %d", n, b.periods.current)
	}
	b.endManual(m)
	return true, nil
}

func (b *Board) endManual(m *Moment) {
	n := b.periods.current
	b.periods.covering(n).end, b.closing = m.Now, min(b.closing, m.Now)
	b.enter(m, n+1)
	b.settle(m)
}

// choose returns the number that a PERIOD names in a series. Nil is the current one.
func (b *Board) choose(m *Moment, s *series, period []byte) (int64, error) {
	switch {
	case period == nil || is(period, "current"):
		return s.current, nil
	case b.def.Period == nil:
		return 0, errorf("there is no period %.64q: only a board with a period in its definition has any but current", period)
	case s.window != nil && !s.window.closes():
		return 0, errorf("the window %.64q has only the period current, not %.64q; a calendar window has earlier ones", s.name, period)
	case is(period, "previous"):
		return s.current - 1, nil
	case len(period) > 1 && period[0] == '-':
		if back, err := strconv.ParseUint(string(period[1:]), 10, 60); err == nil {
			return max(s.current-int64(back), longBefore), nil
		}
	}
	n, err := b.parseID(m, s, period)
	if err != nil {
		err = Error(err.Error() + "; PERIOD also takes current, previous and -n")
	}
	return n, err
}

func (b *Board) parseID(m *Moment, s *series, id []byte) (int64, error) {
	if b.def.manual() {
		n, err := strconv.ParseInt(string(id), 10, 60)
		if err != nil || n < 1 {
			return 0, errorf("%.64q is not the id of a period; this board's are 1, 2, 3 and so on", id)
		}
		return n, nil
	}
	n, ok := b.calendar(s).ParseID(string(id))
	if !ok {
		return 0, errorf("%.64q is not the id of a period; the current one's is %s", id, b.id(m, s, s.current))
	} else if right := b.id(m, s, n); right != string(id) {
		return 0, errorf("no period has the id %.64q; a near one is %s", id, right)
	}
	return n, nil
}

// id returns the id of a series' table, whether or not that exists. It is empty where there is only one, and before a manual board's first.
func (b *Board) id(m *Moment, s *series, n int64) string {
	switch {
	case b.def.Period == nil || s.window != nil && !s.window.closes():
		return ""
	case b.def.manual() && n < 1:
		return ""
	case b.def.manual():
		return strconv.FormatInt(n, 10)
	case b.calendar(s).Unit == calendar.Hour:
		return b.calendar(s).ID(n, b.startOf(m, s, n))
	}
	return b.calendar(s).ID(n, 0)
}

// A Span is a period, or a calendar window, as replies describe it.
type Span struct {
	ID         string
	Start, End int64
	Endless    bool // a manual period that has not been closed
	Rows       int
}

// Current returns the current period. Its id is empty on a board with none.
func (b *Board) Current(m *Moment) Span {
	span := Span{ID: b.id(m, &b.periods, b.periods.current), Start: b.start, End: b.end, Endless: b.end == never}
	if t := b.periods.covering(b.periods.current); t != nil {
		span.Rows = t.visible().Len()
	}
	return span
}

// Closed lists the closed periods, or a window's closed tables, that have scores and come after an id. Nil names neither.
func (b *Board) Closed(m *Moment, window, after []byte) (spans []Span, err error) {
	s, err := b.closingSeries(window)
	if err != nil {
		return nil, err
	}
	n := int64(longBefore)
	if after != nil && b.def.Period != nil {
		n, err = b.parseID(m, s, after)
	}
	for _, t := range s.tables[s.after(n):] {
		if err = cmp.Or(err, b.ready(m, s, t)); err != nil || t.last > b.closed {
			break
		}
		if t.entries().Len() > 0 {
			spans = append(spans, Span{ID: b.id(m, s, t.n), Start: t.start, End: t.end, Rows: t.visible().Len()})
		}
	}
	return spans, err
}

// series returns a window by name, or the periods for nil.
func (b *Board) series(window []byte) (*series, error) {
	if window == nil {
		return &b.periods, nil
	} else if s := b.window(string(window)); s != nil {
		return s, nil
	}
	return nil, errUnknown("window", window, "windows", b.def.windowNames())
}

func (b *Board) closingSeries(window []byte) (*series, error) {
	s, err := b.series(window)
	if err == nil && s.window != nil && !s.window.closes() {
		return nil, errorf("the window %.64q never closes; only a calendar window of days, weeks, months or years does", s.name)
	}
	return s, err
}

func is(arg []byte, word string) bool {
	return len(arg) == len(word) && strings.EqualFold(string(arg), word)
}
