//go:build integration

package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/examples/bests"
)

func example(path string) string { return filepath.Join(moduleRoot, "examples", path) }

// printsAsOnRedis runs a program on both servers. Redis's output must fit shape, so that
// a program that does nothing cannot pass.
func printsAsOnRedis(t *testing.T, shape string, program func(addr string) *exec.Cmd) {
	t.Helper()
	want := run(t, program(startRedis(t).addr))
	if !regexp.MustCompile(shape).MatchString(want) {
		t.Fatalf("on Redis it printed\n%s\nwant a match of %s", want, shape)
	}
	laurel := startLaurel(t, serveFlags{})
	for _, when := range []string{"first", "second"} {
		if got := run(t, program(laurel.addr)); got != want {
			t.Fatalf("its %s run on Laurel printed\n%s\nand on Redis\n%s", when, got, want)
		}
	}
}

// bestOfEach works out the board that scores should give, lowest first.
func bestOfEach(scores []bests.Score) []redis.Z {
	best := map[string]redis.Z{}
	for _, s := range scores {
		best[s.Member] = redis.Z{Member: s.Member, Score: max(s.Value, best[s.Member].Score)}
	}
	return slices.SortedFunc(maps.Values(best), func(a, b redis.Z) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member.(string), b.Member.(string)))
	})
}

func TestPersonalBests(t *testing.T) {
	// In their rising order, keeping the last score would pass for keeping the best.
	scores := bests.Scores(300)
	newRand(*firstSeed).Shuffle(len(scores), func(i, j int) { scores[i], scores[j] = scores[j], scores[i] })
	want := bestOfEach(scores)

	onEachServer(t, func(t *testing.T, s *server) {
		c := goRedis(t, s)
		for _, strategy := range slices.Concat(bests.Strategies, bests.Variants) {
			t.Run(strategy.Name, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				must(t, c.FlushAll(ctx).Err())
				must(t, strategy.Run(ctx, c, "bests", scores))
				returns(t, want)(c.ZRangeWithScores(ctx, "bests", 0, -1).Result())
				returns(t, []string{"bests"})(c.Keys(ctx, "*").Result())

				cancel()
				if err := strategy.Run(ctx, c, "late", scores); !errors.Is(err, context.Canceled) {
					t.Errorf("after its context ended, Run returned %v", err)
				}
			})
		}
	})
}

func TestPersonalBestsProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), "bests")
	must(t, exec.Command("go", "build", "-o", program, example("bests/cmd")).Run())
	top := bestOfEach(bests.Scores(50))[49]
	leader := fmt.Sprintf("%s leads with %g\n", top.Member, top.Score)

	printed := run(t, exec.Command(program, "--addr", startLaurel(t, serveFlags{}).addr, "--members", "50"))
	if want := len(bests.Strategies) + len(bests.Variants); strings.Count(printed, leader) != want {
		t.Errorf("it printed\n%s\nwant %d times that %s", printed, want, leader)
	}
}

func TestTrendingPosts(t *testing.T) {
	const shape = `^(new leader: \S+\n){2,}today ends at 2100-01-08T00:00:00.000Z\n` +
		`the week's top 10 of 100:\n(  \S+ [\d.]+\n){10}titles that start with "mus":( mus\S+){5}\n$`
	printsAsOnRedis(t, shape, func(addr string) *exec.Cmd {
		// With today's date, midnight could fall between the runs.
		return nodeProgram(t, example("trending/trending.js"), "--addr", addr, "--posts", "300", "--views", "3000", "--date", "2100-01-07")
	})
}

func TestStepCounts(t *testing.T) {
	const row = ` +\d+\. Walker \d+, \S+: \d+\n`
	const shape = `^Walker 1 and friends\n(` + row + `){20,21}Those who walked every day\n(` + row + `){2,19}$`
	printsAsOnRedis(t, shape, func(addr string) *exec.Cmd {
		return pythonProgram(example("steps/steps.py"), "--addr", addr, "--walkers", "200", "--friends", "20")
	})
}

func TestSalesSummaries(t *testing.T) {
	const sales = 1500
	var cents, teaCents int
	for number := 1; number <= sales; number++ {
		price := 100 + number*37%900
		cents += price
		if number%3 == 1 {
			teaCents += price
		}
	}
	var want strings.Builder
	for _, way := range []string{"totals", "KEYS", "SCAN", "SSCAN", "script"} {
		fmt.Fprintf(&want, "by %s: %d sales, %d cents\n", way, sales, cents)
	}
	fmt.Fprintf(&want, "tea, by SINTER: %d sales, %d cents\nkeys after FLUSHDB: 0\n", sales/3, teaCents)

	onEachServer(t, func(t *testing.T, s *server) {
		program := func(db string) *exec.Cmd {
			return pythonProgram(example("sales/sales.py"), "--addr", s.addr, "--db", db,
				"--sales", fmt.Sprint(sales), "--others", "1", "--redis-cli", redisBinary(t, "redis-cli"))
		}
		c := dial(t, s)
		c.want("SET precious data", "+OK")
		if got := run(t, program("9")); got != want.String() {
			t.Errorf("it printed\n%s\nwant\n%s", got, &want)
		}
		spawn(t, program("0")).wantExit(1) // it must not flush a database that is in use
		c.want("GET precious", `"data"`)
	})
}
