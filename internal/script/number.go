package script

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/laurel/laurel/internal/number"
)

const (
	spaces      = " \t\n\v\f\r"
	printDigits = 14 // Lua prints numbers with %.14g
)

func isText(v lua.LValue) bool { return is[lua.LString](v) || is[lua.LNumber](v) }

func toText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return formatNumber(float64(v), printDigits), true
	}
	return "", false
}

// display is tostring without metamethods.
func display(v lua.LValue) string {
	if s, ok := toText(v); ok {
		return s
	}
	if v == jsonNull {
		return "userdata: (nil)"
	}
	return v.String()
}

func formatNumber(f float64, digits int) string {
	switch {
	case !isFinite(f):
		return nonFinite(f)
	case digits == printDigits && f != 0 && math.Abs(f) < 1e14 && f == math.Trunc(f):
		return strconv.FormatInt(int64(f), 10)
	}
	return strconv.FormatFloat(f, 'g', digits, 64)
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// nonFinite spells an infinity or a NaN as C does.
func nonFinite(f float64) string {
	word := "inf"
	if math.IsNaN(f) {
		word = "nan"
	}
	if math.Signbit(f) {
		return "-" + word
	}
	return word
}

func toNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// parseNumber reads all that C's strtod does, with space around it.
func parseNumber(s string) (float64, bool) {
	const maxNumberBytes = 64 << 10 // parsing copies the text, and none that is longer is in earnest
	if s = trimSpace(beforeZero(s)); s == "" || len(s) > maxNumberBytes {
		return 0, false
	}
	if f, ok := number.ParseBound([]byte(s)); ok {
		return f, true
	}
	word, sign := cutSign(s)
	return math.Copysign(math.NaN(), sign), strings.EqualFold(word, "nan")
}

func trimSpace(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, spaces)
}

func cutSign(s string) (rest string, sign float64) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return rest, -1
	}
	return strings.TrimPrefix(s, "+"), 1
}

// truncate and truncateUnsigned are C's casts as x86-64 has them, on every processor.
func truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

func truncateUnsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(truncate(f-1<<63)) ^ 1<<63
	}
	return uint64(truncate(f))
}
