package script

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var stringLibrary = library{
	"len":     func(c call) int { return c.give(lua.LNumber(len(c.text(1)))) },
	"sub":     stringSub,
	"byte":    stringByte,
	"char":    stringChar,
	"rep":     stringRep,
	"reverse": stringReverse,
	"lower":   changeCase('A', 'Z'),
	"upper":   changeCase('a', 'z'),
	"format":  stringFormat,
	"find":    stringFind,
	"match":   stringMatch,
	"gmatch":  stringGmatch,
	"gfind":   stringGmatch,
	"gsub":    stringGsub,
	// Redis loads no compiled function, so a dump would be of no use there either.
	"dump": func(c call) int {
		c.function(1)
		panic(c.errorf("unable to dump given function"))
	},
}

// fromStart turns a position that counts back from the end of s into one that counts from 1.
func fromStart(s string, i int) int {
	if i < 0 {
		return max(i+len(s)+1, 0)
	}
	return i
}

func substring(s string, first, last int) string {
	first, last = max(fromStart(s, first), 1), min(fromStart(s, last), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringSub(c call) int {
	return c.give(lua.LString(substring(c.text(1), c.long(2), c.longOr(3, -1))))
}

func stringByte(c call) int {
	s := c.text(1)
	first := fromStart(s, c.longOr(2, 1))
	if s = substring(s, first, c.longOr(3, first)); !c.hasRoom(len(s)) {
		panic(c.errorf("stack overflow (string slice too long)"))
	}
	c.r.spend(len(s) * valueBytes)
	for i := range len(s) {
		c.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(c call) int {
	b := make([]byte, c.GetTop())
	for i := range b {
		code := c.int(i + 1)
		if b[i] = byte(code); int(b[i]) != code {
			panic(c.argError(i+1, "invalid value"))
		}
	}
	return c.giveBytes(b)
}

func stringRep(c call) int {
	s, n := c.text(1), max(c.int(2), 0)
	c.r.spend(len(s) * n)
	return c.give(lua.LString(strings.Repeat(s, n)))
}

func stringReverse(c call) int {
	b := c.r.append(nil, c.text(1))
	slices.Reverse(b)
	return c.giveBytes(b)
}

// changeCase works on bytes, as C does, and leaves those beyond ASCII alone.
func changeCase(first, last byte) func(call) int {
	return func(c call) int {
		b := c.r.append(nil, c.text(1))
		for i, char := range b {
			if first <= char && char <= last {
				b[i] ^= 'a' - 'A'
			}
		}
		return c.giveBytes(b)
	}
}

// searchStart returns the offset in s from which find and match begin.
func (c call) searchStart(s string) int { return min(max(fromStart(s, c.longOr(3, 1))-1, 0), len(s)) }

func stringFind(c call) int {
	s, pattern := c.text(1), c.text(2)
	from := c.searchStart(s)
	if lua.LVAsBool(c.Get(4)) || !strings.ContainsAny(beforeZero(pattern), "^$*+?.([%-") {
		if i := strings.Index(s[from:], pattern); i >= 0 {
			return c.give(lua.LNumber(from+i+1), lua.LNumber(from+i+len(pattern)))
		}
		return c.give(lua.LNil)
	}
	m := newMatcher(c, s, pattern)
	if !m.search(from) {
		return c.give(lua.LNil)
	}
	return c.give(lua.LNumber(m.start+1), lua.LNumber(m.end)) + m.giveCaptures(len(m.captures))
}

func stringMatch(c call) int {
	m := newMatcher(c, c.text(1), c.text(2))
	if !m.search(c.searchStart(m.subject)) {
		return c.give(lua.LNil)
	}
	return m.giveResults()
}

func stringGmatch(c call) int {
	m, from := &matcher{subject: c.text(1), pattern: beforeZero(c.text(2))}, 0 // here ^ is no anchor
	return c.give(native(func(c call) int {
		if m.c = c; !m.search(from) {
			return 0
		}
		from = m.resumeAt()
		return m.giveResults()
	}))
}

func stringGsub(c call) int {
	m := newMatcher(c, c.text(1), c.text(2))
	with, most := c.Get(3), c.intOr(4, len(m.subject)+1)
	if !isText(with) && with.Type() != lua.LTTable && with.Type() != lua.LTFunction {
		panic(c.argError(3, "string/function/table expected"))
	}
	if m.anchored {
		most = min(most, 1)
	}
	var b []byte
	count, copied := 0, 0
	for from := 0; count < most && m.search(from); from = m.resumeAt() {
		b = m.appendReplacement(c.r.append(b, m.subject[copied:m.start]), with)
		count, copied = count+1, m.end
	}
	return c.giveBytes(c.r.append(b, m.subject[copied:])) + c.give(lua.LNumber(count))
}

func (m *matcher) appendReplacement(b []byte, with lua.LValue) []byte {
	c := m.c
	var v lua.LValue
	switch with.Type() {
	case lua.LTTable:
		v = c.index(with, m.capture(0))
	case lua.LTFunction:
		c.Push(with)
		c.Call(m.giveResults(), 1)
		v = c.Get(-1)
		c.Pop(1)
	default:
		template, _ := toText(with)
		return m.appendTemplate(b, template)
	}
	text, ok := toText(v)
	if lua.LVIsFalse(v) {
		text = m.subject[m.start:m.end]
	} else if !ok {
		panic(c.errorf("invalid replacement value (a %s)", v.Type()))
	}
	return c.r.append(b, text)
}

func (m *matcher) appendTemplate(b []byte, template string) []byte {
	for {
		plain, rest, found := strings.Cut(template, "%")
		if b = m.c.r.append(b, plain); !found {
			return b
		}
		if rest == "" {
			rest = "\x00" // Lua reads the end of C's string
		}
		text := rest[:1]
		if rest[0] == '0' {
			text = m.subject[m.start:m.end]
		} else if isDigit(rest[0]) {
			text, _ = toText(m.capture(int(rest[0] - '1')))
		}
		b, template = m.c.r.append(b, text), rest[1:]
	}
}
