package script

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

const radiansPerDegree = math.Pi / 180

var mathLibrary = library{
	"abs":   unary(math.Abs),
	"ceil":  unary(math.Ceil),
	"floor": unary(math.Floor),
	"sqrt":  unary(math.Sqrt),
	"exp":   unary(exp),
	"log":   unary(log),
	"log10": unary(log10),
	"sin":   unary(math.Sin),
	"cos":   unary(math.Cos),
	"tan":   unary(math.Tan),
	"asin":  unary(math.Asin),
	"acos":  unary(math.Acos),
	"atan":  unary(math.Atan),
	"sinh":  unary(math.Sinh),
	"cosh":  unary(math.Cosh),
	"tanh":  unary(math.Tanh),
	"deg":   unary(func(x float64) float64 { return x / radiansPerDegree }),
	"rad":   unary(func(x float64) float64 { return x * radiansPerDegree }),
	"atan2": binary(math.Atan2),
	"fmod":  binary(math.Mod),
	"mod":   binary(math.Mod),
	"pow":   binary(power),
	"min":   extreme(func(x, best float64) bool { return x < best }),
	"max":   extreme(func(x, best float64) bool { return x > best }),
	"ldexp": func(c call) int { return c.give(lua.LNumber(math.Ldexp(c.number(1), c.int(2)))) },
	"frexp": func(c call) int {
		fraction, exponent := math.Frexp(c.number(1))
		return c.give(lua.LNumber(fraction), lua.LNumber(exponent))
	},
	"modf": func(c call) int {
		whole, fraction := math.Modf(c.number(1))
		if math.IsInf(whole, 0) {
			fraction = math.Copysign(0, whole)
		}
		return c.give(lua.LNumber(whole), lua.LNumber(fraction))
	},
	"random": mathRandom,
	"randomseed": func(c call) int {
		c.r.random = rand48(uint32(c.int(1)))<<16 | firstRandom&0xffff
		return 0
	},
}

var mathConstants = fields{"pi": lua.LNumber(math.Pi), "huge": lua.LNumber(math.Inf(1))}

func unary(f func(float64) float64) func(call) int {
	return func(c call) int { return c.give(lua.LNumber(f(c.number(1)))) }
}

func binary(f func(x, y float64) float64) func(call) int {
	return func(c call) int { return c.give(lua.LNumber(f(c.number(1), c.number(2)))) }
}

func extreme(beats func(x, best float64) bool) func(call) int {
	return func(c call) int {
		best := c.number(1)
		for i := 2; i <= c.GetTop(); i++ {
			if x := c.number(i); beats(x, best) {
				best = x
			}
		}
		return c.give(lua.LNumber(best))
	}
}

// A rand48 is the state of POSIX's lrand48, which Redis uses on every system.
type rand48 uint64

const firstRandom rand48 = 0x1234abcd330e

func (r *rand48) fraction() float64 {
	*r = (*r*0x5deece66d + 0xb) % (1 << 48)
	return float64(*r>>17%math.MaxInt32) / math.MaxInt32
}

func mathRandom(c call) int {
	fraction := c.r.random.fraction()
	low, top := 1, c.GetTop()
	switch top {
	case 0:
		return c.give(lua.LNumber(fraction))
	case 1:
	case 2:
		low = c.int(1)
	default:
		panic(c.errorf("wrong number of arguments"))
	}
	high := c.int(top)
	if low > high {
		panic(c.argError(top, "interval is empty"))
	}
	return c.give(lua.LNumber(math.Floor(fraction*float64(high-low+1)) + float64(low)))
}
