package web

import (
	"bytes"
	"net/url"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/laurel/laurel/internal/command"
)

// A reply can also be taken as JSON.
type reply struct{ command.Replies }

// appendNumber takes a number or a null, and appends it as JSON.
func (r *reply) appendNumber(b []byte) []byte {
	if r.Null() {
		return append(b, "null"...)
	}
	return append(b, r.Text()...)
}

// appendString takes a string or a null, and appends it as JSON.
func (r *reply) appendString(b []byte) []byte { return appendString(b, r.Text()) }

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
	text := r.Text()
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
	for i := range r.Count() {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b)
	}
	return append(b, ']')
}
