package number

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
)

// Why a text is no scaled number.
var (
	ErrNotNumber = errors.New("is not a number")
	ErrInexact   = errors.New("has too many decimals")
	ErrRange     = errors.New("is out of range")
)

// ParseScaled reads any exact spelling of a decimal number, and returns it times 10^decimals.
func ParseScaled(b []byte, decimals int) (int64, error) {
	if v, ok := ParseInt(b); ok && decimals == 0 {
		return v, nil
	}
	negative := len(b) > 0 && b[0] == '-'
	if negative || len(b) > 0 && b[0] == '+' {
		b = b[1:]
	}
	if i := bytes.IndexAny(b, "eE"); i >= 0 {
		// An exponent that is out of range comes back as the nearest that is not, which serves as well.
		exponent, err := strconv.ParseInt(string(b[i+1:]), 10, 32)
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, ErrNotNumber
		}
		b, decimals = b[:i], decimals+int(exponent)
	}
	whole, fraction, _ := bytes.Cut(b, []byte("."))
	if len(whole)+len(fraction) == 0 || slices.ContainsFunc(whole, notDigit) || slices.ContainsFunc(fraction, notDigit) {
		return 0, ErrNotNumber
	}
	var v uint64
	left := len(whole) + decimals // digits before the point, once it has moved
	for _, digits := range [...][]byte{whole, fraction} {
		for _, c := range digits {
			switch left--; {
			case left < 0 && c != '0':
				return 0, ErrInexact
			case left >= 0 && v > math.MaxInt64/10:
				return 0, ErrRange
			case left >= 0:
				v = v*10 + uint64(c-'0')
			}
		}
	}
	for ; left > 0 && v != 0; left-- {
		if v > math.MaxInt64/10 {
			return 0, ErrRange
		}
		v *= 10
	}
	switch {
	case negative && v <= -math.MinInt64:
		return int64(-v), nil
	case v > math.MaxInt64:
		return 0, ErrRange
	}
	return int64(v), nil
}

func notDigit(c byte) bool { return c-'0' > 9 }

// AppendScaled writes what ParseScaled returned, with all its decimals.
func AppendScaled(b []byte, v int64, decimals int) []byte {
	b = slices.Grow(b, MaxLen)
	start := len(b)
	b = b[:start+PutInt(b[start:cap(b)], v)]
	if decimals == 0 {
		return b
	}
	if v < 0 {
		start++
	}
	for len(b)-start <= decimals {
		b = slices.Insert(b, start, '0')
	}
	return slices.Insert(b, len(b)-decimals, '.')
}
