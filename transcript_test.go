package laurel

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/resp"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

// A transcript is cases, split by blank lines, each on an empty server. "# text"
// says what a case shows. "> COMMAND args" is sent, and the next line is its
// RESP2 reply as JSON, where {"error": "WORDS"} is any error that starts so.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(block, "\n")
			for _, between := range []string{"nothing", "power cut", "snapshot"} {
				t.Run(lines[0]+"/"+between, func(t *testing.T) { play(t, lines[1:], between) })
			}
		}
	}
}

// play runs a case, and after each command that leaves the connection with no state, does what between says.
func play(t *testing.T, lines []string, between string) {
	disk, rng := memfs.New(), rand.New(rand.NewPCG(1, 1))
	config := func() Config {
		c := onDisk(disk)
		if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "> LB.CLOCK") }) {
			c.Clock = ClockManual
		}
		return c
	}
	s := start(t, config())
	c, db, stateful := connect(t, s), "0", false
	for pair := range slices.Chunk(lines, 2) {
		args := split(t, strings.TrimPrefix(pair[0], "> "))
		reply := c.do(args...)
		var got, want any
		text, err := json.Marshal(reply)
		if err != nil || json.Unmarshal(text, &got) != nil || json.Unmarshal([]byte(pair[1]), &want) != nil || !matches(got, want) {
			t.Fatalf("%s\n got %s\nwant %s", pair[0], text, pair[1])
		}
		switch args[0] {
		case "MULTI", "WATCH", "QUIT":
			stateful = true
		case "EXEC", "DISCARD":
			stateful = false
		}
		if args[0] == "SELECT" {
			db = args[1]
		}
		if stateful || between == "nothing" {
			continue
		}
		if between == "snapshot" {
			c.expect("SAVE", "+OK")
		}
		disk = disk.Crash(rng)
		s.Close()
		s = start(t, config())
		c = connect(t, s)
		c.do("SELECT", db)
	}
}

func split(t *testing.T, line string) (args []string) {
	var r resp.Reader
	_, _ = r.Fill(strings.NewReader(line + "\n"))
	words, err := r.Next()
	if err != nil || words == nil {
		t.Fatalf("cannot read %q: %v", line, err)
	}
	for _, word := range words {
		args = append(args, string(word))
	}
	return args
}

func matches(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		failure, ok := got.(map[string]any)
		return ok && strings.HasPrefix(failure["error"].(string), want["error"].(string))
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, matches)
	}
	return got == want
}
