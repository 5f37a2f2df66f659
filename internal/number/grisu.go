package number

import (
	"math"
	"math/big"
	"math/bits"
)

// Redis prints doubles by Loitsch's Grisu2. Its digits always read back as the
// same double, but about one time in a thousand they are not the ones that
// strconv chooses, so only the same algorithm gives the same text.

const (
	firstPower = -348
	powerStep  = 8
	minShift   = 32 // the scaled number has this many to maxShift bits after its point
	maxShift   = 60
)

// scales are every eighth power of ten, as 64 bits times a power of two.
var scales = func() (s [87]struct {
	bits uint64
	exp  int
}) {
	for i := range s {
		power := firstPower + i*powerStep
		ten := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(power, -power))), nil)
		exact := new(big.Rat).SetInt(ten)
		if power < 0 {
			exact.Inv(exact)
		}
		f := new(big.Float).SetPrec(64).SetRat(exact)
		s[i].exp = f.MantExp(f) - 64
		s[i].bits, _ = f.SetMantExp(f, 64).Uint64()
	}
	return s
}()

// grisu2 returns a positive, finite f as digits times a power of ten.
func grisu2(f float64) (digits uint64, power int) {
	const hidden = 1 << 52
	m, e := math.Float64bits(f)%hidden, int(math.Float64bits(f)/hidden)
	if e > 0 {
		m += hidden
	}
	// Any number between the midpoints to f's neighbours reads back as f.
	up := bits.LeadingZeros64(4*m + 2)
	value, high, low := 4*m<<up, (4*m+2)<<up, (4*m-2)<<up
	if m == hidden {
		low = (4*m - 1) << up
	}
	e = max(e, 1) - 1075 - 2 - up

	i := (int(float64(-e-len(scales))*(math.Ln2/math.Ln10)) - firstPower) / powerStep
	for -(e + scales[i].exp + 64) > maxShift {
		i++
	}
	for -(e + scales[i].exp + 64) < minShift {
		i--
	}
	scale := func(x uint64) uint64 {
		hi, lo := bits.Mul64(x, scales[i].bits)
		return hi + lo>>63
	}
	high = scale(high) - 1
	digits, power = shortest(high, high-scale(low)-1, high-scale(value), uint(-(e + scales[i].exp + 64)))
	return digits, power - (firstPower + i*powerStep)
}

// shortest cuts high, which has shift bits after its point, to the fewest digits
// that are within slack of it, and then steps down towards the value, gap below high.
func shortest(high, slack, gap uint64, shift uint) (digits uint64, power int) {
	unit := uint64(1) << shift
	digits, rest := high>>shift, high&(unit-1)
	enough := rest <= slack
	if enough {
		for digits >= 10 && rest+digits%10*unit <= slack {
			digits, rest, unit, power = digits/10, rest+digits%10*unit, unit*10, power+1
		}
	}
	for ; !enough; enough = rest < slack {
		rest, slack, gap, power = rest*10, slack*10, gap*10, power-1
		digits, rest = digits*10+rest>>shift, rest&(unit-1)
	}
	for rest < gap && slack-rest >= unit && (rest+unit < gap || gap-rest > rest+unit-gap) {
		digits, rest = digits-1, rest+unit
	}
	return digits, power
}
