package number

import (
	"math/big"
	"regexp"
	"testing"
)

// FuzzParseScaled holds the parser to exact arithmetic.
func FuzzParseScaled(f *testing.F) {
	for _, text := range []string{
		"0", "-0", "+5", "5.0", "1e3", "1E-3", ".5", "5.", ".", "", "-", "1e", "1e+2", "0e99", "83.12", "-0.004", "007", "1_0", "0x10", " 1", "1.2.3",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "9223372036854775.807",
		"92233720368547758070e-1", "18446744073709551616", "1e19", "0.000000000000000000000001e24", "1000000000000000000000e-21",
	} {
		f.Add(text, uint8(0))
		f.Add(text, uint8(3))
	}
	spelling := regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?(\d+))?$`)
	f.Fuzz(func(t *testing.T, text string, decimals uint8) {
		decimals %= 10
		got, err := ParseScaled([]byte(text), int(decimals))
		parts := spelling.FindStringSubmatch(text)
		if parts == nil && err == nil {
			t.Fatalf("%q reads as %d", text, got)
		} else if parts == nil || len(parts[3]) > 3 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		scaled := new(big.Rat).Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)))
		if fits := scaled.IsInt() && scaled.Num().IsInt64(); fits != (err == nil) || fits && scaled.Num().Int64() != got {
			t.Fatalf("%q with %d decimals reads as %d, %v", text, decimals, got, err)
		}
		if printed := AppendScaled(nil, got, int(decimals)); err == nil && string(printed) != exact.FloatString(int(decimals)) {
			t.Fatalf("%q with %d decimals prints as %s", text, decimals, printed)
		}
	})
}
