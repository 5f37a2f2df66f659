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
	"key":      one((*generator).key),
	"zset":     anyZset,
	"lexset":   among("lex0", "lex1"),
	"string":   likely("s0", "s1"),
	"counter":  likely("c0", "c1"),
	"strand":   among("dna0", "dna1", "dna2"), // always short, since LCS is quadratic
	"hash":     anyHash,
	"set":      anySet,
	"intset":   anyIntset,
	"list":     anyList,
	"numlist":  anyNumlist,
	"sortable": either(anyList, anyNumlist, anySet, anyZset),

	"sources":    counted(anySource),
	"sets":       counted(anySet),
	"lists":      counted(anyList),
	"ownsources": (*generator).addOwnSources,

	"member":  one((*generator).member),
	"name":    one((*generator).plainMember),
	"text":    either(one((*generator).member), one((*generator).member), anyNumeral),
	"numeral": anyNumeral,
	"letters": one((*generator).letters),
	"pivot":   among("pivot"),
	"tally":   among("wins", "losses"),
	"score":   rarely(among(oddNumbers...), one((*generator).score)),
	"weights": (*generator).addWeights,
	"amount":  rarely(among(oddIntegers...), either(anyNumeral, anyNumeral, among(edgeIntegers...))),
	"fraction": rarely(among(with(oddNumbers, "1e4000", "1e5000", "1e-4000")...),
		either(anyNumeral, among("0.1", "0.2", "-0.3", "1.5", "1e-17", "5.0e3"), one((*generator).score))),

	"crowd":    (*generator).addCrowd,
	"names":    batch(func(g *generator, n int) { g.add(memberName(n)) }),
	"numerals": batch(func(g *generator, n int) { g.add(g.numeral(n)) }),
	"fields":   batch(func(g *generator, n int) { g.add(memberName(n), strconv.Itoa(g.IntN(100))) }),

	// What SORT looks up, and the patterns that find it or just fail to.
	"sortweights": (*generator).addSortWeights,
	"record":      one(func(g *generator) string { return "record:" + g.plainMember() + ":" }),
	"lookup": rarely(among("*", "", "weight:*->0", "record:*:", "record:*:->", "record:*:->*", "weight:**", "s0", "h0->*"),
		among("#", "weight:*", "weight:*", "record:*:->0", "record:*:->1")),

	"index":  anyRank,
	"first":  rangeEnd("0", anyRank),
	"last":   rangeEnd("-1", anyRank),
	"min":    rangeEnd("-inf", anyScoreBound),
	"max":    rangeEnd("+inf", anyScoreBound),
	"lexmin": rangeEnd("-", anyLexBound),
	"lexmax": rangeEnd("+", anyLexBound),

	"offset": integer(func(g *generator) int { return pick(g, 0, g.IntN(5)-1, g.IntN(g.members/2)) }),
	"count":  integer(func(g *generator) int { return pick(g, 1, 2, g.IntN(7)-1, g.IntN(g.members)) }),
	"rank":   integer(func(g *generator) int { return g.IntN(7) - 3 }),
	// No index past 32 bits, of which the LSET of Redis reads only the low ones.
	"slot": rarely(among(with(notIntegers, "2147483647", "-2147483648")...), one(func(g *generator) string { return strconv.Itoa(g.rank()) })),
	// No position just short of the 512 MiB that a string may have.
	"position": integer(func(g *generator) int { return pick(g, 0, g.IntN(8)-1, g.IntN(70), g.IntN(g.members)) }),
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
	anyZset    = likely("z0", "z1", "z2", "z3")
	anyHash    = likely("h0", "h1", "h2")
	anySet     = likely("set0", "set1", "set2", "set0", "set1", "ints0", "ints1")
	anyIntset  = likely("ints0", "ints1")
	anyList    = likely("list0", "list1", "list2")
	anyNumlist = likely("nums0")
	anySource  = either(anyZset, anyZset, anyZset, anySet)
)

var (
	anyNumeral = rarely(among(with(edgeIntegers, "007", "-0", "+5", pastInt64)...),
		one(func(g *generator) string { return g.numeral(g.IntN(g.members)) }))
	anyRank       = integer((*generator).rank)
	anyScoreBound = one((*generator).bound)
	anyLexBound   = rarely(among("-", "+", "", "a", "-a", "+a", "[", "(", " [a"),
		one(func(g *generator) string { return pick(g, "[", "(") + g.member() }))
)

