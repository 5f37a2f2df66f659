package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures   = 32   // as in Lua
	maxMatchDepth = 5000 // each item of a pattern that may have to be undone takes Go stack

	noMatch = -1
	// The ends of captures that have none.
	unclosed     = -1
	onlyPosition = -2
)

// A matcher looks for one of Lua's patterns by backtracking. That can take
// longer than anyone will wait, so it keeps asking whether it has been stopped.
type matcher struct {
	c                call
	subject, pattern string
	anchored         bool

	start, end int // of the match
	captures   []span
	depth      int
}

type span struct{ start, end int }

func newMatcher(c call, subject, pattern string) *matcher {
	pattern, anchored := strings.CutPrefix(beforeZero(pattern), "^")
	return &matcher{c: c, subject: subject, pattern: pattern, anchored: anchored}
}

func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		m.captures, m.depth = m.captures[:0], 0
		if m.end = m.match(m.start, m.pattern); m.end != noMatch || m.anchored {
			return m.end != noMatch
		}
	}
	return false
}

// resumeAt is where to look for the next match, without finding an empty one twice.
func (m *matcher) resumeAt() int { return max(m.end, m.start+1) }

// capture counts from 0. A pattern that has none captures the whole match.
func (m *matcher) capture(n int) lua.LValue {
	if n >= len(m.captures) {
		if n > 0 {
			panic(m.c.errorf("invalid capture index"))
		}
		return lua.LString(m.subject[m.start:m.end])
	}
	switch s := m.captures[n]; s.end {
	case unclosed:
		panic(m.c.errorf("unfinished capture"))
	case onlyPosition:
		return lua.LNumber(s.start + 1)
	default:
		return lua.LString(m.subject[s.start:s.end])
	}
}

func (m *matcher) giveCaptures(n int) int {
	for i := range n {
		m.c.Push(m.capture(i))
	}
	return n
}

func (m *matcher) giveResults() int { return m.giveCaptures(max(len(m.captures), 1)) }

// match returns where a match of p that starts at offset i ends.
func (m *matcher) match(i int, p string) int {
	if m.depth++; m.depth > maxMatchDepth {
		panic(m.c.errorf("pattern too complex"))
	}
	for p != "" && i != noMatch {
		m.c.r.spend(0)
		i, p = m.advance(i, p)
	}
	m.depth--
	return i
}

// advance matches the first item of p, or all of p if that item leaves a choice.
func (m *matcher) advance(i int, p string) (end int, rest string) {
	switch {
	case p[0] == '(':
		return m.open(i, p[1:]), ""
	case p[0] == ')':
		return m.close(i, p[1:]), ""
	case p == "$":
		return matchIf(i == len(m.subject), i), ""
	case p[0] == '%' && len(p) > 1:
		switch {
		case p[1] == 'b':
			return m.balanced(i, p[2:])
		case p[1] == 'f':
			return m.frontier(i, p[2:])
		case isDigit(p[1]):
			return m.repeated(i, int(p[1])-'1'), p[2:]
		}
	}
	class, rest := m.cutClass(p)
	if rest == "" || !strings.ContainsAny(rest[:1], "?*+-") {
		return matchIf(m.has(i, class), i+1), rest
	}
	switch count, rest := rest[0], rest[1:]; count {
	case '?':
		if m.has(i, class) {
			if end := m.match(i+1, rest); end != noMatch {
				return end, ""
			}
		}
		return i, rest
	case '-':
		return m.shortest(i, class, rest), ""
	case '+':
		return m.longest(i, i+1, class, rest), ""
	default:
		return m.longest(i, i, class, rest), ""
	}
}

func matchIf(ok bool, end int) int {
	if ok {
		return end
	}
	return noMatch
}

