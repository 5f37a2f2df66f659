package script

import (
	"fmt"
	"strconv"
	"strings"
)

// A directive is one conversion in string.format, such as %-8.2f.
type directive struct {
	flags     string
	width     int
	precision int // or -1
	verb      byte
}

func stringFormat(c call) int {
	format := c.text(1)
	var b []byte
	for n := 1; ; {
		plain, rest, found := strings.Cut(format, "%")
		if b = c.r.append(b, plain); !found {
			return c.giveBytes(b)
		}
		if strings.HasPrefix(rest, "%") {
			b, format = c.r.append(b, "%"), rest[1:]
			continue
		}
		if n++; n > c.GetTop() {
			panic(c.argError(n, "no value"))
		}
		var d directive
		if d, format = c.cutDirective(rest); d.verb == 'q' {
			b = c.r.quote(b, c.text(n), &luaEscapes)
		} else {
			b = c.r.append(b, c.convert(d, n))
		}
	}
}

func (c call) cutDirective(format string) (d directive, rest string) {
	const flags, maxDigits = "-+ #0", 2
	rest = strings.TrimLeft(format, flags)
	if d.flags = format[:len(format)-len(rest)]; len(d.flags) > len(flags) {
		panic(c.errorf("invalid format (repeated flags)"))
	}
	cutNumber := func() int {
		after := strings.TrimLeft(rest, "0123456789")
		digits := rest[:len(rest)-len(after)]
		if len(digits) > maxDigits {
			panic(c.errorf("invalid format (width or precision too long)"))
		}
		n, _ := strconv.Atoi(digits)
		rest = after
		return n
	}
	d.width, d.precision = cutNumber(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = cutNumber()
	}
	if rest == "" {
		panic(c.errorf("invalid option '%%' to 'format'"))
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (c call) convert(d directive, n int) string {
	switch d.verb {
	case 'c':
		return beforeZero(d.pad(string([]byte{byte(c.int(n))})))
	case 'd', 'i':
		return d.print('d', truncate(c.number(n)))
	case 'o', 'u', 'x', 'X':
		return d.unsigned(truncateUnsigned(c.number(n)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(c.number(n))
	case 's':
		const tooLongForC = 100
		s := c.text(n)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		} else if len(s) >= tooLongForC {
			return s
		}
		return d.pad(beforeZero(s))
	}
	panic(c.errorf("invalid option '%%%c' to 'format'", d.verb))
}

// print leaves a number to Go, in the cases where it agrees with C.
func (d directive) print(verb byte, v any) string {
	format := "%" + d.flags
	if d.width > 0 {
		format += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		format += "." + strconv.Itoa(d.precision)
	}
	return fmt.Sprintf(format+string(verb), v)
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) unsigned(v uint64) string {
	d.flags = strings.ReplaceAll(strings.ReplaceAll(d.flags, "+", ""), " ", "")
	switch {
	case v == 0:
		d.flags = strings.ReplaceAll(d.flags, "#", "")
	case (d.verb == 'x' || d.verb == 'X') && d.has("#") && d.has("0") && !d.has("-") && d.precision < 0:
		d.width -= len("0x") // which Go puts outside the width
	}
	if d.verb == 'u' {
		d.verb = 'd'
	}
	return d.print(d.verb, v)
}

func (d directive) float(f float64) string {
	const defaultPrecision = 6
	if isFinite(f) {
		if d.precision < 0 {
			d.precision = defaultPrecision
		}
		return d.print(d.verb, f)
	}
	word := nonFinite(f)
	switch {
	case word[0] == '-':
	case d.has("+"):
		word = "+" + word
	case d.has(" "):
		word = " " + word
	}
	if d.verb == 'E' || d.verb == 'G' {
		word = strings.ToUpper(word)
	}
	return d.pad(word)
}

// pad counts bytes, where Go would count characters.
func (d directive) pad(s string) string {
	padding := strings.Repeat(" ", max(d.width-len(s), 0))
	if d.has("-") {
		return s + padding
	}
	return padding + s
}

var luaEscapes = [256]string{'"': `\"`, '\\': `\\`, '\n': "\\\n", '\r': `\r`, 0: `\000`}

// quote appends s in double quotes, replacing each byte that has an escape.
func (m *meter) quote(b []byte, s string, escapes *[256]string) []byte {
	b = m.append(b, `"`)
	copied := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			b, copied = m.append(m.append(b, s[copied:i]), escape), i+1
		}
	}
	return m.append(m.append(b, s[copied:]), `"`)
}
