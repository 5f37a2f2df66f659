package tabular

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// decode gives a file as UTF-8. A byte-order mark outranks the encoding.
func decode(r io.Reader, encoding string) (io.Reader, error) {
	var unmarked transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %.64q is not known; use a name such as windows-1252, macintosh, shift_jis, euc-kr, gbk or utf-16le", encoding)
		}
		unmarked = named.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(unmarked)), nil
}

// replacement is what a decoder puts for bytes that it cannot read. Two names that have it might become one.
var replacement = []byte(string(utf8.RuneError))

func isASCII(b []byte) bool {
	var all byte
	for _, c := range b {
		all |= c
	}
	return all < utf8.RuneSelf
}

// trim takes off spaces of every kind, and the padding that nobody sees.
func trim(b []byte) []byte {
	if len(b) == 0 || b[0]-'!' <= '~'-'!' && b[len(b)-1]-'!' <= '~'-'!' {
		return b
	}
	return bytes.Trim(b, "\x00\t\n\v\f\r \u0085\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff")
}

// tidy gives one spelling to names that look the same.
func tidy(b []byte) []byte {
	return norm.NFC.Bytes(bytes.ReplaceAll(b, []byte("\u00a0"), []byte(" ")))
}

// SameName reports whether two names of columns differ only in case and spacing.
func SameName(a, b string) bool {
	plain := func(name string) string {
		return strings.Join(strings.Fields(string(tidy(unguard(trim([]byte(name)))))), " ")
	}
	return strings.EqualFold(plain(a), plain(b))
}

func isText(b []byte) bool { return utf8.Valid(b) && !bytes.Contains(b, replacement) }

func errEncoding(line int) error {
	return Fault{Line: line, Problem: "the bytes are not valid text; name the file's encoding, such as --encoding windows-1252, " +
		"or keep them as they are with --verbatim. A workbook must be saved as CSV first"}
}
