package board

import (
	"cmp"
	"iter"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// The rows of a table that has closed are history, and the caller may shelve them on
// an image. So before it changes anything, a command fetches each closed table that it may
// read. That fails if an image is damaged. If one has yet to be verified, it gives
// ErrUnready, and the caller sees to the Moment's Unverified files under no lock.

// History yields the collections that may be shelved. Hidden rows are not among them, so hiding changes no image.
func (b *Board) History() iter.Seq[*ordered.Collection] {
	return func(yield func(*ordered.Collection) bool) {
		more, c := true, new(coder)
		c.collection = func(each **ordered.Collection) { more = more && (!c.history || yield(*each)) }
		b.code(c)
	}
}

// InWindows returns the History that every write needs once a period ends: the entries of closed periods in rolling windows.
func (b *Board) InWindows() (entries []*ordered.Collection) {
	first := b.closed + 1
	for _, s := range b.windows {
		if s.window.rolling() {
			first = min(first, s.tables[0].first)
		}
	}
	for _, p := range b.periods.between(first, b.closed) {
		entries = append(entries, p.entries())
	}
	return entries
}

// Warm is that of the first collection that has any to do, among those that are not History.
func (b *Board) Warm() (did bool) {
	c := new(coder)
	c.collection = func(each **ordered.Collection) { did = did || !c.history && (*each).Warm() }
	b.code(c)
	return did
}

// LastClosed returns the number of the newest period that has closed.
func (b *Board) LastClosed() int64 { return b.closed }

// ClosedBytes returns the memory of the tables that have closed since a period did.
func (b *Board) ClosedBytes(since int64) (n int) {
	for _, s := range slices.Concat([]*series{&b.periods}, b.windows) {
		for _, t := range s.between(since+1, b.closed) {
			for c := range t.history() {
				n += c.Memory()
			}
		}
	}
	return n
}

// history yields those of a table's collections that are history once it has closed.
func (t *table) history() iter.Seq[*ordered.Collection] {
	return func(yield func(*ordered.Collection) bool) {
		more := t.seats == nil || yield(t.seats)
		for i := range t.rankings {
			for _, c := range [...]*ordered.Collection{t.rankings[i].rows, t.rankings[i].scores} {
				more = more && (c == nil || yield(c))
			}
		}
	}
}

// fetch opens a collection, if it is shelved.
func (m *Moment) fetch(c *ordered.Collection) error {
	if !c.Shelved() {
		return nil
	} else if file := c.File(); !m.Patient && !file.Verified() {
		if n := len(m.Unverified); n == 0 || m.Unverified[n-1] != file {
			m.Unverified = append(m.Unverified, file)
		}
		return ErrUnready
	} else if err := c.Open(); err != nil {
		return errorf("%v", err)
	}
	return nil
}

// fetch opens a table, which may be nil.
func (b *Board) fetch(m *Moment, t *table) (err error) {
	if t != nil && t.last <= b.closed {
		for c := range t.history() {
			err = cmp.Or(err, m.fetch(c))
		}
	}
	return err
}

// fetchParts opens the entries of some periods, which is all that a window needs of them.
func (b *Board) fetchParts(m *Moment, first, last int64) (err error) {
	for _, p := range b.periods.between(first, min(last, b.closed)) {
		err = cmp.Or(err, m.fetch(p.entries()))
	}
	return err
}

// Fetch opens all of the board's history, as Record and Erase need.
func (b *Board) Fetch(m *Moment) error {
	err := b.fetchUnsealed(m)
	for _, s := range b.seals {
		err = cmp.Or(err, s.copy.fetchUnsealed(m))
	}
	return err
}

func (b *Board) fetchUnsealed(m *Moment) (err error) {
	for _, t := range b.tables() {
		err = cmp.Or(err, b.fetch(m, t))
	}
	for _, p := range b.published {
		err = cmp.Or(err, p.fetchUnsealed(m))
	}
	return err
}

// fetchToMend opens what it takes to mend any member of a table.
func (b *Board) fetchToMend(m *Moment, s *series, t *table) error {
	if t.entries() == nil { // it was dropped
		return nil
	}
	err := b.fetch(m, t)
	if s.window != nil {
		err = cmp.Or(err, b.fetchParts(m, t.first, t.last))
	}
	for _, n := range t.sources {
		err = cmp.Or(err, b.fetchParts(m, n, n))
	}
	return err
}

// fetchToWrite opens what the windows need for a change to a period. Most need no other period.
func (b *Board) fetchToWrite(m *Moment, n int64, part *change) (err error) {
	for _, s := range b.windows {
		t := s.covering(n)
		if t != nil && !s.window.surelyFollows(b.def, part, n == min(t.last, b.periods.current)) {
			err = cmp.Or(err, b.fetchToMend(m, s, t))
		}
		if s.window.rolling() {
			t = s.tables[0]
		}
		if t != nil && len(t.sources) > 0 {
			err = cmp.Or(err, b.fetchToMend(m, s, t))
		}
		err = cmp.Or(err, b.fetch(m, t))
	}
	return err
}

// fetchToClose opens what it takes to finish the windows that may close now: those that are stale, or will be once a period with early scores begins.
func (b *Board) fetchToClose(m *Moment) (err error) {
	early := len(b.periods.between(b.periods.current+1, never-1)) > 0
	for _, s := range b.windows {
		for _, t := range s.tables[s.from(b.closed+1):] {
			if m.Now >= t.end && (early || len(t.sources) > 0) {
				err = cmp.Or(err, b.fetchToMend(m, s, t))
			}
		}
	}
	return err
}

// openPeriod is open for a period, which may have no table.
func (b *Board) openPeriod(m *Moment, c *change, n int64, member []byte) error {
	t := b.periods.covering(n)
	err := b.fetch(m, t)
	if err == nil {
		b.open(m, c, t, member)
	}
	return err
}
