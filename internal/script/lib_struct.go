package script

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var structLibrary = library{"pack": structPack, "unpack": structUnpack, "size": structSize}

const (
	maxIntegerBytes = 32
	maxAlignment    = 8
	wordBytes       = 8
)

// A layout reads a format of the struct library, one item at a time. Sizes are those of x86-64.
type layout struct {
	c         call
	format    string
	bigEndian bool
	alignment int

	letter byte // of the current item
	size   int
}

func newLayout(c call) layout { return layout{c: c, format: beforeZero(c.text(1)), alignment: 1} }

var itemSizes = [256]int{'x': 1, 'b': 1, 'B': 1, 'h': 2, 'H': 2, 'l': 8, 'L': 8, 'T': 8, 'f': 4, 'd': 8}

// next moves to the next item, obeying the options before it.
func (l *layout) next() bool {
	for l.format != "" {
		l.c.r.spend(0)
		l.letter, l.format = l.format[0], l.format[1:]
		switch l.size = itemSizes[l.letter]; l.letter {
		case ' ':
		case '<', '>':
			l.bigEndian = l.letter == '>'
		case '!':
			if l.alignment = l.count(maxAlignment); l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				panic(l.c.errorf("alignment %d is not a power of 2", l.alignment))
			}
		case 'i', 'I':
			if l.size = l.count(4); l.size > maxIntegerBytes {
				panic(l.c.errorf("integral size %d is larger than limit of %d", l.size, maxIntegerBytes))
			}
			return true
		case 'c':
			l.size = l.count(1)
			return true
		default:
			if l.size == 0 && l.letter != 's' {
				panic(l.c.argError(1, "invalid format option '"+string([]byte{l.letter})+"'"))
			}
			return true
		}
	}
	return false
}

func (l *layout) count(otherwise int) int {
	rest := strings.TrimLeft(l.format, "0123456789")
	digits := l.format[:len(l.format)-len(rest)]
	if l.format = rest; digits == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		panic(l.c.errorf("integral size overflow"))
	}
	return int(n)
}

// padding is how many bytes come before the current item, if the one before ends at offset.
func (l *layout) padding(offset int) int {
	if l.size == 0 || l.letter == 'c' {
		return 0
	}
	unit := min(l.size, l.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

// shift is the place in a number of the item's ith byte.
func (l *layout) shift(i int) int {
	if l.bigEndian {
		i = l.size - 1 - i
	}
	return 8 * i
}

func structPack(c call) int {
	var b []byte
	top, n := c.GetTop(), 1
	c.Push(lua.LNil) // Redis calls the first missing argument nil
	for l := newLayout(c); l.next(); {
		b = c.r.append(b, strings.Repeat("\x00", l.padding(len(b))))
		if l.letter == 'x' {
			b = c.r.append(b, "\x00")
			continue
		}
		if n = min(n, top) + 1; l.letter == 'c' || l.letter == 's' {
			b = l.appendText(b, n)
		} else {
			b = l.appendNumber(c.r.grow(b, l.size), c.number(n))
		}
	}
	return c.giveBytes(b)
}

func (l *layout) appendText(b []byte, n int) []byte {
	s := l.c.text(n)
	if len(s) < l.size {
		panic(l.c.argError(n+1, "string too short"))
	}
	if l.size > 0 {
		s = s[:l.size]
	}
	if b = l.c.r.append(b, s); l.letter == 's' {
		b = l.c.r.append(b, "\x00")
	}
	return b
}

func (l *layout) appendNumber(b []byte, f float64) []byte {
	v := truncateUnsigned(f)
	switch l.letter {
	case 'f':
		v = uint64(math.Float32bits(float32(f)))
	case 'd':
		v = math.Float64bits(f)
	}
	for i := range l.size {
		b = append(b, byte(v>>l.shift(i)))
	}
	return b
}

func structUnpack(c call) int {
	l, data, offset := newLayout(c), c.text(2), c.longOr(3, 1)-1
	if offset < 0 {
		panic(c.argError(3, "offset must be 1 or greater"))
	}
	top := c.GetTop()
	for l.next() {
		if offset += l.padding(offset); l.letter == 'c' && l.size == 0 {
			size, ok := toNumber(c.Get(-1))
			if !ok || c.GetTop() == top {
				panic(c.errorf("format 'c0' needs a previous size"))
			}
			c.Pop(1)
			l.size = int(truncate(size))
		}
		if l.size < 0 || offset < 0 || offset > len(data)-l.size {
			panic(c.argError(2, "data string too short"))
		}
		if !c.hasRoom(2) {
			panic(c.errorf("stack overflow (too many results)"))
		}
		switch item := data[offset : offset+l.size]; l.letter {
		case 'x':
		case 'c':
			c.Push(lua.LString(item))
		case 's':
			s, _, ok := strings.Cut(data[offset:], "\x00")
			if !ok {
				panic(c.errorf("unfinished string in data"))
			}
			c.Push(lua.LString(s))
			l.size = len(s) + 1
		default:
			c.Push(lua.LNumber(l.number(item)))
		}
		offset += l.size
	}
	c.Push(lua.LNumber(offset + 1))
	return c.GetTop() - top
}

func (l *layout) number(item string) float64 {
	var v uint64
	for i := range len(item) {
		v |= uint64(item[i]) << l.shift(i)
	}
	switch l.letter {
	case 'f':
		return float64(math.Float32frombits(uint32(v)))
	case 'd':
		return math.Float64frombits(v)
	case 'b', 'h', 'i', 'l':
		spare := 8 * max(wordBytes-l.size, 0)
		return float64(int64(v<<spare) >> spare)
	}
	return float64(v)
}

func structSize(c call) int {
	size := 0
	for l := newLayout(c); l.next(); size += l.padding(size) + l.size {
		switch {
		case l.letter == 's':
			panic(c.argError(1, "option 's' has no fixed size"))
		case l.letter == 'c' && l.size == 0:
			panic(c.argError(1, "option 'c0' has no fixed size"))
		}
	}
	return c.give(lua.LNumber(size))
}
