package ordered

import (
	"bytes"
	"encoding/binary"
	"math"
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

// Word returns the key's first eight bytes, as a number that sorts as they do.
func (k Key) Word() uint64 {
	if cap(k) < 8 {
		k = append(make(Key, 0, 8), k...)
	}
	// A short key has other bytes after it, and masking them is quicker than a loop.
	return binary.BigEndian.Uint64(k[:8]) &^ (math.MaxUint64 >> (8 * uint(len(k))))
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
	h := int(b[0])
	if h < 0x80 {
		return 1, width + h>>1
	}
	for start = 1; b[start-1] >= 0x80; start++ { // binary.Uvarint would not be inlined
		h += (int(b[start]) - 1) << (7 * start)
	}
	return start, start + width + h>>1 - 1
}

// decode reads the row at the start of b, and returns its stored length.
func decode(b []byte, width int, row *Row) int {
	start, end := bounds(b, width)
	order, plain := b[start:end], b[0]&1 == 0
	row.Key, row.Name, row.Value = order[:width], order[width:], nil
	if plain {
		return end
	}
	return decodeValue(b, end, row)
}

func decodeValue(b []byte, end int, row *Row) int {
	length, n := binary.Uvarint(b[end:])
	row.Value = b[end+n : end+n+int(length)]
	return end + n + int(length)
}
