package number

import (
	"bytes"
	"math"
	"math/big"
)

// Redis uses C's long double for timeouts and for increments of strings.
const (
	longBits        = 64
	maxLongExponent = 16384
	minLongExponent = -16444
	maxLongChars    = 5 << 10
)

// ParseLong is ParseFloat with the range and the precision of a long double.
func ParseLong(b []byte) (*big.Float, bool) {
	f, inRange, ok := strtod(b)
	if !ok || len(b) >= maxLongChars {
		return nil, false
	}
	v := new(big.Float).SetPrec(longBits)
	if inRange && (f == 0 || math.IsInf(f, 0)) {
		return v.SetFloat64(f), true
	}
	_, _, err := v.Parse(string(b), 0)
	exponent := v.MantExp(nil)
	return v, err == nil && !v.IsInf() && v.Sign() != 0 && exponent <= maxLongExponent && exponent >= minLongExponent
}

// AddLong returns the sum as Redis prints it, to 17 decimals, unless it is not finite.
func AddLong(a, b *big.Float) ([]byte, bool) {
	if a.IsInf() || b.IsInf() {
		return nil, false
	}
	sum := new(big.Float).SetPrec(longBits).Add(a, b)
	if sum.MantExp(nil) > maxLongExponent {
		return nil, false
	}
	text := bytes.TrimSuffix(bytes.TrimRight(sum.Append(nil, 'f', 17), "0"), []byte("."))
	if string(text) == "-0" {
		text = text[1:]
	}
	return text, true
}
