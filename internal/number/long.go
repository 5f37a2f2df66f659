package number

import (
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
