package boardmodel

import (
	"maps"
	"slices"
)

// A table is a period or a window as it stood at one time. It shares nothing that
// changes with its board, so a publication or a sealed copy is just a table that was kept.
type table struct {
	*definition
	now    int64
	id     string // empty if it has none
	all    []row  // in no order
	seats  map[string]seat
	hidden set // only a sealed copy has its own
}

// A publication has the current table of each window, and under "" the current period's.
type publication map[string]*table

// A seal outlives its window, whose name may even be given to one of another unit.
type seal struct {
	*table
	window, unit string
}

// sealOf returns the sealed copy of a period, or of a window as it is now defined, or nil.
func (b *board) sealOf(window string, p period) *table {
	for _, s := range b.sealed {
		if s.window == window && s.unit == b.Windows[window].Calendar && s.id == idOf(b.calendarOf(window), p) {
			return s.table
		}
	}
	return nil
}

// sealFor returns the sealed copy that a view names: by the present definition if it can, and else by its id.
func (b *board) sealFor(given options) (t *table) {
	window := given.word("WINDOW", "")
	refused(func() { t = b.sealOf(window, choose(b.calendarOf(window), b.now, given)) })
	for _, s := range slices.Backward(b.sealed) {
		if t == nil && s.window == window && s.id == given.word("PERIOD", "") {
			t = s.table
		}
	}
	require(t != nil, "ERR not sealed")
	return t
}

// calendarOf returns what PERIOD counts in: a window's calendar, or for "" the board's.
func (b *board) calendarOf(window string) calendar {
	if window == "" {
		return b.calendar
	}
	require(b.windows[window] != nil, "ERR unknown window")
	return b.windows[window].calendar
}

// table includes hidden members.
func (b *board) table(window string, p period) *table {
	c := b.calendarOf(window)
	t := &table{definition: b.definition, now: b.now, id: idOf(c, p)}
	switch {
	case p > c.at(b.now):
	case window == "":
		t.all, t.seats = b.periodRows(p), maps.Clone(b.leagues[p].seats)
	default:
		t.all = b.windowRows(b.windows[window], p)
	}
	return t
}

// sameSpan tells a week from its first day, whose id is the same, if a window has been redefined.
func (t *table) sameSpan(other *table, window string) bool {
	return t.id == other.id && (t.id == "" || t.Windows[window].Calendar == other.Windows[window].Calendar)
}

func (b *board) visible(rows []row) []row { return without(b.hidden, rows) }

func without(hidden set, rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return hidden[r.member] })
}

// advance sets the clock. Of the publications that fall due on the way, only the last two can be seen.
func (b *board) advance(now int64) {
	if every := int64(b.Publish); every > 0 {
		for due := max(b.now/every+1, now/every-1) * every; due <= now; due += every {
			b.reach(due)
			latest := publication{"": b.table("", b.current())}
			for name, w := range b.windows {
				latest[name] = b.table(name, w.calendar.at(due))
			}
			b.published = [2]publication{latest, b.published[0]}
		}
	}
	b.reach(now)
}

func (m *Model) seal(args *arguments) Reply {
	key, id, window := args.next(), args.next(), args.options("WINDOW").word("WINDOW", "")
	b := m.existing(key)
	p, firstOpen, firstKept := b.calendarOf(window).named(id), b.firstOpen, b.firstKept
	if b.sealOf(window, p) != nil {
		return integer(0)
	}
	if w := b.windows[window]; w != nil {
		firstOpen, firstKept = w.holding(b.firstOpen), w.firstKept
	}
	require(p < firstOpen && p >= firstKept, "ERR not closed, or dropped")
	t := b.table(window, p)
	t.hidden = maps.Clone(b.hidden)
	b.sealed = append(b.sealed, seal{t, window, b.Windows[window].Calendar})
	return integer(1)
}
