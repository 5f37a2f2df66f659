package laurel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)\n```$")

// An example is a fenced block of transcript. It starts on an empty server,
// unless its fence says "text continued".
func TestManualExamples(t *testing.T) {
	for _, path := range []string{"README.md", "docs/guide.md", "docs/boards.md", "docs/seasons.md"} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var examples [][]string
		for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
			switch fence, lines := block[1], strings.Split(block[2], "\n"); {
			case fence == "text":
				examples = append(examples, lines)
			case fence == "text continued" && examples != nil:
				examples[len(examples)-1] = append(examples[len(examples)-1], lines...)
			case fence != "sh":
				t.Errorf("%s: a block marked %q would go untested; mark it text, text continued or sh", path, fence)
			}
		}
		if examples == nil {
			t.Errorf("%s has no examples", path)
		}
		for _, lines := range examples {
			t.Run(path, func(t *testing.T) { play(t, lines, "nothing") })
		}
	}
}
