package board

import (
	"bytes"

	"github.com/laurel/laurel/internal/ordered"
)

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
	hidden := b.hides(member)
	for i := range m.moves {
		mv := &m.moves[i]
		r := mv.change.table.ranking(mv.dimension)
		switch {
		case mv.dimension != 0:
			replace(&r.rows, mv.old, mv.new)
		case mv.new == nil:
			r.rows.Delete(member)
		default:
			r.rows.Update(mv.change.at, mv.new[:b.def.keyBytes], member, b.def.value(m, &mv.change.new))
		}
		if hidden {
			replace(&r.hidden, mv.old, mv.new)
		} else {
			r.checksum += mv.checksum()
		}
		b.recount(r, mv)
		b.watchRoom(r.rows)
	}
	m.unstage()
}

func (m *Moment) unstage() {
	clear(m.changes)
	m.changes, m.moves = m.changes[:0], m.moves[:0]
}

func (b *Board) listMoves(m *Moment, c *change, member []byte) {
	oldKey, newKey := b.def.key(m, &c.old), b.def.key(m, &c.new)
	order := func(d dimension, e *entry, key []byte) []byte {
		switch l := e.labels.in(d); {
		case l == nil && (d != 0 || key == nil):
			return nil
		case b.def.nameless(d):
			return m.join(l, key, nil)
		default:
			return m.join(l, key, member)
		}
	}
	m.moves = append(m.moves, move{c, 0, order(0, &c.old, oldKey), order(0, &c.new, newKey)})
	for _, d := range b.inUse {
		if from, to := order(d, &c.old, oldKey), order(d, &c.new, newKey); !bytes.Equal(from, to) {
			m.moves = append(m.moves, move{c, d, from, to})
		}
	}
}

// placesOf returns a move to each of the places that a member has in a table, until unstage.
func (b *Board) placesOf(m *Moment, t *table, member []byte) []move {
	var c change
	if b.open(m, &c, t, member); c.new.exists() {
		c.old = entry{}
		m.stage(&c)
		b.listMoves(m, &m.changes[0], member)
	}
	return m.moves
}

func (m *Moment) lookAhead() {
	for i := range m.moves {
		mv := &m.moves[i]
		if rows := rowsOf(mv.change.table.rankingOf(mv.dimension).rows); rows.Cold() {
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

// recount keeps a ranking's distinct scores right after a move.
func (b *Board) recount(r *ranking, mv *move) {
	if b.def.Ranks != dense {
		return
	}
	for _, order := range [...][]byte{mv.old, mv.new} {
		if order != nil && mv.dimension == 0 {
			r.recount(order[:b.def.scoreBytes])
		} else if order != nil {
			r.recount(order[:len(labelAt(order))+b.def.scoreBytes])
		}
	}
}
