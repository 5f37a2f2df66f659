package script

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

var bitLibrary = library{
	"tobit":   func(c call) int { return c.giveBits(c.bits(1)) },
	"bnot":    func(c call) int { return c.giveBits(^c.bits(1)) },
	"bswap":   func(c call) int { return c.giveBits(bits.ReverseBytes32(c.bits(1))) },
	"band":    bitFold(func(x, y uint32) uint32 { return x & y }),
	"bor":     bitFold(func(x, y uint32) uint32 { return x | y }),
	"bxor":    bitFold(func(x, y uint32) uint32 { return x ^ y }),
	"lshift":  bitShift(func(x uint32, n int) uint32 { return x << n }),
	"rshift":  bitShift(func(x uint32, n int) uint32 { return x >> n }),
	"arshift": bitShift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
	"rol":     bitShift(bits.RotateLeft32),
	"ror":     bitShift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
	"tohex":   bitToHex,
}

// bits rounds a number and keeps its low 32 bits, which the addition brings to the end of the mantissa.
func (c call) bits(n int) uint32 { return uint32(math.Float64bits(c.number(n) + (1<<52 + 1<<51))) }

func (c call) giveBits(x uint32) int { return c.give(lua.LNumber(int32(x))) }

func bitFold(op func(x, y uint32) uint32) func(call) int {
	return func(c call) int {
		x := c.bits(1)
		for i := c.GetTop(); i > 1; i-- {
			x = op(x, c.bits(i))
		}
		return c.giveBits(x)
	}
}

func bitShift(op func(x uint32, n int) uint32) func(call) int {
	return func(c call) int { return c.giveBits(op(c.bits(1), int(c.bits(2)%32))) }
}

func bitToHex(c call) int {
	const allDigits = 8
	x, digits, format := c.bits(1), int64(allDigits), "%08x"
	if c.GetTop() > 1 {
		digits = int64(int32(c.bits(2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return c.give(lua.LString(fmt.Sprintf(format, x)[allDigits-min(digits, allDigits):]))
}
