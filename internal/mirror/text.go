package mirror

import (
	"strings"
	"unicode/utf8"
)

// Names are any bytes, but a text column and JSON take only UTF-8, and PostgreSQL no zero. So each byte
// that does not fit is stored as a private character of its own. Different names then stay different,
// in one column that reads and compares as text.
const (
	firstEscape = 0x10fe00
	lastEscape  = firstEscape + 0xff
)

func isEscape(c rune) bool { return c >= firstEscape && c <= lastEscape }

func escape(name []byte) string {
	var text strings.Builder
	text.Grow(len(name))
	for len(name) > 0 {
		c, size := utf8.DecodeRune(name)
		if c == 0 || c == utf8.RuneError && size == 1 || isEscape(c) {
			c, size = firstEscape+rune(name[0]), 1
		}
		text.WriteRune(c)
		name = name[size:]
	}
	return text.String()
}

func unescape(text string) string {
	if !strings.ContainsFunc(text, isEscape) {
		return text
	}
	var name []byte
	for _, c := range text {
		if isEscape(c) {
			name = append(name, byte(c-firstEscape))
		} else {
			name = utf8.AppendRune(name, c)
		}
	}
	return string(name)
}
