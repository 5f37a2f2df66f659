package board

import (
	"cmp"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// A Selector says which rows to read. What was not given is nil.
type Selector struct {
	Period, Window, Tier []byte
	Segment              Segment
	Cohort               []byte // a member
	Published, Sealed    bool
	Change               bool // will be asked for
}

// A View is the rows that a Selector chose. It lasts until the board changes.
type View struct {
	list
	live      *Definition // the board's, where the rows may be a copy's
	board     *Board      // nil for a missing key
	sealed    bool
	series    *series
	n         int64
	table     *table // nil if there is none, as for a sorted set
	set       *ordered.Collection
	dimension dimension

	tier   int       // or -1
	within dimension // whose segments tiers are cut on, if any
	cut    []cut
	cutOf  label

	earlier    *View // the same view of an earlier publication
	hasEarlier bool
}

// sortedSet stands for the rules of any sorted set.
var sortedSet = func() *Board {
	def, _ := Parse([]byte(`{"fields":[{"type":"float","order":"asc"}],"ties":"name"}`))
	return &Board{def: def, hidden: ordered.New(ordered.Shape{})}
}()

// OfNothing makes v a view of a missing key.
func (v *View) OfNothing() {
	*v = View{list: list{def: sortedSet.def}, live: sortedSet.def, tier: -1}
	v.segment(nil, 0, nil)
}

// OfSortedSet makes v a view of rows whose keys are the number.Word of a score.
func (v *View) OfSortedSet(m *Moment, rows *ordered.Collection, s *Selector) error {
	err := v.Of(m, sortedSet, s)
	v.set, v.rows.all, v.span.To, v.reversed = rows, &rows.Rows, rows.Len(), true
	return err
}

// Of makes v a view of a board.
func (v *View) Of(m *Moment, b *Board, s *Selector) (err error) {
	if v.live, v.sealed, v.hasEarlier = b.def, s.Sealed, false; s.Published || s.Sealed {
		err = v.ofCopy(m, b, s)
	} else if err = v.resolve(m, b, s); err == nil {
		err = v.open(m, s)
	}
	if err != nil || !s.Change || s.Sealed {
		return err
	}
	if s.Published {
		return v.compareWith(m, b.publication(1), *s)
	}
	return v.compareWith(m, b.publication(0), *s)
}

func (v *View) ofCopy(m *Moment, b *Board, s *Selector) error {
	switch {
	case s.Published && (s.Sealed || s.Period != nil):
		return errorf("PUBLISHED reads the period that was current then, so it goes with neither PERIOD nor SEALED")
	case s.Published && b.def.Publish == nil:
		return errorf(`PUBLISHED needs a board that publishes; give its definition an interval, such as "publish":"10m"`)
	case s.Sealed:
		return v.ofSeal(m, b, s)
	}
	if latest := b.publication(0); latest != nil && v.resolve(m, b, s) == nil && v.resolve(m, latest, s) == nil {
		return v.open(m, s)
	}
	// It may name what the board has had only since then.
	err := v.resolve(m, b, s)
	v.table = nil
	v.segment(nil, 0, nil)
	return err
}

func (v *View) ofSeal(m *Moment, b *Board, s *Selector) error {
	var sealed *Board
	err := v.resolve(m, b, &Selector{Period: s.Period, Window: s.Window})
	n := v.n
	if err == nil {
		sealed = b.sealed(v.series, n)
	}
	if sealed == nil && s.Window != nil {
		sealed, n = b.sealedAs(m, s.Window, s.Period)
	}
	if sealed == nil {
		return cmp.Or(err, errorf("that period has no sealed copy; name a closed one with PERIOD, and seal it first with LB.SEAL"))
	} else if err := v.resolve(m, sealed, s); err != nil {
		return err
	}
	v.n = n
	return v.open(m, s)
}

// resolve finds what a selector's names mean on a board.
func (v *View) resolve(m *Moment, b *Board, s *Selector) (err error) {
	v.board, v.def, v.now, v.dimension, v.tier, v.within, v.cut = b, b.def, b.now(m), 0, -1, 0, v.cut[:0]
	if v.series, err = b.series(s.Window); err != nil {
		return err
	}
	if v.n, err = b.choose(m, v.series, s.Period); err != nil {
		return err
	}
	if s.Segment.Dimension != nil || s.Cohort != nil {
		if err := v.resolveSegment(b, s); err != nil {
			return err
		}
	}
	if b.def.TiersWithin != nil {
		v.within, _ = b.dimension([]byte(*b.def.TiersWithin))
	}
	if s.Tier == nil {
		return nil
	} else if v.tier, err = b.def.tierNamed(s.Tier); err == nil && v.within != 0 && v.within != v.dimension {
		return errorf("the board's tiers are cut within each %.64q, so TIER needs a SEGMENT of that, or a COHORT", *b.def.TiersWithin)
	}
	return err
}

func (v *View) resolveSegment(b *Board, s *Selector) (err error) {
	switch {
	case s.Cohort == nil:
		if v.dimension, err = b.dimension(s.Segment.Dimension); err == nil {
			err = checkName("a segment's value", s.Segment.Value)
		}
	case s.Segment.Dimension != nil:
		return errorf("a cohort is a segment; give SEGMENT or COHORT, not both")
	case b.def.Cohorts == nil:
		return errorf(`COHORT needs a board with cohorts in its definition, such as "cohorts":{"size":30}`)
	default:
		v.dimension = cohortDimension
	}
	if err == nil && b.def.Cohorts != nil && v.dimension == cohortDimension && s.Window != nil {
		return errorf("cohorts go by period, so a window has none; leave out WINDOW")
	}
	return err
}

// open finds the rows that have been resolved.
func (v *View) open(m *Moment, s *Selector) error {
	if v.table = nil; v.n <= v.series.current {
		v.table = v.series.numbered(v.n)
	}
	if err := cmp.Or(v.board.fetch(m, v.table), v.board.ready(m, v.series, v.table)); err != nil {
		return err
	}
	var l label
	if s.Cohort != nil {
		l = v.board.cohortOf(m, v.table, s.Cohort)
	}
	if l == nil && v.dimension != 0 {
		l = m.label(s.Segment.Value) // for a member with no cohort that is empty, as no segment's is
	}
	if v.segment(v.table, v.dimension, l); v.tier >= 0 {
		v.narrow(m, v.ownCuts(m), v.tier)
	}
	return nil
}

// compareWith opens the same view of a publication, if there is one and it is of the same period.
func (v *View) compareWith(m *Moment, publication *Board, s Selector) error {
	if s.Period = nil; s.Cohort != nil && v.Len() > 0 {
		s.Cohort, s.Segment = nil, Segment{[]byte(cohortName), v.label.appendValue(nil)}
	}
	earlier := fill(&v.earlier)
	if v.hasEarlier = publication != nil && earlier.resolve(m, publication, &s) == nil && earlier.n == v.n; v.hasEarlier {
		return earlier.open(m, &s)
	}
	return nil
}

// Change returns the places that a row has gained since the earlier publication, if it was in that.
func (v *View) Change(m *Moment, row *Row) (places int, ok bool) {
	var then, now Row
	if v.hasEarlier {
		_, ok = v.earlier.Find(m, row.Member, &then)
		v.Find(m, row.Member, &now)
	}
	return then.Rank - now.Rank, ok
}

// Definition returns the rules that the rows follow.
func (v *View) Definition() *Definition { return v.def }

// Live returns the board's present definition, where that of a publication or a sealed copy is as it was.
func (v *View) Live() *Definition { return v.live }

// Period returns the id of the view's period, or of its calendar window. It is empty if there is none.
func (v *View) Period(m *Moment) string {
	if v.board == nil {
		return ""
	}
	return v.board.id(m, v.series, v.n)
}

// Detach returns a view of the same rows as they now stand, which needs no lock, and a function that frees it.
func (v *View) Detach(m *Moment) (detached *View, free func()) {
	d := *v
	d.label, d.cut, d.cutOf, d.earlier = slices.Clone(v.label), nil, nil, nil
	var frees []func()
	if v.hasEarlier {
		d.earlier, free = v.earlier.Detach(m)
		frees = append(frees, free)
	}
	if v.reversed {
		rows := v.set.Fork()
		d.rows.all, frees = &rows.Rows, append(frees, rows.Discard)
	} else if v.board != nil {
		d.board = v.board.copy(m, func(_ *series, t *table) bool { return t == v.table })
		for _, t := range d.board.tables() {
			d.table = t
		}
		d.segment(d.table, d.dimension, d.label)
		d.span, frees = v.span, append(frees, d.board.Discard)
	}
	return &d, func() {
		for _, free := range frees {
			free()
		}
	}
}
