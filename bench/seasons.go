//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	cohortSize  = 30
	cohortBoard = `{"period":{"every":"week"},"cohorts":{"size":30},"tiers_within":"cohort",` +
		`"tiers":[{"name":"up","top":5},{"name":"stay","top":25},{"name":"down"}]}`
	publishedBoard = `{"period":{"every":"day"},"publish":"1h"}`

	mustCohortMemory = 2.0     // times a plain board's, at most
	mustCohortSpeed  = 1.0 / 3 // of a plain board's, at least

	publications = 3    // the third is the first to free an older one
	cheats       = 1000 // hidden, and then shown
	erasures     = 100
)

// The clock is held still, so that no period ends unless it is told to.
var (
	leagueWeek = shape{title: standard.title, boards: 1, size: 1_000_000, days: 1}
	hugeDay    = shape{title: "ten million members", boards: 1, size: 10_000_000, days: 1}
)

// seasons has no peers, as they have nothing like it.
func (b *bench) seasons(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	if err := b.cohorts(ctx); err != nil {
		return err
	}
	return b.seasonWaits(ctx)
}

func (b *bench) cohorts(ctx context.Context) error {
	var servers []*server
	defer func() { stopAll(servers) }()
	var sizes []float64
	for _, definition := range []string{cohortBoard, plainBoard} {
		s, err := b.start(ctx, b.programs[0], leagueWeek, everysec)
		if err != nil {
			return err
		}
		servers = append(servers, s)
		size, err := s.growth(func() error { return s.loadDaily(ctx, definition, lbNewcomer) })
		if err != nil {
			return err
		}
		sizes = append(sizes, size)
	}
	if err := servers[0].checkCohorts(ctx); err != nil {
		return err
	}
	if err := checkAgreement(ctx, servers, lbSubmit, lbAnyTen); err != nil {
		return err
	}
	if err := b.startProfile(servers[0]); err != nil {
		return err
	}
	rates, err := b.timeRow(ctx, servers, new(tape), lbSubmit, pipelined)
	if err != nil {
		return err
	}
	memory, speed := sizes[0]/sizes[1], rates[0].cpu/rates[1].cpu
	printTitle(fmt.Sprintf("A million members in weekly cohorts of %d, with tiers in each", cohortSize), fmt.Sprintf(
		"Laurel alone, fsync `%s`. Memory is the growth of the resident set in one load. %s, and half of the submissions improve a score. Rates are "+
			"the median of %d rounds.", everysec, pipelined, b.Rounds))
	printTable([]string{"Row", "Cohorts", "Plain board", "Ratio", "Must"}, [][]string{
		{
			"Bytes a member", fmt.Sprintf("%.1f", sizes[0]), fmt.Sprintf("%.1f", sizes[1]), times(memory),
			judge(fmt.Sprintf("under %g×", mustCohortMemory), memory < mustCohortMemory),
		},
		{"`LB.SUBMIT`", rates[0].String(), rates[1].String(), times(speed), judge("a third", speed >= mustCohortSpeed)},
	})
	return b.endProfile(servers[0])
}

// checkCohorts is there because a board that had made none would look small and fast.
func (s *server) checkCohorts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	lastFull := s.data.size / cohortSize
	return s.blame(expect(ctx, s.connect(ctx), cohortSize, "LB.COUNT", s.data.key(0), "SEGMENT", "cohort", lastFull))
}

// expect sends a command whose reply must be a certain number.
func expect(ctx context.Context, c *redis.Client, want int, args ...any) error {
	got, err := c.Do(ctx, args...).Int()
	if err == nil && got != want {
		return fmt.Errorf("%v gives %d, not %d", args, got, want)
	}
	return err
}

// A chore is work on a board that must not hold up other requests.
type chore struct {
	title string
	work  job
}

