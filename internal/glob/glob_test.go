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
		{"*ab*b", "ab", false}, {"*ab*", "xab", true}, {"*a?*c", "abac", true},
		{"*" + strings.Repeat("a", 200_000) + "b", strings.Repeat("a", 400_000), false},
		{strings.Repeat("a*", 60) + "b", strings.Repeat("a", 200), false}, // exponential, if every star is retried
	} {
		if got := Match([]byte(c.pattern), []byte(c.name)); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func TestCheckBoundsStretchesWithWildcards(t *testing.T) {
	long := strings.Repeat("a", maxStretch)
	for pattern, ok := range map[string]bool{
		"*" + long + long + "*": true, long + "?*": true, "*?" + long[1:]: true, "*?" + long: false, "*" + long + "\\*": false, "*[" + long + "]": false,
	} {
		if err := Check([]byte(pattern)); (err == nil) != ok {
			t.Errorf("%.20q, of %d bytes: %v", pattern, len(pattern), err)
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