var (
	notIntegers = []string{"", " 1", "1 ", "+5", "007", "-0", "1.0", "1e2", "0x10", "x", pastInt64}
	oddIntegers = with(notIntegers, maxInt64, minInt64, "-"+maxInt64, "2147483648", "-2147483649", "4294967296")

	// Where an integer needs more bytes, and where a sum overflows. None is a position that a string could reach at great cost.
	edgeIntegers = []string{"32767", "32768", "-32769", "2147483647", "-2147483649", "9007199254740993", "9223372036854775806", maxInt64, minInt64}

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

	// The long ones share long prefixes, and lie about the 44 and 64 bytes at which Redis changes encoding.
	oddNames = []string{
		"", " ", "a", "A", "ab", "a\x00", "a\x00b", "\xff", "\xff\xff\xfe", "a\r\nb", "é", "*", "[a]", `a\b`,
		"prefix:0", "prefix:00", "prefix:0\x00", strings.Repeat("n", 44), strings.Repeat("n", 45), strings.Repeat("n", 64), strings.Repeat("n", 65),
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

func either(rules ...rule) rule {
	return func(g *generator) { pick(g, rules...)(g) }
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
	return either(among(open), anywhere)
}

func integer(draw func(g *generator) int) rule {
	return rarely(among(oddIntegers...), one(func(g *generator) string { return strconv.Itoa(draw(g)) }))
}

// key names a key of any type, or of none. No key looks like a number: see slip.
func (g *generator) key() string {
	if g.oneIn(8) {
		return pick(g, oddNames...)
	}
	return pick(g, "z0", "z1", "z2", "z3", "lex0", "lex1", "s0", "s1", "c0", "h0", "h1", "set0", "ints0", "list0", "list1")
}

// likely names one of the keys that are kept for a type, and now and then any other.
func likely(keys ...string) rule {
	return func(g *generator) {
		if g.oneIn(25) {
			g.add(g.key())
		} else {
			g.add(pick(g, keys...))
		}
	}
}

// counted adds a number of keys and then the keys, which may repeat.
func counted(key rule) rule {
	return func(g *generator) {
		g.sources = pick(g, 1, 2, 2, 2, 3, 3, 5)
		rarely(among(with(oddIntegers, "0", "-1", "1", "4")...), among(strconv.Itoa(g.sources)))(g)
		for range g.sources {
			key(g)
		}
	}
}

// addOwnSources adds a destination and sources that include it, which Laurel may update in place.
func (g *generator) addOwnSources() {
	anyZset(g)
	destination := g.args[len(g.args)-1]
	counted(anySource)(g)
	g.args[len(g.args)-1-g.IntN(g.sources)] = destination
}

func (g *generator) addWeights() {
	for range g.sources {
		rarely(among(oddNumbers...), among("1", "1", "1", "2", "0", "-1", "0.1", "1e300", "inf", "-inf"))(g)
	}
}

// addSortWeights stops at a few dozen keys, each of which slows every comparison of state.
func (g *generator) addSortWeights() {
	for n := range min(g.members, 20) {
		g.add("weight:"+memberName(n), strconv.Itoa(g.IntN(1e6)), "weight:"+g.numeral(n), strconv.Itoa(g.IntN(20)))
	}
}

func (g *generator) member() string {
	if g.oneIn(10) {
		return pick(g, with(oddNames, "\x00", "0", "12", "-12", "012", maxInt64)...)
	}
	return g.plainMember()
}

func (g *generator) plainMember() string {
	return memberName(g.IntN(g.members))
}

func memberName(n int) string { return "m" + strconv.Itoa(n) }

// numeral is to a set of integers what a name is to other sets. Some are negative.
func (g *generator) numeral(n int) string { return strconv.Itoa(n - g.members/4) }

// letters draws on a small alphabet, so that two strings have much in common.
func (g *generator) letters() string {
	text := make([]byte, g.IntN(40))
	for i := range text {
		text[i] = pick[byte](g, 'a', 'c', 'g', 't')
	}
	return string(text)
}

// batch adds many different elements in no order. Their number is often close to one
// at which Redis changes encoding, so that single writes then cross it.
func batch(add func(g *generator, n int)) rule {
	return func(g *generator) {
		size := pick(g, 1+g.IntN(g.members), 126+g.IntN(4), 510+g.IntN(4), g.members)
		for _, n := range g.Perm(g.members)[:min(size, g.members)] {
			add(g, n)
		}
	}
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

func (g *generator) rank() int {
	return pick(g, g.IntN(7)-3, g.IntN(2*g.members)-g.members)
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
