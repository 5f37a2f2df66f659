package boardmodel

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A score has a number for each field, which is never changed in place. An exact field is a
// whole number of its smallest unit, with bits to spare. A float has a double's 53 bits, so it
// rounds as one. A fading score is what it would have had to be in 1970.
type score []*big.Float

const exactBits = 192

var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?$`)

func (f field) unit() *big.Rat { return big.NewRat(1, int64(math.Pow10(f.Decimals))) }

func (f field) parse(text string, otherwise refusal) *big.Float {
	require(decimal.MatchString(text), otherwise)
	value, _ := new(big.Rat).SetString(text)
	if f.Type == "float" {
		nearest, _ := value.Float64()
		require(!math.IsInf(nearest, 0), otherwise)
		return big.NewFloat(nearest)
	}
	value.Quo(value, f.unit())
	require(value.IsInt() && value.Num().IsInt64(), otherwise)
	return new(big.Float).SetPrec(exactBits).SetInt(value.Num())
}

func (f field) fits(value *big.Float) bool {
	if f.Type == "float" {
		nearest, _ := value.Float64()
		return !math.IsInf(nearest, 0)
	}
	whole, _ := value.Int(nil)
	return whole.IsInt64()
}

// compare is negative if a is better.
func (f field) compare(a, b *big.Float) int {
	if f.Order == "asc" {
		return a.Cmp(b)
	}
	return b.Cmp(a)
}

// show leaves the spelling of doubles open: that is tested against Redis.
func (f field) show(value *big.Float) (text string, accepts func(string) bool) {
	if f.Type == "float" {
		want, _ := value.Float64()
		return fmt.Sprint(want), func(got string) bool { return near(got, want, 0) }
	}
	exact, _ := value.Rat(nil)
	text = exact.Mul(exact, f.unit()).FloatString(f.Decimals)
	return text, func(got string) bool { return got == text }
}

func near(text string, want, tolerance float64) bool {
	got, err := strconv.ParseFloat(text, 64)
	return err == nil && (got == want || math.Abs(got-want) <= tolerance)
}

func (d *definition) parseScore(text string) (s score) {
	texts := strings.Split(text, ",")
	require(len(texts) == len(d.Fields), "BADSCORE of the wrong length")
	for i, f := range d.Fields {
		s = append(s, f.parse(texts[i], "BADSCORE not exact, or out of range"))
	}
	require(d.HalfLife == 0 || s[0].Sign() > 0, "BADSCORE not positive")
	return s
}

// threshold reads a first field that the definition gives.
func (d *definition) threshold(text string) *big.Float {
	return d.Fields[0].parse(text, "ERR not a score")
}

// compare is negative if a is better.
func (d *definition) compare(a, b score) int {
	for i, f := range d.Fields {
		if order := f.compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

func (d *definition) fits(s score) bool {
	return d.HalfLife != 0 || slices.EqualFunc(d.Fields, s, field.fits)
}

// each returns a score with a function applied to every field.
func (s score) each(change func(i int, value *big.Float) *big.Float) score {
	changed := make(score, len(s))
	for i, value := range s {
		changed[i] = change(i, value)
	}
	return changed
}

func (s score) plus(other score) score {
	return s.each(func(i int, value *big.Float) *big.Float { return new(big.Float).Add(value, other[i]) })
}

func (s score) times(factor *big.Float) score {
	return s.each(func(_ int, value *big.Float) *big.Float {
		return new(big.Float).SetPrec(value.Prec()).Mul(value, factor)
	})
}

// only returns the fields that have this sign, and zero for the others.
func (s score) only(sign int) score {
	return s.each(func(_ int, value *big.Float) *big.Float {
		if value.Sign() != sign {
			return new(big.Float).SetPrec(value.Prec())
		}
		return value
	})
}

// earlier returns what a score was worth some milliseconds before: twice as much for each half-life.
func (d *definition) earlier(s score, ms int64) score {
	life := int64(d.HalfLife)
	if life == 0 {
		return s
	}
	fraction := big.NewFloat(math.Exp2(float64(ms%life) / float64(life)))
	return s.times(new(big.Float).SetMantExp(fraction, int(ms/life)))
}

// fadingError is how far off, as a share of itself, a score that is stored as a logarithm may be.
const fadingError = 1e-8

func (d *definition) show(s score, now int64) Reply {
	if d.HalfLife != 0 {
		units, _ := d.earlier(s, -now)[0].Float64()
		unit, _ := d.Fields[0].unit().Float64()
		return bulkThat(fmt.Sprint("about ", units*unit), func(got string) bool {
			_, decimals, _ := strings.Cut(got, ".")
			return len(decimals) == d.Fields[0].Decimals && near(got, units*unit, (0.5+units*fadingError)*unit)
		})
	}
	texts, tests := make([]string, len(s)), make([]func(string) bool, len(s))
	for i, f := range d.Fields {
		texts[i], tests[i] = f.show(s[i])
	}
	return bulkThat(strconv.Quote(strings.Join(texts, ",")), func(got string) bool {
		return slices.EqualFunc(tests, strings.Split(got, ","), func(test func(string) bool, text string) bool { return test(text) })
	})
}
