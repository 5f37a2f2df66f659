package board

import (
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// A Moment is the time of a command, and room for it to work in. Bytes that a
// board returns may lie there, and last until the next Begin.
type Moment struct {
	Now int64 // in Unix milliseconds

	// Logged is the time of the log's last record, for a read or a Tend where the next may be earlier than
	// Now: on any node of a cluster, as the next leader's clock may be behind. Otherwise it is zero.
	// IDs and rates are then forgotten by that time, and scores fade to no earlier one.
	Logged int64

	// Facts are what a write has learnt from time zones and from package math.
	// Another release or processor could answer otherwise, so the caller logs
	// them, and gives them back with Replay set.
	Facts  []int64
	Replay bool

	// Patient makes a command finish any work that it needs, however long that takes.
	Patient bool

	// Unverified are the files that ErrUnready was for, if any.
	Unverified []ordered.File

	bytes   []byte
	changes []change
	moves   []move
	rows    []Row
	words   []uint64
	ahead   ordered.Lookahead
	cursor  ordered.Cursor
}

// Begin starts a command.
func (m *Moment) Begin(now int64) {
	if m.Now, m.bytes, m.Unverified = now, m.bytes[:0], nil; !m.Replay {
		m.Facts = m.Facts[:0]
	}
}

func (m *Moment) fact(learn func() int64) (v int64) {
	switch {
	case m.Replay && len(m.Facts) == 0:
		panic("board: a logged command asks for more facts than were logged")
	case m.Replay:
		v, m.Facts = m.Facts[0], m.Facts[1:]
	default:
		v = learn()
		m.Facts = append(m.Facts, v)
	}
	return v
}

const (
	minRoomBytes = 1 << 10
	maxRoomBytes = 64 << 10
)

// room returns no bytes, with space to append n.
func (m *Moment) room(n int) []byte {
	if cap(m.bytes)-len(m.bytes) < n {
		m.bytes = make([]byte, 0, max(n, min(2*cap(m.bytes), maxRoomBytes), minRoomBytes))
	}
	from := len(m.bytes)
	m.bytes = m.bytes[:from+n]
	return m.bytes[from : from : from+n]
}

// A Mark is how much of a Moment's room is in use.
type Mark struct{ bytes []byte }

// Mark returns a mark for Reuse.
func (m *Moment) Mark() Mark { return Mark{m.bytes} }

// Reuse takes back the room that was used since a mark, so that a long loop needs no more than one round.
func (m *Moment) Reuse(mark Mark) { m.bytes = mark.bytes }

// clone copies bytes that a collection owns, and keeps nil apart from empty.
func (m *Moment) clone(b []byte) []byte {
	if len(b) == 0 {
		return slices.Clip(b)
	}
	return append(m.room(len(b)), b...)
}

func (m *Moment) join(a, b, c []byte) []byte {
	return append(append(append(m.room(len(a)+len(b)+len(c)), a...), b...), c...)
}

// Room for more rows than this is not kept for the next command.
const maxKeptRows = 1 << 10

func (m *Moment) rowsFor(n int) []Row {
	if n > maxKeptRows {
		return make([]Row, n)
	} else if n > cap(m.rows) {
		m.rows = make([]Row, n)
	}
	return m.rows[:n]
}

// Work on this many rows takes about half a millisecond.
const sliceRows = 512

// slice returns how many rows' work a command may do before it lets others run.
func (m *Moment) slice() int {
	if m.Patient {
		return 1 << 62
	}
	return sliceRows
}
