package ordered

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A Row is one member of a collection.
type Row struct {
	Key   Key
	Name  []byte
	Value []byte
}

// A Key sorts by its bytes. One that is read from a collection may be shorter
// than the collection's width: the missing bytes are zero.
type Key []byte

// Word returns the i-th eight bytes of the key, as a number that sorts as they do.
func (k Key) Word(i int) uint64 {
	if len(k) >= 8*i+8 {
		return binary.BigEndian.Uint64(k[8*i:])
	}
	var w uint64
	for j := 8 * i; j < len(k); j++ {
		w |= uint64(k[j]) << (56 - 8*(j&7))
	}
	return w
}

func (k Key) trimmed() Key {
	for len(k) > 0 && k[len(k)-1] == 0 {
		k = k[:len(k)-1]
	}
	return k
}

func (k Key) compare(other Key) int { return bytes.Compare(k.trimmed(), other.trimmed()) }

// A stored row is a header, the key, the name and, if it has a value, the
// value's length and the value. Key and name lie together, so that one
// comparison orders two rows. The header is never zero, so that zeros can
// stand for the holes that removed rows leave.

func header(nameLen, valueLen int) uint64 { return uint64(nameLen+1)<<1 | uint64(min(valueLen, 1)) }

func uvarintLen(v uint64) int { return (bits.Len64(v|1) + 6) / 7 }

func storedLen(width, nameLen, valueLen int) int {
	n := uvarintLen(header(nameLen, valueLen)) + width + nameLen
	if valueLen > 0 {
		n += uvarintLen(uint64(valueLen)) + valueLen
	}
	return n
}

// encode stores a row at the start of b, and returns the room for its value.
func encode(b []byte, width int, key Key, name []byte, valueLen int) []byte {
	i := binary.PutUvarint(b, header(len(name), valueLen))
	clear(b[i+copy(b[i:i+width], key) : i+width])
	i += width + copy(b[i+width:], name)
	if valueLen > 0 {
		i += binary.PutUvarint(b[i:], uint64(valueLen))
	}
	return b[i : i+valueLen : i+valueLen]
}

// bounds returns where the key starts and the name ends in the row at the start of b.
func bounds(b []byte, width int) (start, end int) {
	h, start := uint64(b[0]), 1
	if h >= 0x80 {
		h, start = binary.Uvarint(b)
	}
	return start, start + width + int(h>>1) - 1
}

// decode reads the row at the start of b, and returns its stored length.
func decode(b []byte, width int, row *Row) int {
	start, end := bounds(b, width)
	row.Key, row.Name, row.Value = b[start:start+width], b[start+width:end], nil
	if b[0]&1 == 0 {
		return end
	}
	length, n := binary.Uvarint(b[end:])
	row.Value = b[end+n : end+n+int(length)]
	return end + n + int(length)
}
