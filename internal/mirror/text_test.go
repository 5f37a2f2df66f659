package mirror

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEscape(f *testing.F) {
	for _, name := range []string{"", "ada ", "🦊", "\x00", "\xff\xfe", "\ufffd", "\U0010fe00", "\U0010feff\xf4\x8f\xb8", "\xed\xa0\x80", `\xff`} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		text := escape([]byte(name))
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") || unescape(text) != name {
			t.Fatalf("%q is stored as %+q, and read back as %q", name, text, unescape(text))
		}
		if plain := utf8.ValidString(name) && !strings.Contains(name, "\x00") && !strings.ContainsFunc(name, isEscape); plain && text != name {
			t.Fatalf("%q needs no escape, but is stored as %+q", name, text)
		}
	})
}
