package board

import (
	"bytes"
	"encoding/binary"

	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/ordered"
)

// An entry is what a period or a window holds on one member. In its row,
//
//	the key is    the score, and the stamp if that breaks ties
//	the value is  the stamp otherwise; latest, if the board keeps the last score;
//	              the labels; and then, if there is meta, a zero and that
//
// so the rows of a plain board have no value at all.
type entry struct {
	score  []byte // nil where there is no entry
	stamp  stamp
	latest int64 // the time of the latest submission, which may have changed nothing
	labels labels
	meta   []byte // nil if there is none
}

func (e *entry) exists() bool { return e.score != nil }

// A stamp says when a score was reached. No two of a board's have the same arrival.
type stamp struct{ at, arrival int64 }

const (
	timeBytes  = 6
	stampBytes = 2 * timeBytes
	timeMask   = 1<<(8*timeBytes) - 1
)

func (s stamp) before(other stamp) bool {
	return s.at < other.at || s.at == other.at && s.arrival < other.arrival
}

// stampTurn flips the bits of stamps where the later goes first.
func (d *Definition) stampTurn() int64 {
	if d.Ties == last {
		return timeMask
	}
	return 0
}

func append48(b []byte, v int64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(b, uint16(v>>32)), uint32(v))
}

func load48(b []byte) int64 {
	return int64(binary.BigEndian.Uint16(b))<<32 | int64(binary.BigEndian.Uint32(b[2:]))
}

func (d *Definition) appendStamp(b []byte, s stamp) []byte {
	return append48(append48(b, (s.at-calendar.Earliest)^d.stampTurn()), s.arrival^d.stampTurn())
}

// key returns an entry's key, or nil if there is no entry.
func (d *Definition) key(m *Moment, e *entry) []byte {
	if !e.exists() || d.Ties == byName {
		return e.score
	}
	return d.appendStamp(append(m.room(d.keyBytes), e.score...), e.stamp)
}

func (d *Definition) value(m *Moment, e *entry) []byte {
	b := m.room(stampBytes + timeBytes + len(e.labels) + 1 + len(e.meta))
	if d.Ties == byName {
		b = d.appendStamp(b, e.stamp)
	}
	if d.Keep == last {
		b = append48(b, e.latest-calendar.Earliest)
	}
	if b = append(b, e.labels...); e.meta != nil {
		b = append(append(b, 0), e.meta...)
	}
	return b
}

// load reads a row's entry, whose bytes are the collection's.
func (d *Definition) load(row *ordered.Row, e *entry) {
	stamped, rest := []byte(row.Key[d.scoreBytes:]), row.Value
	if d.Ties == byName {
		stamped, rest = rest, rest[stampBytes:]
	}
	*e = entry{score: row.Key[:d.scoreBytes]}
	e.stamp = stamp{load48(stamped) ^ d.stampTurn() + calendar.Earliest, load48(stamped[timeBytes:]) ^ d.stampTurn()}
	if d.Keep == last {
		e.latest, rest = load48(rest)+calendar.Earliest, rest[timeBytes:]
	}
	end := 0
	for end < len(rest) && rest[end] != 0 {
		end += bytes.IndexByte(rest[end:], 0) + 1
	}
	if e.labels = rest[:end]; end < len(rest) {
		e.meta = rest[end+1:]
	}
}

// own copies an entry's bytes, so that they outlast a change to its collection.
func (m *Moment) own(e *entry) {
	e.score, e.labels, e.meta = m.clone(e.score), m.clone(e.labels), m.clone(e.meta)
}

func (e *entry) equal(other *entry) bool {
	return e.stamp == other.stamp && e.latest == other.latest && bytes.Equal(e.score, other.score) && bytes.Equal(e.labels, other.labels)
}
