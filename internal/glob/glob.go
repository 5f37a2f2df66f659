// Package glob matches names against Redis's patterns, in time that is linear
// in the name for any pattern that passes Check.
package glob

import (
	"bytes"
	"errors"
)

// A stretch with wildcards is tried at each place in the name, so its length multiplies the time.
const maxStretch = 256

var errStretch = errors.New("ERR a pattern may have at most 256 bytes between one * and the next, unless they are plain text")

// Check refuses a pattern that could be slow to match.
func Check(pattern []byte) error {
	start, plain := -1, true
	for p := 0; p < len(pattern); {
		length, _ := matchByte(pattern[p:], 0)
		if pattern[p] == '*' {
			start, plain = p+1, true
		}
		plain = plain && length == 1 && pattern[p] != '?' && pattern[p] != '['
		if p += length; start >= 0 && !plain && p-start > maxStretch {
			return errStretch
		}
	}
	return nil
}

// Match reports whether the whole name fits the pattern.
func Match(pattern, name []byte) bool {
	if len(name) == 0 {
		return len(pattern) == 0 || string(pattern) == "*"
	}
	// Only the latest star is ever retried: what an earlier one could take, it can too.
	p, n, starP, starN := 0, 0, -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			// Plain text up to the next star, or the end, need not be tried place by place.
			end := len(pattern)
			if i := bytes.IndexAny(pattern[p:], `*?[\`); i >= 0 {
				end = p + i
			}
			if end == len(pattern) {
				return bytes.HasSuffix(name[n:], pattern[p:])
			} else if pattern[end] == '*' {
				i := bytes.Index(name[n:], pattern[p:end])
				if i < 0 {
					return false
				}
				p, n = end, n+i+end-p
			}
			starP, starN = p, n
		} else if length, ok := matchByte(pattern[p:], name[n]); ok {
			p, n = p+length, n+1
		} else if starP >= 0 {
			starN++
			p, n = starP, starN
		} else {
			return false
		}
	}
	return len(bytes.TrimLeft(pattern[p:], "*")) == 0
}

// matchByte matches c against the pattern's first element, and returns that element's length.
func matchByte(pattern []byte, c byte) (length int, ok bool) {
	switch {
	case len(pattern) == 0:
		return 0, false
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	case pattern[0] != '[':
		return 1, pattern[0] == c
	}
	i, negated := 1, len(pattern) > 1 && pattern[1] == '^'
	if negated {
		i++
	}
	for ; i < len(pattern) && pattern[i] != ']'; i++ {
		switch {
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
			ok = ok || pattern[i] == c
		case i+2 < len(pattern) && pattern[i+1] == '-':
			a, b := int8(pattern[i]), int8(pattern[i+2]) // signed, as in Redis
			ok = ok || min(a, b) <= int8(c) && int8(c) <= max(a, b)
			i += 2
		default:
			ok = ok || pattern[i] == c
		}
	}
	return min(i+1, len(pattern)), ok != negated
}

// Prefix returns bytes that every match starts with.
func Prefix(pattern []byte) []byte {
	var prefix []byte
	for i := 0; i < len(pattern) && pattern[i] != '*' && pattern[i] != '?' && pattern[i] != '['; i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		prefix = append(prefix, pattern[i])
	}
	return prefix
}
