//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/examples/bests"
)

const (
	bestsBoard = "bests"

	peerLimit   = 10 * time.Second // one strategy would take a peer hours
	laurelLimit = 2 * time.Minute  // longer, as Laurel's must is to finish
)

var (
	bestsSizes = []int{10_000, 100_000}

	errUnfinished = errors.New("not finished")
)

func (b *bench) bests(ctx context.Context) error {
	// A second peer would add a minute of waiting for time limits.
	pair := *b
	if peer := slices.IndexFunc(b.programs, program.isPeer); peer >= 0 {
		pair.programs = b.programs[:peer+1]
	}

	var table [][]string
	allFinished := true
	for _, size := range bestsSizes {
		scores := bests.Scores(b.scaled(size))
		for _, strategy := range bests.Strategies {
			title := fmt.Sprintf("%d members: %s", b.scaled(size), strategy.Name)
			cells, laurelFinished, err := pair.raceStrategy(ctx, strategy, scores)
			if err != nil {
				return fmt.Errorf("%s: %w", title, err)
			}
			progress("%s: %v", title, cells)
			table = append(table, append([]string{title}, cells...))
			allFinished = allFinished && laurelFinished
		}
	}

	printTitle("Personal bests, five ways", fmt.Sprintf(
		"Real time, the client's share included, of one run on a fresh server, fsync `%s`. "+
			"Each member has ten rising scores. Every run that finished gave the same, right board.", everysec))
	printTable(pair.columns("Strategy", "Ratio"), table)
	if !b.programs[0].isPeer() {
		fmt.Printf("\n- %s\n", judge("All five must finish on Laurel", allFinished))
	}
	return nil
}

// raceStrategy returns a cell for each program, and one for the ratio if there is a column for it.
func (b *bench) raceStrategy(ctx context.Context, strategy bests.Strategy, scores []bests.Score) (cells []string, laurelFinished bool, err error) {
	var finished []float64
	for _, p := range b.programs {
		limit := laurelLimit
		if p.isPeer() {
			limit = peerLimit
		}
		took, err := b.runStrategy(ctx, p, strategy, scores, limit)
		switch {
		case errors.Is(err, errUnfinished):
			cells = append(cells, fmt.Sprintf("not finished in %g s", limit.Seconds()))
		case err != nil:
			return nil, false, err
		default:
			cells = append(cells, duration(took.Seconds()))
			finished = append(finished, took.Seconds())
			laurelFinished = laurelFinished || !p.isPeer()
		}
	}
	if b.hasRatios() {
		ratio := "" // the limits differ, so a run that did not finish gives none
		if len(finished) == len(b.programs) {
			ratio = times(saving(finished))
		}
		cells = append(cells, ratio)
	}
	return cells, laurelFinished, nil
}

// runStrategy uses a fresh server, as one that ran out of time is still busy.
func (b *bench) runStrategy(ctx context.Context, p program, strategy bests.Strategy, scores []bests.Score, limit time.Duration) (took time.Duration, err error) {
	s, err := b.start(ctx, p, shape{}, everysec)
	if err != nil {
		return 0, err
	}
	defer s.stop()

	limited, cancel := context.WithTimeoutCause(ctx, limit, errUnfinished)
	defer cancel()
	client := s.connect(limited)
	err = allOnCore(s.loadCore, func() error {
		took, err = stopwatch(func() error { return strategy.Run(limited, client, bestsBoard, scores) })
		return err
	})
	if err != nil {
		return 0, s.blame(cmp.Or(context.Cause(limited), err))
	}
	return took, s.blame(checkBests(ctx, s, scores))
}

// checkBests compares the server's board with one worked out here.
func checkBests(ctx context.Context, s *server, scores []bests.Score) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	got, err := s.connect(ctx).ZRangeWithScores(ctx, bestsBoard, 0, -1).Result()
	if err != nil {
		return err
	}

	best := map[string]float64{}
	for _, score := range scores {
		best[score.Member] = max(best[score.Member], score.Value)
	}
	var want []redis.Z
	for member, score := range best {
		want = append(want, redis.Z{Member: member, Score: score})
	}
	slices.SortFunc(want, func(x, y redis.Z) int {
		return cmp.Or(cmp.Compare(x.Score, y.Score), cmp.Compare(x.Member.(string), y.Member.(string)))
	})

	if len(got) != len(want) {
		return fmt.Errorf("the board has %d members, not %d", len(got), len(want))
	}
	for rank := range want {
		if got[rank] != want[rank] {
			return fmt.Errorf("rank %d holds %v, not %v", rank, got[rank], want[rank])
		}
	}
	return nil
}
