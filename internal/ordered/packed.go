package ordered

import (
	"bytes"
	"slices"
)

const (
	maxPackedRows  = 128     // a search reads them all
	maxPackedBytes = 8 << 10 // a change moves them all
	packedHeader   = 3
)

// packed is the small form: the number of rows, the bytes kept of each key (in
// two bytes), and the rows in order. Zeros that end every key are left out,
// which halves the key of a whole-number score. No bytes are no rows.
type packed []byte

func (p packed) count() int {
	if len(p) == 0 {
		return 0
	}
	return int(p[0])
}

func (p packed) width() int {
	if len(p) == 0 {
		return 0
	}
	return int(p[1]) | int(p[2])<<8
}

// skip returns the offset of the row after the one at offset.
func (p packed) skip(offset, width int) int {
	if h := int(p[offset]); h&0x81 == 0 {
		return offset + width + h>>1
	}
	return p.skipLong(offset, width)
}

func (p packed) skipLong(offset, width int) int { return offset + decode(p[offset:], width, new(Row)) }

// find reads a name's row, and returns its rank and offset. The offset is zero if there is none.
func (p packed) find(name []byte, row *Row) (rank, offset int) {
	width := p.width()
	for offset = packedHeader; offset < len(p); rank++ {
		start, end := bounds(p[offset:], width)
		if sameName(p[offset+start+width:offset+end], name) {
			decode(p[offset:], width, row)
			return rank, offset
		}
		if p[offset]&1 == 0 {
			offset += end
		} else if length := int(p[offset+end]); length < 0x80 {
			offset += end + 1 + length
		} else {
			offset = p.skipLong(offset, width)
		}
	}
	*row = Row{}
	return 0, 0
}

// sameName spares most calls: names that differ seldom end alike.
func sameName(a, b []byte) bool {
	return len(a) == len(b) && (len(a) == 0 || a[len(a)-1] == b[len(a)-1] && string(a) == string(b))
}

// seek returns the rank and offset of the first row that is not before key and name.
func (p packed) seek(key Key, name []byte) (rank, offset int) {
	width, word := p.width(), key.Word()
	for offset = packedHeader; offset < len(p); offset, rank = p.skip(offset, width), rank+1 {
		start, end := bounds(p[offset:], width)
		order := p[offset+start : offset+end]
		if w := Key(order[:width]).Word(); w > word {
			break
		} else if w == word {
			if c := Key(order[:width]).compare(key); c > 0 || c == 0 && bytes.Compare(order[width:], name) >= 0 {
				break
			}
		}
	}
	return rank, offset
}

func (p packed) offsetOf(rank int) int {
	width, offset := p.width(), packedHeader
	for range rank {
		offset = p.skip(offset, width)
	}
	return offset
}

// hasRoom reports whether one more row would leave the rows small.
func (p packed) hasRoom(key Key, nameLen, valueLen int) bool {
	width := max(p.width(), len(key))
	grown := len(p) + (width-p.width())*p.count() + storedLen(width, nameLen, valueLen)
	return p.count() < maxPackedRows && grown <= maxPackedBytes
}

// insert adds a row whose name is new, and returns the room for its value.
func (p *packed) insert(key Key, name []byte, valueLen int, last bool) []byte {
	if len(*p) == 0 {
		*p = append(*p, 0, 0, 0)
	}
	if len(key) > p.width() {
		p.widen(len(key))
	}
	offset := len(*p)
	if !last {
		_, offset = p.seek(key, name)
	}
	n, end := storedLen(p.width(), len(name), valueLen), len(*p)
	b := slices.Grow(*p, n)[:end+n]
	copy(b[offset+n:], b[offset:end])
	b[0]++
	*p = b
	return encode(b[offset:], p.width(), key, name, valueLen)
}

func (p *packed) widen(width int) {
	old, b := p.width(), *p
	more := width - old
	for offset := packedHeader; offset < len(b); offset = b.skip(offset, width) {
		start, _ := bounds(b[offset:], old)
		gap := offset + start + old
		b = slices.Grow(b, more)[:len(b)+more]
		copy(b[gap+more:], b[gap:])
		clear(b[gap : gap+more])
	}
	b[1], b[2] = byte(width), byte(width>>8)
	*p = b
}

// remove takes out n rows, from the one at offset.
func (p *packed) remove(offset, n int) {
	b, end := *p, offset
	for range n {
		end = b.skip(end, b.width())
	}
	b[0] -= byte(n)
	*p = b[:offset+copy(b[offset:], b[end:])]
}
