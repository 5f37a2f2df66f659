package number

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// MaxLen is room for any number that this package prints, and for the bytes
// past its end that printing may scribble on.
const MaxLen = 32

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// triples has the three digits of each number below 1000, the first in the lowest byte.
var triples = func() (t [1000]uint32) {
	for i := range t {
		t[i] = binary.LittleEndian.Uint32(fmt.Appendf(nil, "%03d\x00", i))
	}
	return t
}()

// PutInt prints v at the start of b, which has MaxLen bytes, and returns its length.
func PutInt(b []byte, v int64) int {
	if v < 0 {
		b[0] = '-'
		return 1 + PutUint(b[1:], -uint64(v))
	}
	return PutUint(b, uint64(v))
}

// PutUint is PutInt for a number with no sign.
func PutUint(b []byte, v uint64) (n int) {
	first := func(v uint32) int {
		// Branches, so that the processor can guess where the next bytes go.
		switch {
		case v < 10:
			b[0] = '0' + byte(v)
			return 1
		case v < 100:
			binary.LittleEndian.PutUint32(b, triples[v]>>8)
			return 2
		}
		binary.LittleEndian.PutUint32(b, triples[v])
		return 3
	}
	low := uint32(v)
	switch {
	case v < 1e3:
		return first(low)
	case v < 1e6:
		n = first(low / 1e3)
		binary.LittleEndian.PutUint32(b[n:], triples[low%1e3])
		return n + 3
	case v < 1e9:
		n = first(low / 1e6)
	default:
		n, low = PutUint(b, v/1e9), uint32(v%1e9)
		binary.LittleEndian.PutUint32(b[n:], triples[low/1e6])
		n += 3
	}
	binary.LittleEndian.PutUint64(b[n:], uint64(triples[low/1e3%1e3])|uint64(triples[low%1e3])<<24)
	return n + 6
}

// Whole returns f if it prints as plain digits, with no sign.
func Whole(f float64) (v uint64, ok bool) {
	const largest = 0x43d0 << 48 // the bits of 2^62
	return uint64(int64(f)), math.Float64bits(f) <= largest && float64(int64(f)) == f
}

// PutFloat prints f at the start of b, which has MaxLen bytes, and returns its length.
func PutFloat(b []byte, f float64) int {
	if v, ok := Whole(f); ok {
		return PutUint(b, v)
	}
	switch {
	case math.Signbit(f):
		b[0] = '-'
		return 1 + PutFloat(b[1:], -f)
	case math.IsInf(f, 0):
		return copy(b, "inf")
	}
	out := b[:0]
	mantissa, power := grisu2(f)
	var room [MaxLen]byte
	digits := room[:PutInt(room[:], int64(mantissa))]
	point := len(digits) + power
	exponent := point - 1
	const zeros = "0000000"
	switch {
	case power >= 0 && power <= len(zeros):
		out = append(append(out, digits...), zeros[:power]...)
	case power < 0 && (power > -7 || max(exponent, -exponent) < 4):
		if point > 0 {
			out = append(append(append(out, digits[:point]...), '.'), digits[point:]...)
		} else {
			out = append(append(append(out, "0."...), zeros[:-point]...), digits...)
		}
	default:
		if out = append(out, digits[0]); len(digits) > 1 {
			out = append(append(out, '.'), digits[1:]...)
		}
		if out = append(out, 'e'); exponent >= 0 {
			out = append(out, '+')
		}
		out = strconv.AppendInt(out, int64(exponent), 10)
	}
	return len(out)
}
