// Package number reads and prints numbers exactly as Redis does, because
// programs compare the text.
package number

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
)

// ParseInt reads an int64 in its one plain spelling: no plus, space or leading zero.
func ParseInt(b []byte) (int64, bool) {
	const maxDigits = 19
	digits := b
	if len(b) > 1 && b[0] == '-' {
		digits = b[1:]
	}
	if len(digits) == 0 || len(digits) > maxDigits || digits[0] == '0' && len(b) > 1 {
		return 0, false
	}
	var v uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		v = v*10 + uint64(c-'0')
	}
	if len(digits) < len(b) {
		return -int64(v), v <= 1<<63
	}
	return int64(v), v <= math.MaxInt64
}

// ParseFloat reads a score. It refuses NaN, and what a double rounds to zero or infinity.
func ParseFloat(b []byte) (float64, bool) {
	if f, ok := parseShort(b); ok {
		return f, true
	}
	f, inRange, ok := strtod(b)
	return f, ok && inRange
}

// ParseBound reads the end of a range of scores, where Redis takes more: leading
// space, nothing at all as zero, numbers out of range, and anything after a zero byte.
func ParseBound(b []byte) (float64, bool) {
	if f, ok := parseShort(b); ok {
		return f, true
	}
	if b, _, _ = bytes.Cut(b, []byte{0}); len(b) == 0 {
		return 0, true
	}
	f, _, ok := strtod(bytes.TrimLeft(b, " \t\n\v\f\r"))
	return f, ok
}

// parseShort reads up to 15 digits with a point. A double holds both those and
// the power of ten exactly, so one division rounds correctly.
func parseShort(b []byte) (float64, bool) {
	const maxDigits = 15
	sign := 1.0
	if len(b) > 1 && b[0] == '-' {
		sign, b = -1, b[1:]
	}
	if len(b) == 0 || len(b) > maxDigits {
		return 0, false
	}
	var v int64
	point, i := 0, 0
	if len(b) >= 8 {
		v, i = eightDigits(b)
	}
	for ; i < len(b); i++ {
		switch c := b[i]; {
		case c-'0' <= 9:
			v = v*10 + int64(c-'0')
		case c == '.' && point == 0 && i > 0:
			point = i
		default:
			return 0, false
		}
	}
	if point == 0 {
		return sign * float64(v), true
	}
	return sign * float64(v) / float64(int64(powersOfTen[len(b)-1-point])), true
}

// eightDigits reads them at once, and returns 8, if b starts with that many.
func eightDigits(b []byte) (v int64, read int) {
	const each = 0x0101010101010101
	x := binary.LittleEndian.Uint64(b) ^ '0'*each
	if (x|(x+6*each))&(0xf0*each) != 0 {
		return 0, 0
	}
	x = (x*10 + x>>8) & 0x00ff00ff00ff00ff
	x = (x*100 + x>>16) & 0x0000ffff0000ffff
	return int64(uint32(x*10000 + x>>32)), 8
}

// strtod bridges the differences between Go's syntax and C's.
func strtod(b []byte) (f float64, inRange, ok bool) {
	if f, err := strconv.ParseFloat(string(b), 64); err == nil && f != 0 && !math.IsNaN(f) && bytes.IndexByte(b, '_') < 0 {
		return f, true, true
	}
	text, exponent := string(b), "eE"
	if bytes.ContainsAny(b, "xX") {
		if exponent = "pP"; !bytes.ContainsAny(b, exponent) {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil && f == 0 || math.IsNaN(f) || bytes.IndexByte(b, '_') >= 0 {
		return 0, false, false
	}
	if i := bytes.IndexAny(b, exponent); i >= 0 {
		b = b[:i]
	}
	underflow := f == 0 && len(bytes.Trim(b, "+-.0xX")) > 0
	return f, err == nil && !underflow, true
}
