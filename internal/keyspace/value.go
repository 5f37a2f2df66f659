package keyspace

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/ordered"
)

// A Type is what kind of value a key has. Snapshots store the numbers.
type Type uint8

// The types. None is that of a missing key.
const (
	None Type = iota
	String
	ZSet
	Hash
	Set
	List
	Board
)

var typeNames = [...]string{None: "none", String: "string", ZSet: "zset", Hash: "hash", Set: "set", List: "list", Board: "board"}

func (t Type) String() string { return typeNames[t] }

// Shape returns the kind of rows that a collection of this type has. Each is
// ordered by a double: a score, or a place in the order of arrival.
func (t Type) Shape() ordered.Shape { return ordered.Shape{Width: 8, Repeats: t == List} }

// A Value is what a key holds. A string or a small collection lies in the key's
// own row, so a million small values cost the garbage collector nothing.
type Value struct {
	Type     Type
	Form     uint8  // 0 to 3: which of Redis's encodings it has grown into, as programs can see that
	Deadline int64  // in Unix milliseconds; 0 for none
	Bytes    []byte // the string or the small form, valid until the shard changes
	object   *object
	room     int // that it has in its key's row
}

// An object is a large collection or a board, which a key's row names by its handle.
type object struct {
	rows    *ordered.Collection
	handle  uint32
	promise *Promise // until it is settled; rows is nil before it is fulfilled
	form    uint8    // that the promise came to
	epoch   uint64   // the latest picture that needs no more of it
	board   *board.Board
	alarm   int64 // as the shard's alarms have it
	chore   int64 // likewise, or 0 if it is not among the chores
	closed  int64 // the board's newest closed period, as the stripe has counted it
}

func (o *object) discard() {
	if o.board != nil {
		o.board.Discard()
	} else {
		o.rows.Discard()
	}
}

// Rows returns the value's collection, to read. A small one is loaded into scratch.
func (v *Value) Rows(scratch *ordered.Collection) *ordered.Collection {
	if v.object != nil {
		return v.object.rows
	}
	scratch.Load(v.Type.Shape(), v.Bytes)
	return scratch
}

// Promised reports whether the value is a promise, which only Peek returns.
func (v *Value) Promised() bool { return v.Promise() != nil }

// Promise returns the promise that the value is, or nil.
func (v *Value) Promise() *Promise {
	if v.object == nil {
		return nil
	}
	return v.object.promise
}

// Large returns the value's collection, if it is in pages of its own and ready.
func (v *Value) Large() *ordered.Rows {
	if v.object == nil || v.Promised() || v.Type == Board {
		return nil
	}
	return &v.object.rows.Rows
}

// A key's row holds a tag, then a deadline if it has one, then bytes or a handle,
// and then perhaps zeros that end with their own count.
const (
	typeBits    = 0x07
	hasPadding  = 0x08
	formShift   = 4
	hasDeadline = 0x40
	hasHandle   = 0x80

	deadlineBytes = 8
	handleBytes   = 4
	longPadding   = 0xff // the count is in the two bytes before
	maxPadded     = 16 << 10
)

func (v *Value) storedLen() int {
	n := 1 + len(v.Bytes)
	if v.Deadline != 0 {
		n += deadlineBytes
	}
	if v.object != nil {
		n += handleBytes
	}
	return n
}

// roomAfter returns how long a row the value should get, in place of an old one. A
// row that changes its length must move, which costs more than all the rest of a
// small write. So a value that shrinks stays, and a collection that grows gets room to spare.
func (v *Value) roomAfter(old *Value) int {
	switch n := v.storedLen(); {
	case n > maxPadded || old.Type != v.Type:
		return n
	case n <= old.room && old.room <= n+n/2+deadlineBytes:
		return old.room
	case n > old.room && len(v.Bytes) > len(old.Bytes) && v.Type != String:
		return n + n/4
	default:
		return n
	}
}

func (v *Value) encode(b []byte) {
	tag, rest := byte(v.Type)|v.Form<<formShift, b[1:]
	if v.Deadline != 0 {
		binary.LittleEndian.PutUint64(rest, uint64(v.Deadline))
		tag, rest = tag|hasDeadline, rest[deadlineBytes:]
	}
	if v.object != nil {
		binary.LittleEndian.PutUint32(rest, v.object.handle)
		tag |= hasHandle
	}
	copy(rest, v.Bytes)
	if padding := b[v.storedLen():]; len(padding) > 0 {
		clear(padding)
		if tag, b[len(b)-1] = tag|hasPadding, byte(min(len(padding), longPadding)); len(padding) >= longPadding {
			binary.LittleEndian.PutUint16(b[len(b)-3:], uint16(len(padding)))
		}
	}
	b[0] = tag
}

// decode reads a key's row. A large value's handle is returned, not followed.
func (v *Value) decode(b []byte) (handle uint32, large bool) {
	tag, rest := b[0], b[1:]
	*v = Value{Type: Type(tag & typeBits), Form: tag >> formShift & 3}
	if v.room = len(b); tag&hasPadding != 0 {
		padding := int(b[len(b)-1])
		if padding == longPadding {
			padding = int(binary.LittleEndian.Uint16(b[len(b)-3:]))
		}
		rest = rest[:len(rest)-padding]
	}
	if tag&hasDeadline != 0 {
		v.Deadline, rest = int64(binary.LittleEndian.Uint64(rest)), rest[deadlineBytes:]
	}
	if tag&hasHandle != 0 {
		return binary.LittleEndian.Uint32(rest), true
	}
	v.Bytes = rest
	return 0, false
}

// Head returns the type and deadline in a row of Shard.Keys.
func Head(row ordered.Row) (t Type, deadline int64) {
	var v Value
	v.decode(row.Value)
	return v.Type, v.Deadline
}
