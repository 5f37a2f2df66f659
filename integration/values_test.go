//go:build integration

package integration

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxInt64  = "9223372036854775807"
	minInt64  = "-9223372036854775808"
	pastInt64 = "9223372036854775808"
)

// values holds the rule for each lower-case word of a form.
var values = map[string]rule{
	"key":     one((*generator).key),
	"zset":    one((*generator).zset),
	"lexset":  among("lex0", "lex1"),
	"string":  rarely(one((*generator).key), among("s0", "s1")),
	"sources": (*generator).addSources,

	"member":  one((*generator).member),
	"text":    one((*generator).member),
	"score":   rarely(among(oddNumbers...), one((*generator).score)),
	"weights": (*generator).addWeights,
	"crowd":   (*generator).addCrowd,

	"first":  rangeEnd("0", anyRank),
	"last":   rangeEnd("-1", anyRank),
	"min":    rangeEnd("-inf", anyScoreBound),
	"max":    rangeEnd("+inf", anyScoreBound),
	"lexmin": rangeEnd("-", anyLexBound),
	"lexmax": rangeEnd("+", anyLexBound),

	"offset": integer(func(g *generator) int { return pick(g, 0, g.IntN(5)-1, g.IntN(g.members/2)) }),
	"count":  integer(func(g *generator) int { return pick(g, 1, 2, g.IntN(7)-1, g.IntN(g.members)) }),
	// No huge negative count, which Redis would try to honour.
	"picks": rarely(among(with(notIntegers, maxInt64, minInt64, "4611686018427387903", "4611686018427387904")...),
		among("0", "1", "2", "5", "100", "30000", "-1", "-3", "-200")),

	"cursor":  rarely(among("x", " 0", "0 ", "1.5", "18446744073709551616"), among("0")),
	"page":    rarely(among(with(notIntegers, "0", "-1", maxInt64)...), among("7", "100", "5000")),
	"pattern": one((*generator).pattern),
	"db":      rarely(among(with(notIntegers, "16", "-1", "2147483648", maxInt64)...), among("0", "0", "0", "1", "15")),
	"timeout": rarely(among("-1", "-0.5", "", "x", " 1", "nan", "inf", "1e400", maxInt64), among("0.001", "1e-3", ".0001")),

	// Deadlines are past or hours away, so that no key expires between one server's turn and the other's.
	// Relative ones are all different, or else GT and LT would turn on the clock.
	"ttl": rarely(among(with(notIntegers, "0", "-1", maxInt64, minInt64)...),
		one(func(g *generator) string { return strconv.Itoa(1e7 + g.IntN(1e9)) })),
	"unixtime": rarely(among(with(notIntegers, "0", "-1", "1", "9223372036854775", "9223372036854776", minInt64)...),
		one(func(g *generator) string { return strconv.Itoa(year2100 + g.IntN(3)) })),
	"unixmillis": rarely(among(with(notIntegers, "0", "-1", "1", "9223372036854775000", minInt64)...),
		one(func(g *generator) string { return strconv.Itoa(year2100*1000 + pick(g, 0, 499, 500, 1000)) })),
}

var (
	anyRank       = integer(func(g *generator) int { return pick(g, g.IntN(7)-3, g.IntN(2*g.members)-g.members) })
	anyScoreBound = one((*generator).bound)
	anyLexBound   = rarely(among("-", "+", "", "a", "-a", "+a", "[", "(", " [a"),
		one(func(g *generator) string { return pick(g, "[", "(") + g.member() }))
)