func (m *matcher) longest(i, least int, class, rest string) int {
	for m.has(i, class) {
		m.c.r.spend(0)
		i++
	}
	for ; i >= least; i-- {
		if end := m.match(i, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) shortest(i int, class, rest string) int {
	for ; ; i++ {
		if end := m.match(i, rest); end != noMatch || !m.has(i, class) {
			return end
		}
	}
}

func (m *matcher) open(i int, p string) int {
	if len(m.captures) == maxCaptures {
		panic(m.c.errorf("too many captures"))
	}
	s := span{i, unclosed}
	if strings.HasPrefix(p, ")") {
		s.end, p = onlyPosition, p[1:]
	}
	m.captures = append(m.captures, s)
	end := m.match(i, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(i int, p string) int {
	n := len(m.captures) - 1
	for n >= 0 && m.captures[n].end != unclosed {
		n--
	}
	if n < 0 {
		panic(m.c.errorf("invalid pattern capture"))
	}
	m.captures[n].end = i
	end := m.match(i, p)
	if end == noMatch {
		m.captures[n].end = unclosed
	}
	return end
}

func (m *matcher) repeated(i, n int) int {
	if n < 0 || n >= len(m.captures) || m.captures[n].end == unclosed {
		panic(m.c.errorf("invalid capture index"))
	}
	s := m.captures[n]
	return matchIf(s.end != onlyPosition && strings.HasPrefix(m.subject[i:], m.subject[s.start:s.end]), i+s.end-s.start)
}

func (m *matcher) balanced(i int, p string) (end int, rest string) {
	if len(p) < 2 {
		panic(m.c.errorf("unbalanced pattern"))
	}
	if !strings.HasPrefix(m.subject[i:], p[:1]) {
		return noMatch, ""
	}
	depth := 1
	for i++; i < len(m.subject) && depth > 0; i++ {
		switch m.subject[i] {
		case p[1]:
			depth--
		case p[0]:
			depth++
		}
	}
	return matchIf(depth == 0, i), p[2:]
}

func (m *matcher) frontier(i int, p string) (end int, rest string) {
	if !strings.HasPrefix(p, "[") {
		panic(m.c.errorf("missing '[' after '%%f' in pattern"))
	}
	set, rest := m.cutClass(p)
	var before, after byte
	if i > 0 {
		before = m.subject[i-1]
	}
	if i < len(m.subject) {
		after = m.subject[i]
	}
	return matchIf(!inSet(before, set) && inSet(after, set), i), rest
}

// cutClass cuts off what stands for one byte: itself, a dot, an escape, or a set in brackets.
func (m *matcher) cutClass(p string) (class, rest string) {
	n := 1
	switch p[0] {
	case '%':
		if n = 2; len(p) < n {
			panic(m.c.errorf("malformed pattern (ends with '%%')"))
		}
	case '[':
		if strings.HasPrefix(p, "[^") {
			n++
		}
		for first := n; n < len(p) && (n == first || p[n] != ']'); n++ {
			if p[n] == '%' {
				n++
			}
		}
		if n++; n > len(p) {
			panic(m.c.errorf("malformed pattern (missing ']')"))
		}
	}
	return p[:n], p[n:]
}

func (m *matcher) has(i int, class string) bool {
	if i >= len(m.subject) {
		return false
	}
	switch b := m.subject[i]; class[0] {
	case '.':
		return true
	case '%':
		return inEscape(b, class[1])
	case '[':
		return inSet(b, class)
	default:
		return b == class[0]
	}
}

func inSet(b byte, set string) bool {
	set, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for set != "" {
		var found bool
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inEscape(b, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= b && b <= set[2], set[3:]
		default:
			found, set = b == set[0], set[1:]
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inEscape reports whether b is in the class that a letter names. A capital names the opposite.
func inEscape(b, letter byte) bool {
	const lower = 'a' - 'A'
	var in bool
	switch letter | lower {
	case 'a':
		in = isLetter(b)
	case 'c':
		in = b < ' ' || b == 0x7f
	case 'd':
		in = isDigit(b)
	case 'l':
		in = 'a' <= b && b <= 'z'
	case 'p':
		in = '!' <= b && b <= '~' && !isLetter(b) && !isDigit(b)
	case 's':
		in = strings.IndexByte(spaces, b) >= 0
	case 'u':
		in = 'A' <= b && b <= 'Z'
	case 'w':
		in = isLetter(b) || isDigit(b)
	case 'x':
		in = isDigit(b) || 'a' <= b|lower && b|lower <= 'f'
	case 'z':
		in = b == 0
	default:
		return b == letter
	}
	return in == (letter&lower != 0)
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }
