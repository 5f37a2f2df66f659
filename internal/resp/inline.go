package resp

import (
	"bytes"
	"encoding/hex"
	"strings"
)

const (
	errQuotes = ProtocolError("unbalanced quotes in request")
	spaces    = " \t\n\v\f\r"
)

// inline reads a request typed as one line, and returns its length, or 0 if it is unfinished.
func (r *Reader) inline(b []byte) (int, error) {
	end := bytes.IndexByte(b[:min(len(b), MaxInlineBytes+1)], '\n')
	if end < 0 && len(b) > MaxInlineBytes {
		return 0, ProtocolError("too big inline request")
	}
	for line := b[:max(end, 0)]; ; {
		if line = bytes.TrimLeft(line, spaces); len(line) == 0 {
			return end + 1, nil
		}
		word, rest, ok := cutWord(line)
		if !ok {
			return 0, errQuotes
		}
		r.args, line = append(r.args, word), rest
	}
}

// cutWord reads a word, which may end in a quoted part.
func cutWord(line []byte) (word, rest []byte, ok bool) {
	i := bytes.IndexAny(line, " \t\r\"'")
	if i < 0 {
		i = len(line)
	}
	if word = line[:i:i]; i == len(line) || line[i] != '"' && line[i] != '\'' {
		return word, line[i:], true
	}
	quote := line[i]
	for rest = line[i+1:]; len(rest) > 0; {
		c, n := rest[0], 1
		if c == quote {
			return word, rest[1:], len(rest) == 1 || strings.IndexByte(spaces, rest[1]) >= 0
		}
		if c == '\\' && len(rest) > 1 && (quote == '"' || rest[1] == quote) {
			c, n = unescape(rest)
		}
		word, rest = append(word, c), rest[n:]
	}
	return nil, nil, false
}

func unescape(b []byte) (c byte, n int) {
	if len(b) >= 4 && b[1] == 'x' {
		if decoded, err := hex.AppendDecode(nil, b[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", b[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return b[1], 2
}
