package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func printed(f float64) string {
	var b [MaxLen]byte
	return string(b[:PutFloat(b[:], f)])
}

func TestPrintsAsRedisDoes(t *testing.T) {
	for f, want := range map[float64]string{
		0: "0", 150: "150", -2.5: "-2.5", 1 << 62: "4611686018427387904", 4611686018427388928: "4611686018427389000",
		4.7e18: "4.7e+18", 1e21: "1e+21", 1e23: "99999999999999990000000", 123456789012345678901: "123456789012345680000",
		1e-5: "0.00001", 1e-6: "0.000001", 1e-7: "1e-7", 1.2345e-5: "1.2345e-5", 0.00123456789012: "0.00123456789012",
		3.185e46: "3.1850000000000003e+46", 5e-324: "5e-324", math.MaxFloat64: "1.7976931348623157e+308", math.Inf(1): "inf", math.Inf(-1): "-inf",
	} {
		if got := printed(f); got != want {
			t.Errorf("%g prints as %s, want %s", f, got, want)
		}
	}
}

func TestPrintedNumbersReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var b [MaxLen]byte
	for range 100_000 {
		v := int64(rng.Uint64()) >> rng.IntN(64)
		text := b[:PutInt(b[:], v)]
		if got, ok := ParseInt(text); string(text) != strconv.FormatInt(v, 10) || !ok || got != v {
			t.Fatalf("%d prints as %s, and reads back as %d", v, text, got)
		}
		for _, f := range []float64{math.Float64frombits(rng.Uint64()), float64(v) / 1000} {
			if got, ok := ParseFloat([]byte(printed(f))); !math.IsNaN(f) && (!ok || got != f) {
				t.Fatalf("%g prints as %s, and reads back as %g", f, printed(f), got)
			}
		}
	}
}

func TestSpellings(t *testing.T) {
	for _, text := range []string{"", "-", "+1", "01", "-0", " 1", "1.0", "9223372036854775808", "-9223372036854775809"} {
		if _, ok := ParseInt([]byte(text)); ok {
			t.Errorf("%q was read as an integer", text)
		}
	}
	for _, text := range []string{"", ".", "-", "nan", " 1", "1 ", "1_0", "1e400", "1e-400", "0x", "1e", "1..2"} {
		if _, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("%q was read as a score", text)
		}
	}
	for text, want := range map[string]float64{"+5": 5, "5.": 5, ".5": .5, "4.6E18": 4.6e18, "0x1e": 30, "0e-999": 0} {
		if got, ok := ParseFloat([]byte(text)); !ok || got != want {
			t.Errorf("%q was read as %g", text, got)
		}
	}
	for text, want := range map[string]float64{"": 0, "\t 1": 1, "1e400": math.Inf(1), "2\x00x": 2} {
		if got, ok := ParseBound([]byte(text)); !ok || got != want {
			t.Errorf("the bound %q was read as %g", text, got)
		}
	}
}

func FuzzParseFloat(f *testing.F) {
	f.Add("-12.50")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseFloat([]byte(text))
		if want, err := strconv.ParseFloat(text, 64); ok && err == nil && got != want {
			t.Fatalf("%q was read as %g, want %g", text, got, want)
		}
	})
}
