package glob

import (
	"bytes"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*", "", true}, {"a*", "a", true}, {"a?c", "abc", true}, {"a?c", "ac", false}, {"*b*c", "abbbc", true},
		{"[a-c]x", "bx", true}, {"[c-a]x", "bx", true}, {"[^a-c]x", "bx", false}, {"[\\]]", "]", true},
		{"[ab", "b", true}, {"[]", "a", false}, {"\\*", "*", true}, {"\\*", "a", false}, {"a\\", "a\\", true},
		{strings.Repeat("a*", 60) + "b", strings.Repeat("a", 200), false}, // exponential, if every star is retried
	} {
		if got := Match([]byte(c.pattern), []byte(c.name)); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func FuzzMatchesStartWithThePrefix(f *testing.F) {
	f.Add([]byte("a\\*b[c]*"), []byte("a*bcd"))
	f.Fuzz(func(t *testing.T, pattern, name []byte) {
		if Match(pattern, name) && !bytes.HasPrefix(name, Prefix(pattern)) {
			t.Fatalf("%q matches %q, but the prefix is %q", name, pattern, Prefix(pattern))
		}
	})
}
