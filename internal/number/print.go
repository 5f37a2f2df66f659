package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// MaxLen is room for any number that this package prints, and for the bytes
// past its end that printing may scribble on.
const MaxLen = 32

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// eightDigits spreads v, below 1e8, over eight bytes, the first digit lowest.
// Each step divides every part of the word at once.
func eightDigits(v uint64) uint64 {
	x := v/10000 | v%10000<<32
	high := x * 10486 >> 20 & 0x7f_0000007f
	x = high | (x-high*100)<<16
	high = x * 103 >> 10 & 0xf_000f_000f_000f
	return high | (x-high*10)<<8
}

const asciiZeros = 0x30303030_30303030

// PutInt prints v at the start of b, which has MaxLen bytes, and returns its length.
func PutInt(b []byte, v int64) int {
	n, u := 0, uint64(v)
	if v < 0 {
		b[0], n, u = '-', 1, -u
	}
	if u >= 1e16 {
		return len(strconv.AppendInt(b[:0], v, 10))
	}
	first := u
	if u >= 1e8 {
		first = u / 1e8
	}
	digits := eightDigits(first)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	binary.LittleEndian.PutUint64(b[n:], (digits|asciiZeros)>>(8*zeros))
	if n += 8 - zeros; u >= 1e8 {
		binary.LittleEndian.PutUint64(b[n:], eightDigits(u-first*1e8)|asciiZeros)
		n += 8
	}
	return n
}

// PutFloat prints f at the start of b, which has MaxLen bytes, and returns its length.
func PutFloat(b []byte, f float64) int {
	if v := int64(f); float64(v) == f && math.Abs(f) <= 1<<62 && math.Float64bits(f) != 1<<63 {
		return PutInt(b, v)
	}
	out := b[:0]
	if math.Signbit(f) {
		out, f = append(out, '-'), -f
	}
	switch {
	case f == 0:
		return len(append(out, '0'))
	case math.IsInf(f, 0):
		return len(append(out, "inf"...))
	}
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
