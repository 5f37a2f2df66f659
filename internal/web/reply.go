package web

import (
	"bytes"
	"net/url"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/laurel/laurel/internal/command"
)

// A reply reads RESP3 in place. The commands wrote it, so it is sound, and the reader knows its shape.
type reply struct{ rest []byte }

func (r *reply) line() (kind byte, text []byte) {
	end := 1
	for r.rest[end] != '\r' {
		end++
	}
	kind, text, r.rest = r.rest[0], r.rest[1:end], r.rest[end+2:]
	return kind, text
}

func natural(digits []byte) (n int) {
	for _, d := range digits {
		n = n*10 + int(d-'0')
	}
	return n
}

// refusal takes the next item if it is an error.
func (r *reply) refusal() error {
	if len(r.rest) == 0 || r.rest[0] != '-' {
		return nil
	}
	_, text := r.line()
	return command.Error(text)
}

// null takes the next item if it is a null.
func (r *reply) null() bool {
	if r.rest[0] != '_' {
		return false
	}
	r.line()
	return true
}

// count takes a number that is not negative, or the length at the start of an array or a map.
func (r *reply) count() int {
	_, digits := r.line()
	return natural(digits)
}

// text takes a string, a number's digits, or nil for a null.
func (r *reply) text() []byte {
	kind, text := r.line()
	switch kind {
	case '_':
		return nil
	case '$', '=':
		n := natural(text)
		text, r.rest = r.rest[:n:n], r.rest[n+2:]
	}
	return text
}

// appendNumber takes a number or a null, and appends it as JSON.
func (r *reply) appendNumber(b []byte) []byte {
	if r.null() {
		return append(b, "null"...)
	}
	return append(b, r.text()...)
}

// appendString takes a string or a null, and appends it as JSON.
func (r *reply) appendString(b []byte) []byte { return appendString(b, r.text()) }

// appendString escapes line ends, so that no text can end an event. Bytes that are not UTF-8 become U+FFFD.
func appendString(b, text []byte) []byte {
	if text == nil {
		return append(b, "null"...)
	}
	b, _ = jsontext.AppendQuote(b, text)
	return b
}

// appendName takes a name, and appends it as an object's item. JSON cannot hold
// one that is not UTF-8, so that also gets an item with its form in a path.
func (r *reply) appendName(b []byte, key string) []byte {
	text := r.text()
	if b = appendString(append(append(append(b, '"'), key...), `":`...), text); !utf8.Valid(text) {
		b = append(append(append(b, `,"`...), key...), `_encoded":"`...)
		b = append(append(b, escape(text)...), '"')
	}
	return b
}

// escape percent-encodes a name for a path or a query.
func escape(text []byte) []byte {
	return bytes.ReplaceAll([]byte(url.QueryEscape(string(text))), []byte("+"), []byte("%20"))
}

// encoded returns what appendName would add for a name, which is nothing for most.
func encoded(text []byte) string {
	if utf8.Valid(text) {
		return ""
	}
	return string(escape(text))
}

// appendArray takes an array, and appends it as JSON.
func (r *reply) appendArray(b []byte, appendItem func(b []byte) []byte) []byte {
	b = append(b, '[')
	for i := range r.count() {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b)
	}
	return append(b, ']')
}