func (b *bench) seasonWaits(ctx context.Context) error {
	s, err := b.start(ctx, b.programs[0], hugeDay, everysec)
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.loadDaily(ctx, publishedBoard, lbNewcomer); err != nil {
		return err
	}
	// A server loads its own dataset, so it borrows the sorted set's.
	huge := s.data
	s.data = newDataset(b.shrink(standard), "sorted:")
	source := s.data
	if err := s.load(ctx, newcomer); err != nil {
		return err
	}
	s.data = huge
	if err := s.do(ctx, "LB.CREATE", "loaded", plainBoard); err != nil {
		return err
	}

	var table [][]string
	for _, task := range s.chores(source) {
		t, err := s.watch(ctx, func(ctx context.Context, c *redis.Client) error {
			time.Sleep(leadIn)
			return task.work(ctx, c)
		}, s.steadyWrites(), s.steadyReads())
		if err != nil {
			return fmt.Errorf("%s: %w", task.title, err)
		}
		progress("%s: a longest wait of %s", task.title, duration(t.longestWait))
		table = append(table, []string{task.title, duration(t.took - leadIn.Seconds()), duration(t.longestWait), waitVerdict(t.longestWait)})
	}
	printTitle("A season's work on a board of "+hugeDay.title, fmt.Sprintf(
		"Laurel alone, in real time, fsync `%s`, once each and in this order. One connection submits batches of %d to the board, and another "+
			"reads it, its publication and its previous day. Each pauses %v after a reply, from %v before the work until %v after it.",
		everysec, pipelined.batchSize, watchPause, leadIn, aftermath))
	printTable([]string{"Work", "Took", "Longest wait of another request", "Must"}, table)
	return nil
}

func (s *server) chores(source *dataset) []chore {
	d, board := s.data, s.data.key(0)
	forMembers := func(ctx context.Context, c *redis.Client, n int, command ...any) error {
		for m := range min(n, d.size) {
			if err := expect(ctx, c, 1, slices.Concat(command, []any{d.memberName(m)})...); err != nil {
				return err
			}
		}
		return nil
	}
	hideAndShow := func(ctx context.Context, c *redis.Client) error {
		return errors.Join(forMembers(ctx, c, cheats, "LB.HIDE", board), forMembers(ctx, c, cheats, "LB.SHOW", board))
	}
	return []chore{
		{fmt.Sprintf("Publish %d times, %v apart", publications, aftermath), func(ctx context.Context, c *redis.Client) error {
			for hour := range time.Duration(publications) {
				if err := c.Do(ctx, "LB.CLOCK", midnight(0).Add((13+hour)*time.Hour).UnixMilli()).Err(); err != nil {
					return err
				}
				time.Sleep(aftermath) // the writes meanwhile copy the pages that the publication shares
			}
			return expect(ctx, c, d.size, "LB.COUNT", board, "PUBLISHED")
		}},
		{fmt.Sprintf("Hide and show %d members", cheats), hideAndShow},
		{"End the day, and seal it", func(ctx context.Context, c *redis.Client) error {
			day := midnight(0).Format(time.DateOnly)
			return errors.Join(c.Do(ctx, "LB.CLOCK", midnight(1).UnixMilli()).Err(),
				expect(ctx, c, 1, "LB.SEAL", board, day), expect(ctx, c, d.size, "LB.COUNT", board, "PERIOD", day, "SEALED"))
		}},
		{fmt.Sprintf("Erase %d members", erasures), func(ctx context.Context, c *redis.Client) error {
			return forMembers(ctx, c, erasures, "LB.ERASE")
		}},
		{"Take the snapshot that follows erasure", func(ctx context.Context, c *redis.Client) error { return c.Save(ctx).Err() }},
		{"`LB.LOAD` " + standard.title + " into another board", func(ctx context.Context, c *redis.Client) error {
			return expect(ctx, c, source.size, "LB.LOAD", "loaded", source.key(0))
		}},
	}
}

func (s *server) steadyWrites() watcher {
	d := s.data
	return func() (batch [][]any) {
		for range pipelined.batchSize {
			m := d.pick()
			batch = append(batch, []any{"LB.SUBMIT", d.key(m), d.memberName(m), decimal(d.attempt(m))})
		}
		return batch
	}
}

func (s *server) steadyReads() watcher {
	d, board := s.data, s.data.key(0)
	rng := rand.New(rand.NewPCG(3, 4)) // the dataset's belongs to the other watcher
	return func() [][]any {
		member := d.memberName(rng.IntN(d.size))
		return [][]any{
			{"LB.TOP", board, "WITHCHANGE"}, {"LB.AROUND", board, member},
			{"LB.AROUND", board, member, "PUBLISHED"}, {"LB.AROUND", board, member, "PERIOD", "previous"},
		}
	}
}
