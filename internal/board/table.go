package board

import (
	"bytes"

	"github.com/laurel/laurel/internal/ordered"
)

// A table is the standings of one period, or of one window.
type table struct {
	n           int64 // its number in its calendar
	first, last int64 // the periods that it covers
	start, end  int64

	// The first ranking has every entry, by name. The others, by dimension, have only
	// strings: a label, a key and a name. So each segment is one run of its ranking.
	rankings []ranking

	// A table with sources is stale: each of their members has yet to be mended in it.
	sources []int64
	cursor  uint64 // in the first source
}

// A ranking is rows in order, the best first.
type ranking struct {
	rows   *ordered.Collection // nil until a dimension's first
	scores *ordered.Collection // each label and score once, where ranks are dense
}

func (d *Definition) newTable(n, first, last, start, end int64) *table {
	rows := ordered.New(ordered.Shape{Width: d.keyBytes, Whole: true})
	return &table{n: n, first: first, last: last, start: start, end: end, rankings: []ranking{{rows: rows}}}
}

func (t *table) entries() *ordered.Collection { return t.rankings[0].rows }

func (t *table) ranking(d dimension) *ranking {
	for int(d) >= len(t.rankings) {
		t.rankings = append(t.rankings, ranking{})
	}
	if t.rankings[d].rows == nil {
		t.rankings[d].rows = ordered.New(ordered.Strings)
	}
	return &t.rankings[d]
}

func discard(c **ordered.Collection) {
	if *c != nil {
		(*c).Discard()
		*c = nil
	}
}

func (t *table) discard() {
	for i := range t.rankings {
		discard(&t.rankings[i].rows)
		discard(&t.rankings[i].scores)
	}
}

// find reads a member's entry in a table, which may be nil.
func (d *Definition) find(t *table, member []byte, e *entry) (at ordered.Place) {
	var row ordered.Row
	if t != nil {
		at = t.entries().Find(member, &row)
	}
	if at == 0 {
		*e = entry{}
	} else {
		d.load(&row, e)
	}
	return at
}

// A change gives a member another entry in one table. Changes are staged and then
// applied together, so that the many rankings of one submission wait for memory at once.
type change struct {
	table    *table
	at       ordered.Place
	old, new entry
}

// open starts a change, at first to nothing new.
func (b *Board) open(m *Moment, c *change, t *table, member []byte) {
	c.table, c.at = t, b.def.find(t, member, &c.old)
	m.own(&c.old)
	c.new = c.old
}

func (m *Moment) stage(c *change) {
	if !c.new.equal(&c.old) {
		m.changes = append(m.changes, *c)
	}
}

// A move is a change in one ranking. Either of its strings may be nil.
type move struct {
	change    *change
	dimension dimension
	old, new  []byte
}

// apply makes the staged changes, which are all to one member.
func (b *Board) apply(m *Moment, member []byte) {
	for i := range m.changes {
		b.listMoves(m, &m.changes[i], member)
	}
	if len(m.moves) > 1 {
		m.lookAhead()
	}
	for i := range m.moves {
		b.move(m, &m.moves[i], member)
	}
	clear(m.changes)
	m.changes, m.moves = m.changes[:0], m.moves[:0]
}

func (b *Board) listMoves(m *Moment, c *change, member []byte) {
	oldKey, newKey := b.def.key(m, &c.old), b.def.key(m, &c.new)
	order := func(d dimension, e *entry, key []byte) []byte {
		if l := e.labels.in(d); l != nil || d == 0 && key != nil {
			return m.join(l, key, member)
		}
		return nil
	}
	m.moves = append(m.moves, move{c, 0, order(0, &c.old, oldKey), order(0, &c.new, newKey)})
	for _, d := range b.inUse {
		if from, to := order(d, &c.old, oldKey), order(d, &c.new, newKey); !bytes.Equal(from, to) {
			m.moves = append(m.moves, move{c, d, from, to})
		}
	}
}

func (m *Moment) lookAhead() {
	for _, mv := range m.moves {
		if rows := &mv.change.table.ranking(mv.dimension).rows.Rows; rows.Cold() {
			if mv.old != nil {
				m.ahead.Order(rows, mv.old)
			}
			if mv.new != nil {
				m.ahead.Order(rows, mv.new)
			}
		}
	}
	m.ahead.Fetch()
}

func (b *Board) move(m *Moment, mv *move, member []byte) {
	r := mv.change.table.ranking(mv.dimension)
	switch {
	case mv.dimension == 0 && mv.new == nil:
		r.rows.Delete(member)
	case mv.dimension == 0:
		r.rows.Update(mv.change.at, mv.new[:b.def.keyBytes], member, b.def.value(m, &mv.change.new))
	case mv.old == nil:
		r.rows.Insert(mv.new)
	case mv.new == nil:
		r.rows.Remove(mv.old)
	default:
		r.rows.Replace(mv.old, mv.new)
	}
	if b.def.Ranks == dense {
		// What follows the score is as long in both.
		rest := b.def.keyBytes - b.def.scoreBytes + len(member)
		if mv.new != nil {
			r.noteScore(mv.new[:len(mv.new)-rest])
		}
		if mv.old != nil {
			r.forgetScore(mv.old[:len(mv.old)-rest])
		}
	}
	b.crowded = b.crowded || !r.rows.HasRoom(spareBytes)
}

func (r *ranking) noteScore(score []byte) {
	if r.scores == nil {
		r.scores = ordered.New(ordered.Strings)
	}
	if !r.scores.Has(score) {
		r.scores.Insert(score)
	}
}

// forgetScore allows for a score that a stale table has not noted yet.
func (r *ranking) forgetScore(score []byte) {
	if r.scores != nil && !r.rows.Has(score) && r.scores.Has(score) {
		r.scores.Remove(score)
	}
}
