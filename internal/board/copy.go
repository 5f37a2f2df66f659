package board

import (
	"slices"
)

// A publication, a sealed period and an export are each a copy: a board of its own
// that has a few of the tables. It shares their pages, so making one takes no time.

func (b *Board) copy(m *Moment, wanted func(*series, *table) bool) *Board {
	c := &Board{
		def: b.def, start: b.start, end: never, closed: b.closed, closing: never, publishAt: never, frozen: b.now(m),
		arrivals: b.arrivals, dimensions: slices.Clone(b.dimensions), members: b.members.Fork(), hidden: b.hidden.Fork(),
	}
	fork := func(s *series) *series {
		fork := &series{name: s.name, window: s.window, current: s.current, floor: s.floor}
		for _, t := range s.tables {
			if wanted(s, t) {
				fork.tables = append(fork.tables, t.fork())
			}
		}
		return fork
	}
	c.periods = *fork(&b.periods)
	for _, s := range b.windows {
		c.windows = append(c.windows, fork(s))
	}
	c.derive()
	return c
}

// now returns the time as of which a board's scores are shown.
func (b *Board) now(m *Moment) int64 {
	if b.frozen != 0 {
		return b.frozen
	}
	return max(m.Now, m.Logged)
}

// publish copies the current period and windows. A window that is stale takes along the periods that it is mended from.
func (b *Board) publish(m *Moment) {
	current := b.periods.current
	first := current
	for _, s := range b.windows {
		if t := s.covering(current); t != nil && len(t.sources) > 0 {
			first = min(first, t.first)
		}
	}
	b.published = slices.Insert(b.published, 0, b.copy(m, func(s *series, t *table) bool {
		return t.first <= current && (t.last >= current || s.window == nil && t.n >= first)
	}))
	b.keepPublications(2)
}

func (b *Board) keepPublications(n int) {
	for len(b.published) > n {
		b.published[n].Discard()
		b.published = slices.Delete(b.published, n, n+1)
	}
}

// publication returns the latest for 0 and the one before for 1, or nil.
func (b *Board) publication(age int) *Board {
	if age < len(b.published) {
		return b.published[age]
	}
	return nil
}

// schedule sets the time of the next publication.
func (b *Board) schedule(m *Moment) {
	if b.def.Publish == nil {
		b.publishAt = never
		b.keepPublications(0)
	} else {
		every := int64(*b.def.Publish)
		b.publishAt = m.Now - m.Now%every + every
	}
}

// A seal is a closed period, or window, as it stood when it was sealed.
type seal struct {
	window, unit string // empty for a period
	n            int64
	copy         *Board
}

func sealOf(s *series, n int64) seal {
	if s.window == nil {
		return seal{n: n}
	}
	return seal{window: s.name, unit: s.window.Calendar, n: n}
}

func (b *Board) sealed(s *series, n int64) *Board {
	wanted := sealOf(s, n)
	for _, each := range slices.Backward(b.seals) {
		if wanted.copy = each.copy; wanted == each {
			return each.copy
		}
	}
	return nil
}

// sealedAs finds a window's sealed copy by its id, though the window has since been changed or removed.
func (b *Board) sealedAs(m *Moment, window, id []byte) (sealed *Board, n int64) {
	for _, each := range slices.Backward(b.seals) {
		if each.window == string(window) && each.window != "" && each.copy.id(m, each.copy.window(each.window), each.n) == string(id) {
			return each.copy, each.n
		}
	}
	return nil, 0
}

// Seal keeps a closed period's standings for good, or a window's, and reports whether it had not before.
func (b *Board) Seal(m *Moment, window, id []byte) (bool, error) {
	s, err := b.closingSeries(window)
	if err != nil {
		return false, err
	} else if b.def.Period == nil {
		return false, errorf("only a period that has closed can be sealed, and the board has none in its definition")
	}
	n, err := b.parseID(m, s, id)
	if err != nil || b.sealed(s, n) != nil {
		return false, err
	}
	open := b.closed + 1
	if s.window != nil {
		open = b.numberAt(m, s, b.closing-1)
	}
	if n >= open {
		return false, errorf("%s has not closed yet, so it cannot be sealed; LB.PERIODS lists those that have, and can wait for the next", id)
	} else if n < s.floor {
		return false, errorf("%s is older than the board's history, and has been dropped", id)
	}
	t := s.numbered(n)
	if err := b.ready(m, s, t); err != nil {
		return false, err
	}
	sealed := sealOf(s, n)
	sealed.copy = b.copy(m, func(_ *series, each *table) bool { return each == t })
	sealed.copy.members.Free() // no row of it will ever be labelled again
	b.seals = append(b.seals, sealed)
	return true, nil
}
