package script

import "math"

// Scripts make scores from powers and logarithms, and a score shows every digit.
// C's functions all but always give the nearest double. Go's are often a digit
// off, even for log10(1000), so these work at twice the precision and round once.

// A wide is a number held as a double and what was lost in rounding to it.
type wide struct{ high, low float64 }

var (
	ln2    = wide{math.Ln2, 2.3190468138462996e-17}
	log10E = wide{math.Log10E, 1.098319650216765e-17}
)

func exactSum(x, y float64) wide {
	sum := x + y
	fromY := sum - x
	return wide{sum, (x - (sum - fromY)) + (y - fromY)}
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high) // the conversion forbids fusing it with a later sum
	return exactSum(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

// expTerms are the coefficients 1/n!, enough for eighty bits of an exponent below ln(2)/2.
var expTerms = func() (terms [20]wide) {
	factorial := 1.0
	for n := range terms {
		factorial *= float64(max(n, 1))
		terms[n] = wide{1 / factorial, math.FMA(-1/factorial, factorial, 1) / factorial}
	}
	return terms
}()

// exp needs a result within the range of a double.
func (a wide) exp() wide {
	twos := math.Round(a.high / math.Ln2)
	rest := a.plus(ln2.times(wide{high: -twos}))
	var sum wide
	for n := len(expTerms) - 1; n >= 0; n-- {
		sum = sum.times(rest).plus(expTerms[n])
	}
	return wide{math.Ldexp(sum.high, int(twos)), math.Ldexp(sum.low, int(twos))}
}

// wideLog improves Go's logarithm of a positive number by one step of Newton's method.
func wideLog(x float64) wide {
	fraction, twos := math.Frexp(x)
	if fraction < 1/math.Sqrt2 {
		fraction, twos = 2*fraction, twos-1
	}
	rough := math.Log(fraction)
	miss := wide{high: -rough}.exp().times(wide{high: fraction}).plus(wide{high: -1})
	return miss.plus(wide{high: rough}).plus(ln2.times(wide{high: float64(twos)}))
}

// isOrdinary reports whether a rough result is worth improving. Zero, infinities and NaN are right already.
func isOrdinary(rough float64) bool { return rough != 0 && isFinite(rough) }

func exp(x float64) float64 {
	if rough := math.Exp(x); !isOrdinary(rough) {
		return rough
	}
	return wide{high: x}.exp().high
}

func log(x float64) float64 {
	if rough := math.Log(x); !isOrdinary(rough) {
		return rough
	}
	return wideLog(x).high
}

func log10(x float64) float64 {
	if rough := math.Log(x); !isOrdinary(rough) {
		return rough
	}
	return wideLog(x).times(log10E).high
}

func power(x, y float64) float64 {
	rough := math.Pow(x, y)
	exact := y >= 0 && x == math.Trunc(x) && y == math.Trunc(y) && math.Abs(rough) < 1<<53
	if exact || y == 2 || !isOrdinary(rough) || !isOrdinary(x) || !isOrdinary(y) {
		return rough
	}
	return math.Copysign(wideLog(math.Abs(x)).times(wide{high: y}).exp().high, rough)
}
