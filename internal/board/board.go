// Package board holds a leaderboard's rules: what a score does to its periods,
// windows and segments, and how each of those is read.
//
// It does no I/O and reads no clock, so the same commands at the same Moments
// give the same board. Callers do the locking, and before any command they bring
// a board that is Due up to date, with CatchUp and then Advance.
//
// Advance is logged like a command, so a follower leaves it to its leader. CatchUp, Tend and
// the mending that reads do are not, and when they are done never changes what a log comes to.
package board

import (
	"iter"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/ordered"
)

// The limits of what a board stores.
const (
	maxNameBytes = 1024
	maxMetaBytes = 4096
	spareBytes   = 16 << 20 // in a collection, for what a write adds after its check
)

// A Board is members' scores under one definition. It must be discarded.
type Board struct {
	def     *Definition
	periods series
	windows []*series

	start, end int64 // of the current period
	closed     int64 // the newest period that has closed
	closing    int64 // the end of the one after that
	publishAt  int64
	tendAt     int64 // when there is work that is not logged

	arrivals int64
	largest  float64 // see overflow.go
	giants   *ordered.Collection

	dimensions      []string    // by number, from 1; empty where one was removed
	inUse           []dimension // the others
	members, hidden *ordered.Collection
	ids, recent     memory
	imports         *ordered.Collection

	published []*Board // the latest first
	seals     []seal
	frozen    int64 // in a copy, the time that it was made

	// Work that is under way.
	loading  *Load
	trimming bool
	cutoff   []byte // fading scores that are worse have to go
	stale    []staleTable
	crowded  bool // a collection may be full
}

// New returns an empty board.
func New(m *Moment, def *Definition) *Board {
	b := &Board{def: def, dimensions: []string{""}, members: ordered.New(ordered.Shape{}), hidden: ordered.New(ordered.Shape{})}
	b.begin(m)
	b.redefine(m, def)
	return b
}

// Definition returns the board's present definition.
func (b *Board) Definition() *Definition { return b.def }

// Alter changes the definition by a merge patch, and reports whether that changed anything.
func (b *Board) Alter(m *Moment, patch []byte) (changed bool, err error) {
	def, err := b.def.Patch(patch)
	if err != nil || string(def.given) == string(b.def.given) {
		return false, err
	}
	added := slices.DeleteFunc(slices.Clone(def.Segments), func(name string) bool { return slices.Contains(b.dimensions, name) })
	if len(b.dimensions)+len(added) > lastDimension+1 {
		return false, errorf("a board can be given at most %d dimensions in its life; create another", lastDimension)
	}
	for _, name := range def.windowNames() {
		if w := def.Windows[name]; !w.equal(b.def.Windows[name]) {
			if err := b.admitWindow(m, name, w, def.Period.History); err != nil {
				return false, err
			}
		}
	}
	if err := b.fetchToClose(m); err != nil {
		return false, err
	}
	b.redefine(m, def)
	return true, nil
}

func (b *Board) redefine(m *Moment, def *Definition) {
	wasDense := b.def.Ranks == dense
	b.def = def
	b.close(m)
	b.redefineDimensions()
	b.windows = slices.DeleteFunc(b.windows, func(s *series) bool {
		if !s.window.equal(def.Windows[s.name]) {
			s.dropBefore(never)
		}
		return s.floor == never
	})
	for s, t := range b.tables() {
		if def.Ranks != dense {
			for i := range t.rankings {
				discard(&t.rankings[i].scores)
				discard(&t.rankings[i].hiddenScores)
			}
		} else if !wasDense {
			b.spoil(s, t, itself)
		}
	}
	for _, name := range def.windowNames() {
		if b.window(name) == nil {
			b.addWindow(m, name, def.Windows[name])
		}
	}
	if b.ids.setLife(m, *def.Dedupe); def.Rate == nil {
		b.recent.clear()
	} else {
		b.recent.setLife(m, def.Rate.Per)
	}
	b.schedule(m)
	b.trimming = def.MaxSize != nil
	_ = b.trim(m)
	b.settle(m)
}

func (b *Board) redefineDimensions() {
	for _, d := range b.inUse {
		if slices.Contains(b.def.dimensions(), b.dimensions[d]) {
			continue
		}
		b.dimensions[d] = ""
		for _, t := range b.tables() {
			t.ranking(d).discard()
		}
	}
	for _, name := range b.def.dimensions() {
		if !slices.Contains(b.dimensions, name) {
			b.dimensions = append(b.dimensions, name)
		}
	}
	b.derive()
}

// derive works out what is not stored.
func (b *Board) derive() {
	b.inUse, b.stale = nil, nil
	for s, t := range b.tables() {
		if len(t.sources) > 0 {
			b.stale = append(b.stale, staleTable{s, t})
		}
	}
	for d, name := range b.dimensions {
		if name != "" {
			b.inUse = append(b.inUse, dimension(d))
		}
	}
}

func (b *Board) dimension(name []byte) (dimension, error) {
	for _, d := range b.inUse {
		if b.dimensions[d] == string(name) {
			return d, nil
		}
	}
	return 0, errUnknown("dimension", name, "segments", b.def.dimensions())
}

func (b *Board) window(name string) *series {
	for _, s := range b.windows {
		if s.name == name {
			return s
		}
	}
	return nil
}

func errUnknown(what string, name []byte, part string, known []string) error {
	if len(known) == 0 {
		return errorf("there is no %s %.64q; a board's definition names them, in %s", what, name, part)
	}
	return errorf("there is no %s %.64q; the board has %.500s", what, name, strings.Join(known, ", "))
}

func (b *Board) tables() iter.Seq2[*series, *table] {
	return func(yield func(*series, *table) bool) {
		for _, s := range slices.Concat([]*series{&b.periods}, b.windows) {
			for _, t := range s.tables {
				if !yield(s, t) {
					return
				}
			}
		}
	}
}

// collections yields all that the board has.
func (b *Board) collections() iter.Seq[*ordered.Collection] {
	return func(yield func(*ordered.Collection) bool) {
		more := true
		b.code(&coder{collection: func(c **ordered.Collection) { more = more && yield(*c) }})
	}
}

// Bytes returns about how much memory the board's rows take. Those in files take none.
func (b *Board) Bytes() (n int) {
	for c := range b.collections() {
		n += c.Memory()
	}
	return n
}

// Discard frees the board.
func (b *Board) Discard() {
	if b.loading != nil {
		defer b.loading.end(0, refuse("NOBOARD", "the board was deleted while it was being loaded"))
	}
	ordered.DiscardAll(slices.Collect(b.collections())...)
}

const errCrowded = Error("OOM a period, a window or the board's IDs would outgrow 8 GiB, the most that each holds; split the board")

func (b *Board) watchRoom(c *ordered.Collection) { b.crowded = b.crowded || !c.HasRoom(spareBytes) }

// admit refuses a write that might not fit. One that was logged is taken, however its pages lie here.
func (b *Board) admit(m *Moment) error {
	if b.crowded && !m.Replay {
		for c := range b.collections() {
			if !c.HasRoom(spareBytes) {
				return errCrowded
			}
		}
		b.crowded = false
	}
	return nil
}
