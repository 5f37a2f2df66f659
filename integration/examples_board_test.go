//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/laurel/laurel/examples/bests"
)

// startAt starts a Laurel whose clock stands still, so that midnight cannot fall inside a test.
func startAt(t *testing.T, time string) *server {
	t.Helper()
	t.Setenv("LAUREL_CLOCK", "manual")
	s := startLaurel(t, serveFlags{})
	dial(t, s).want("LB.CLOCK "+time, "+OK")
	return s
}

// agreesWithSortedSets runs a recipe on Redis, and its board version twice on Laurel.
// The groups of each pattern pick out what the two must both print.
func agreesWithSortedSets(t *testing.T, program func(file, addr string) *exec.Cmd, file, pattern, boardFile, boardPattern string) {
	t.Helper()
	findings := func(s *server, file, pattern string) []string {
		printed := run(t, program(example(file), s.addr))
		match := regexp.MustCompile(pattern).FindStringSubmatch(printed)
		if match == nil {
			t.Fatalf("%s printed\n%s\nwant a match of %s", file, printed, pattern)
		}
		return match[1:]
	}
	want := findings(startRedis(t), file, pattern)
	laurel := startAt(t, "2100-01-07T12:00:00Z")
	for _, when := range []string{"first", "second"} {
		if got := findings(laurel, boardFile, boardPattern); !slices.Equal(got, want) {
			t.Fatalf("the %s run of %s gave\n%q\nand %s\n%q", when, boardFile, got, file, want)
		}
	}
}

func TestPersonalBestsOnABoard(t *testing.T) {
	const members = 300
	program := filepath.Join(t.TempDir(), "board")
	must(t, exec.Command("go", "build", "-o", program, example("bests/board")).Run())
	laurel := startLaurel(t, serveFlags{})
	printed := run(t, exec.Command(program, "--addr", laurel.addr, "--members", strconv.Itoa(members)))

	must(t, bests.Strategies[0].Run(t.Context(), goRedis(t, laurel), "sorted", bests.Scores(members)))
	c := dial(t, laurel)
	rows, sorted := c.do("LB.TOP", "bests:board", "COUNT", "1000").Items, c.do("ZREVRANGE", "sorted", "0", "-1", "WITHSCORES").Items
	if len(rows) != members {
		t.Fatalf("the board has %d rows, want %d", len(rows), members)
	}
	for i, row := range rows {
		// The two order equal scores differently, so a place fixes the score but not the member.
		member, score := row.Items[1].Text, row.Items[2]
		if !score.Equal(sorted[2*i+1]) || !score.Equal(c.do("ZSCORE", "sorted", member)) {
			t.Errorf("the board has %s where the sorted set has %s with %s", row, sorted[2*i], sorted[2*i+1])
		}
	}
	if want := fmt.Sprintln(rows[0].Items[1].Text, "leads with", sorted[1].Text); printed != want {
		t.Errorf("it printed %q, want %q", printed, want)
	}
}

func TestTrendingPostsOnABoard(t *testing.T) {
	// A watcher may see other leaders on the way, but must end on the same one.
	const pattern = `new leader: (\S+)\ntoday ends at (2100-01-08T00:00:00)\S+\nthe week's top 10.*\n((?:  \S+ [\d.]+\n){10})`
	agreesWithSortedSets(t, func(file, addr string) *exec.Cmd {
		return nodeProgram(t, file, "--addr", addr, "--posts", "300", "--views", "3000", "--date", "2100-01-07")
	}, "trending/trending.js", pattern, "trending/board.js", pattern)
}

func TestStepCountsOnABoard(t *testing.T) {
	const pattern = `^Walker 1 and friends\n((?: .+\n){20,})Those who walked every day\n((?: .+\n){2,19})$`
	agreesWithSortedSets(t, func(file, addr string) *exec.Cmd {
		return pythonProgram(file, "--addr", addr, "--walkers", "200", "--friends", "20")
	}, "steps/steps.py", pattern, "steps/board.py", pattern)
}

func TestSalesSummariesOnABoard(t *testing.T) {
	agreesWithSortedSets(t, func(file, addr string) *exec.Cmd {
		args := []string{"--addr", addr, "--sales", "1500", "--others", "2"}
		if filepath.Base(file) == "sales.py" {
			args = append(args, "--redis-cli", redisBinary(t, "redis-cli"))
		}
		return pythonProgram(file, args...)
	}, "sales/sales.py", `by totals: (1500 .+)\n(?s:.*)tea, by SINTER: (.+)\n`, "sales/board.py", `^all: (.+)\ntea: (.+)\n$`)
}