var (
	notIntegers = []string{"", " 1", "1 ", "+5", "007", "-0", "1.0", "1e2", "0x10", "x", pastInt64}
	oddIntegers = with(notIntegers, maxInt64, minInt64, "-"+maxInt64, "2147483648", "-2147483649", "4294967296")

	// Some of these are numbers to one command and not to another.
	oddNumbers = []string{
		"nan", "-NaN", "inf", "+inf", "-inf", "Infinity", "-INFINITY", "infin", "1e400", "-1e400", "1e-400",
		"0x10", "0X1.8p1", "-0x.8", "0x", "0b1", "1_000", "1,5", "", " ", " 1", "1 ", "\t1", "1\n",
		"+5", "007", "-0", "-0.0", "+-1", ".5", "5.", ".", "-", "1e", "1e+", "e1", "1E2", "1f", "x",
		maxInt64, minInt64, pastInt64, "0." + strings.Repeat("3", 200), strings.Repeat("9", 400),
	}

	// Where printing a double changes its form, or where its precision ends.
	edgeScores = []string{
		"0.1", "0.2", "0.30000000000000004", "0.0001", "0.00001", "0.000001", "1e-7", "1.5e-7", "1e15", "1e17",
		"9007199254740991", "9007199254740993", "4611686018427387904", "-4611686018427387904", "4.6E18", "4.7e18",
		"9e19", "1e21", "1e22", "1e23", "123456789012345678901234567890", "1.7976931348623157e308",
		"-1.7976931348623157e308", "2.2250738585072014e-308", "5e-324", "inf", "-inf",
	}

	// The long ones share long prefixes, and lie about the 64 bytes at which Redis changes encoding.
	oddNames = []string{
		"", " ", "a", "A", "ab", "a\x00", "a\x00b", "\xff", "\xff\xff\xfe", "a\r\nb", "é", "*", "[a]", `a\b`,
		"prefix:0", "prefix:00", "prefix:0\x00", strings.Repeat("n", 64), strings.Repeat("n", 65),
		strings.Repeat("n", 300), strings.Repeat("n", 6000), strings.Repeat("n", 6000) + "x",
	}

	patternParts = []string{
		"*", "*", "*", "?", "z", "m", "s", "a", "1", "lex", "[0-2]", "[2-0]", "[^1]", "[msz]", "[^a-m]", "[]", "[^]", "[a-]",
		`\*`, `\m`, `[\]]`, `\`, "[", "]",
	}
)

func with(list []string, more ...string) []string {
	return slices.Concat(list, more)
}

func one(draw func(g *generator) string) rule {
	return func(g *generator) { g.add(draw(g)) }
}

func among(choices ...string) rule {
	return func(g *generator) { g.add(pick(g, choices...)) }
}

// rarely keeps odd arguments to a share at which most commands still succeed.
func rarely(odd, usual rule) rule {
	return func(g *generator) {
		if g.oneIn(12) {
			odd(g)
		} else {
			usual(g)
		}
	}
}

// rangeEnd often leaves its end of a range open, since two random ends mostly hold nothing.
func rangeEnd(open string, anywhere rule) rule {
	return func(g *generator) { pick(g, among(open), anywhere)(g) }
}

func integer(draw func(g *generator) int) rule {
	return rarely(among(oddIntegers...), one(func(g *generator) string { return strconv.Itoa(draw(g)) }))
}

// key names a key of any type, or of none. No key looks like a number: see slip.
func (g *generator) key() string {
	if g.oneIn(8) {
		return pick(g, oddNames...)
	}
	return pick(g, "z0", "z1", "z2", "z3", "lex0", "lex1", "s0", "s1")
}

// zset names a key that is likely to hold a sorted set.
func (g *generator) zset() string {
	if g.oneIn(12) {
		return g.key()
	}
	return pick(g, "z0", "z1", "z2", "z3")
}

// addSources adds a number of keys and then the keys, which may repeat.
func (g *generator) addSources() {
	g.sources = pick(g, 1, 2, 2, 2, 3, 3, 5)
	rarely(among(with(oddIntegers, "0", "-1", "1", "4")...), among(strconv.Itoa(g.sources)))(g)
	for range g.sources {
		g.add(g.zset())
	}
}

func (g *generator) addWeights() {
	for range g.sources {
		rarely(among(oddNumbers...), among("1", "1", "1", "2", "0", "-1", "0.1", "1e300", "inf", "-inf"))(g)
	}
}

func (g *generator) member() string {
	if g.oneIn(10) {
		return pick(g, with(oddNames, "\x00", "0", "12", "-12", "012", maxInt64)...)
	}
	return g.plainMember()
}

func (g *generator) plainMember() string {
	return "m" + strconv.Itoa(g.IntN(g.members))
}

// addCrowd adds enough scores and members to fill a set at one stroke.
func (g *generator) addCrowd() {
	for range g.members/2 + g.IntN(2*g.members) {
		g.add(g.score(), g.plainMember())
	}
}

// score is always valid. Half are small integers, so that ties are common.
func (g *generator) score() string {
	var value float64
	switch g.IntN(10) {
	case 0:
		return pick(g, edgeScores...)
	case 1:
		value = math.Ldexp(g.Float64()*2-1, g.IntN(2000)-1000)
	case 2:
		value = float64(g.IntN(2000)-1000) * math.Pow10(g.IntN(36)-12)
	case 3, 4:
		value = float64(g.IntN(2000)-500) / 100
	default:
		return strconv.Itoa(g.IntN(12) - 3)
	}
	return strconv.FormatFloat(value, pick[byte](g, 'g', 'g', 'f', 'e', 'E', 'x'), pick(g, -1, -1, 3, 20), 64)
}

func (g *generator) bound() string {
	number := g.score()
	if g.oneIn(8) {
		number = pick(g, with(oddNumbers, "(1", "[1")...)
	}
	return pick(g, "", "", "(") + number
}

func (g *generator) pattern() string {
	var pattern strings.Builder
	for range g.IntN(4) {
		pattern.WriteString(pick(g, patternParts...))
	}
	return pattern.String() + pick(g, "", "*")
}
