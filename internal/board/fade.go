package board

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/laurel/laurel/internal/number"
)

// A fading score is stored as what it would have been in 1970, so rows keep
// their order as time passes, and none is ever rescaled. That is far too large
// for a double, so it is a power of two and a fraction, of eight bytes each.
// Unlike a logarithm, it is as precise after a million half-lives as after one.
const fadingBytes = 16

type fading struct {
	power    int64
	fraction float64 // from a half up to one
}

const fractionShift = 12 // past the sign and exponent, which every fraction shares

func fadingOf(v float64, power int64) fading {
	fraction, more := math.Frexp(v)
	return fading{power + int64(more), fraction}
}

func (f fading) store(m *Moment) []byte {
	b := binary.BigEndian.AppendUint64(m.room(fadingBytes), ^(uint64(f.power) ^ signBit))
	return binary.BigEndian.AppendUint64(b, ^(math.Float64bits(f.fraction) << fractionShift))
}

func loadFading(score []byte) fading {
	bits := ^binary.BigEndian.Uint64(score[8:])>>fractionShift | math.Float64bits(0.5)
	return fading{int64(^binary.BigEndian.Uint64(score) ^ signBit), math.Float64frombits(bits)}
}

// over returns the value divided by a power of two.
func (f fading) over(power int64) float64 {
	return math.Ldexp(f.fraction, int(max(min(f.power-power, 1<<12), -1<<12)))
}

func (f fading) plus(g fading) fading {
	power := max(f.power, g.power)
	return fadingOf(f.over(power)+g.over(power), power)
}

// halvings returns the half-lives from 1970 to a time: the whole ones, and the factor that the rest makes.
func (d *Definition) halvings(at int64) (whole int64, rest float64) {
	life := int64(*d.HalfLife)
	return at / life, math.Exp2(float64(at%life) / float64(life))
}

// growth returns the bits of that factor, as a fact.
func (d *Definition) growth(m *Moment, at int64) int64 {
	return m.fact(func() int64 {
		_, rest := d.halvings(at)
		return int64(math.Float64bits(rest))
	})
}

// fade returns the stored form of a first field's value at a time.
func (d *Definition) fade(m *Moment, field []byte, at int64) []byte {
	return d.fadingAt(m, d.Fields[0].approximate(field), at).store(m)
}

func (d *Definition) fadingAt(m *Moment, v float64, at int64) fading {
	f := fadingOf(v, at/int64(*d.HalfLife))
	return fadingOf(f.fraction*math.Float64frombits(uint64(d.growth(m, at))), f.power)
}

// printFaded rounds to 15 digits first: the last is noise from scaling there and back.
func (d *Definition) printFaded(b, score []byte, now int64) []byte {
	f := loadFading(score)
	whole, rest := d.halvings(now)
	v := fading{f.power, f.fraction / rest}.over(whole)
	if d.Fields[0].Type == float {
		v, _ = number.ParseFloat(strconv.AppendFloat(b[len(b):], v, 'e', 14, 64))
		return appendFloat(b, v)
	}
	return number.AppendScaled(b, int64(math.Round(v+min(v*0x1p-48, 0x1p-10))), d.Fields[0].Decimals)
}

// showable reports whether a fading score can be printed from now on.
func (d *Definition) showable(score []byte, now int64) bool {
	doublings := loadFading(score).power - now/int64(*d.HalfLife)
	return doublings < 63 || d.Fields[0].Type == float && doublings < 1023
}
