//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/redis/go-redis/v9"
)

const (
	days           = 7
	roundsPerUnion = 3 // of --rounds, as a union takes each peer over ten seconds
	mustUnion      = 5
	mustWait       = 0.050 // seconds
	watchedKeys    = 1000  // that the watcher uses, besides a source
)

func dayKey(day int) string { return "day:" + strconv.Itoa(day) }

// weekKey differs by round, so that no union pays for freeing the one before.
func weekKey(round int) string { return "week:" + strconv.Itoa(round) }

func (b *bench) union(ctx context.Context) error {
	servers, err := b.startAll(ctx, standard, everysec, func(s *server) error { return loadDays(ctx, s) })
	if err != nil {
		return err
	}
	defer stopAll(servers)

	rounds := max(1, b.Rounds/roundsPerUnion)
	unions, err := watchRounds(ctx, servers, rounds, uniteDays)
	if err != nil {
		return fmt.Errorf("ZUNIONSTORE: %w", err)
	}
	if err := checkAgreement(ctx, servers, weekWitnesses(weekKey(rounds-1))...); err != nil {
		return err
	}
	saves, err := watchRounds(ctx, servers, 1, func(ctx context.Context, c *redis.Client, _ int) error {
		return c.Save(ctx).Err()
	})
	if err != nil {
		return fmt.Errorf("SAVE: %w", err)
	}
	deletions, err := watchRounds(ctx, servers, 1, func(ctx context.Context, c *redis.Client, _ int) error {
		return c.Del(ctx, dayKey(days-1)).Err()
	})
	if err != nil {
		return fmt.Errorf("DEL: %w", err)
	}

	printTitle(fmt.Sprintf("A weighted union of %d boards of %s", days, standard.title), fmt.Sprintf(
		"Real time, fsync `%s`. There are few rounds and no warm-up, as each takes a peer so long: %d for the union, 1 for `SAVE` and `DEL`. "+
			"Meanwhile a second connection reads and writes other keys and a source, pausing %v after each reply, and goes on for %v more.",
		everysec, rounds, watchPause, aftermath))
	printTable(b.columns("Row", "Ratio", "Must"), [][]string{
		b.tookCells("`ZUNIONSTORE`, then its top ten", unions),
		b.waitCells("Longest wait during a union", unions),
		b.waitCells("Longest wait during `SAVE`", saves),
		b.waitCells("Longest wait during `DEL` of a board", deletions),
	})
	return nil
}

// loadDays puts the same members on every board, but in a new order and with new scores.
func loadDays(ctx context.Context, s *server) error {
	for day := range days {
		s.data.title = "the board " + dayKey(day)
		s.data.waiting = s.data.rng.Perm(s.data.size)
		err := s.load(ctx, row{replyLines: integerLines, bulk: true, record: func(t *tape, d *dataset) {
			args := append(make([]string, 0, 2+2*bulkMembers), "ZADD", dayKey(day))
			for _, m := range d.arrivals() {
				args = append(args, decimal(d.anyScore()), d.memberName(m))
			}
			t.add(args...)
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// uniteDays also reads the top ten, so that a server gains nothing by putting off the sorting.
func uniteDays(ctx context.Context, c *redis.Client, round int) error {
	var store redis.ZStore
	for day := range days {
		store.Keys = append(store.Keys, dayKey(day))
		store.Weights = append(store.Weights, float64(day+1)) // whole, so sums are exact in any order
	}
	if err := c.ZUnionStore(ctx, weekKey(round), &store).Err(); err != nil {
		return err
	}
	return c.Do(ctx, "ZREVRANGE", weekKey(round), 0, pageSize-1).Err()
}

// bystander makes up the watcher's commands. Servers get through different numbers
// of them, so it leaves the dataset's generator alone, and changes only odd members.
func bystander(d *dataset) watcher {
	rng := rand.New(rand.NewPCG(3, 4))
	return func() [][]any {
		key, member := "other:"+strconv.Itoa(rng.IntN(watchedKeys)), d.memberName(2*rng.IntN(d.size/2)+1)
		commands := [][]any{
			{"GET", key},
			{"SET", key, member},
			{"ZREVRANK", dayKey(0), member},
			{"ZINCRBY", dayKey(0), 1 + rng.IntN(scoreStep), member},
		}
		return [][]any{commands[rng.IntN(len(commands))]}
	}
}

// weekWitnesses read what the bystander cannot have changed in a union: its size,
// the scores of even members, and the names at the top, where the gaps are wide.
func weekWitnesses(week string) []row {
	return []row{
		{name: "size", replyLines: integerLines, record: func(t *tape, _ *dataset) {
			t.add("ZCARD", week)
		}},
		{name: "scores", replyLines: stringLines, record: func(t *tape, d *dataset) {
			t.add("ZSCORE", week, d.memberName(d.pick()&^1))
		}},
		{name: "leaders", replyLines: 1 + pageSize*stringLines, record: func(t *tape, _ *dataset) {
			t.add("ZREVRANGE", week, "0", strconv.Itoa(pageSize-1))
		}},
	}
}

// watchRounds returns each server's median time for some work, and its longest wait in any round.
func watchRounds(ctx context.Context, servers []*server, rounds int, work func(context.Context, *redis.Client, int) error) ([]timing, error) {
	samples := make([][]float64, len(servers))
	timings := make([]timing, len(servers))
	for round := range rounds {
		for i, s := range servers {
			t, err := s.watch(ctx, func(ctx context.Context, c *redis.Client) error { return work(ctx, c, round) }, bystander(s.data))
			if err != nil {
				return nil, err
			}
			progress("%s took %s, with a longest wait of %s", s.title, duration(t.took), duration(t.longestWait))
			samples[i] = append(samples[i], t.took)
			timings[i] = timing{took: median(samples[i]), longestWait: max(timings[i].longestWait, t.longestWait)}
		}
	}
	return timings, nil
}

func (b *bench) tookCells(title string, timings []timing) []string {
	seconds := each(timings, func(t timing) float64 { return t.took })
	cells := append([]string{title}, each(seconds, duration)...)
	if !b.hasRatios() {
		return cells
	}
	ratio := saving(seconds)
	return append(cells, times(ratio), verdict(ratio, mustUnion))
}

func (b *bench) waitCells(title string, timings []timing) []string {
	cells := append([]string{title}, each(timings, func(t timing) string { return duration(t.longestWait) })...)
	if !b.hasRatios() {
		return cells
	}
	return append(cells, "", waitVerdict(timings[0].longestWait))
}

func waitVerdict(seconds float64) string {
	return judge(fmt.Sprintf("%g ms", mustWait*1e3), seconds <= mustWait)
}
