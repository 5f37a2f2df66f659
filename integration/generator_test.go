//go:build integration

package integration

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
)

// A form is one way to write a command, and how often to choose it. Its syntax has:
//
//	WORD     a keyword or number, sent in any case
//	word     arguments drawn by the rule of that name in values
//	(a | b)  one of these
//	[a | b]  one of these, or nothing
//	{a | b}  one of these, one to four times over
type form struct {
	weight int
	syntax string
}

// A rule adds arguments to the command that a generator is writing.
type rule func(g *generator)

// A generator writes random commands. The same seed gives the same commands.
type generator struct {
	*rand.Rand
	members int    // how many names members are drawn from, which sets the size of sets
	deck    []rule // each form, as many times as its weight
	args    []string
	sources int // how many keys were last counted out
}

func newGenerator(seed uint64, members int, forms []form) *generator {
	g := &generator{Rand: newRand(seed), members: members}
	for _, f := range forms {
		g.deck = append(g.deck, slices.Repeat([]rule{compile(f.syntax)}, f.weight)...)
	}
	return g
}

// command draws a command. One in twenty has a slip in it.
func (g *generator) command() []string {
	args := g.expand(pick(g, g.deck...))
	if g.oneIn(20) {
		return g.slip(args)
	}
	return args
}

func (g *generator) expand(r rule) []string {
	g.args = nil
	r(g)
	return g.args
}

// slip makes one mistake in a command's arguments. It adds no number, so it cannot
// make a timeout long or a deadline near.
func (g *generator) slip(args []string) []string {
	stray := pick(g, "BOGUS", "", "NX", "XX", "GT", "INCR", "WITHSCORES", "LIMIT", "COUNT", "REV", "BYSCORE", "BYLEX", "WEIGHTS",
		"LEFT", "ALPHA", "GET", "WITHVALUES")
	at := 1 + g.IntN(len(args))
	switch kind := g.IntN(4); {
	case kind == 0 || at == len(args):
		return slices.Insert(args, at, stray)
	case kind == 1:
		return slices.Delete(args, at, at+1)
	case kind == 2 && at > 1:
		args[at-1], args[at] = args[at], args[at-1]
		return args
	default:
		return args[:at]
	}
}

func (g *generator) add(args ...string) { g.args = append(g.args, args...) }
func (g *generator) oneIn(n int) bool   { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) anyCase(word string) string {
	if !g.oneIn(4) {
		return word
	}
	return strings.Map(func(r rune) rune { return pick(g, r, unicode.ToLower(r)) }, word)
}

var spaceOut = strings.NewReplacer("(", " ( ", ")", " ) ", "[", " [ ", "]", " ] ", "{", " { ", "}", " } ", "|", " | ")

// compile turns the syntax of a form into a rule.
func compile(syntax string) rule {
	r, _ := compileGroup(strings.Fields(spaceOut.Replace(syntax + ")")))
	return r
}

// compileGroup reads alternatives up to a closing bracket, and returns the tokens after it.
func compileGroup(tokens []string) (rule, []string) {
	var choices [][]rule
	var sequence []rule
	for {
		token := tokens[0]
		tokens = tokens[1:]
		switch token {
		case "|":
			choices, sequence = append(choices, sequence), nil
		case ")", "]", "}":
			return bracket(token, append(choices, sequence)), tokens
		case "(", "[", "{":
			var group rule
			group, tokens = compileGroup(tokens)
			sequence = append(sequence, group)
		default:
			sequence = append(sequence, word(token))
		}
	}
}

func bracket(closer string, choices [][]rule) rule {
	counts := map[string][]int{")": {1}, "]": {0, 1}, "}": {1, 1, 2, 2, 3, 4}}[closer]
	return func(g *generator) {
		for range pick(g, counts...) {
			for _, r := range pick(g, choices...) {
				r(g)
			}
		}
	}
}

func word(token string) rule {
	if token == strings.ToUpper(token) {
		return func(g *generator) { g.add(g.anyCase(token)) }
	}
	if values[token] == nil {
		panic("no rule in values for " + token)
	}
	return values[token]
}
