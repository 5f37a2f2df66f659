//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestLua runs each snippet under testdata/lua on both servers. A snippet is a
// line, with any after it that start with a tab. Lines that start with -- are comments.
func TestLua(t *testing.T) {
	paths, err := filepath.Glob("testdata/lua/*.lua")
	must(t, err)
	laurel, redis := startLaurel(t, serveFlags{}), startRedis(t)
	for _, protocol := range protocols {
		for _, path := range paths {
			t.Run("RESP"+protocol+"/"+filepath.Base(path), func(t *testing.T) {
				p := dialPair(t, laurel, redis, protocol)
				p.do("FLUSHALL")
				for _, snippet := range readSnippets(t, path) {
					eval := []string{"EVAL", snippet, "1", "key", "4", "ada"}
					got, want := p.laurel.do(eval...), p.redis.do(eval...)
					if where := difference(got, want); where != "" {
						t.Errorf("%s\nLaurel: %s\nRedis:  %s\n%s", snippet, clip(got), clip(want), clip(where))
					}
				}
			})
		}
	}
}

func readSnippets(t *testing.T, path string) (snippets []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if more, ok := strings.CutPrefix(line, "\t"); ok {
			snippets[len(snippets)-1] += "\n" + more
		} else if !strings.HasPrefix(line, "--") {
			snippets = append(snippets, line)
		}
	}
	return snippets
}
