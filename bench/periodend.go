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
	// The newest day weighs days, and each before it one less.
	weightedBoard = `{"keep":"sum","period":{"every":"day"},"windows":{"recent":{"last":7,"weights":[7,6,5,4,3,2,1]}}}`

	leadIn = 200 * time.Millisecond // of steady writes before the day ends
)

var (
	fullDays = shape{title: "a day's scores", boards: 1, size: 1_000_000, days: days, turnout: 1}

	firstPoints = row{name: "load", replyLines: firstSubmitLines, record: func(t *tape, d *dataset) {
		m := d.arrive()
		t.add("LB.SUBMIT", d.key(m), d.memberName(m), anyPoints(d.rng))
	}}
)

// A dayEnd is what the end of one day cost.
type dayEnd struct {
	timing            // took is until the window could be read
	writeRate float64 // submissions a second, meanwhile
}

// periodEnd has no peers, as they would need a union, which has a suite of its own.
func (b *bench) periodEnd(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	ends := make([]dayEnd, max(1, b.Rounds/roundsPerUnion))
	for i := range ends {
		var err error
		if ends[i], err = b.endOneDay(ctx); err != nil {
			return err
		}
		progress("the window took %s, with a longest wait of %s", duration(ends[i].took), duration(ends[i].longestWait))
	}
	longest := slices.Max(each(ends, func(e dayEnd) float64 { return e.longestWait }))
	printTitle(fmt.Sprintf("A day ends under a weighted window of %d days of a million members", days), fmt.Sprintf(
		"Laurel alone, in real time, fsync `%s`. Rounds, each on a fresh server: %d. One connection submits batches of %d to the board, "+
			"and another reads its current day. Each pauses %v after a reply, from %v before the day ends until %v after the window is read.",
		everysec, len(ends), pipelined.batchSize, watchPause, leadIn, aftermath))
	printTable([]string{"Row", "Laurel", "Must"}, [][]string{
		{"Longest wait, but for reads of the window", duration(longest), waitVerdict(longest)},
		{"From the day's end to the window's top ten", duration(median(each(ends, func(e dayEnd) float64 { return e.took }))), ""},
		{"Submissions a second meanwhile", count(median(each(ends, func(e dayEnd) float64 { return e.writeRate }))), ""},
	})
	return nil
}

func (b *bench) endOneDay(ctx context.Context) (dayEnd, error) {
	s, err := b.start(ctx, b.programs[0], fullDays, everysec)
	if err != nil {
		return dayEnd{}, err
	}
	defer s.stop()
	if err := s.loadDaily(ctx, weightedBoard, firstPoints); err != nil {
		return dayEnd{}, err
	}
	if err := s.checkWindow(ctx); err != nil {
		return dayEnd{}, err
	}
	if err := b.startProfile(s); err != nil {
		return dayEnd{}, err
	}
	end, err := s.watchDayEnd(ctx)
	if err != nil {
		return dayEnd{}, err
	}
	if err := s.checkWindow(ctx); err != nil {
		return dayEnd{}, err
	}
	return end, b.endProfile(s)
}

func (s *server) watchDayEnd(ctx context.Context) (dayEnd, error) {
	d, board := s.data, s.data.key(0)
	submitted := 0
	submit := func() (batch [][]any) {
		for range pipelined.batchSize {
			batch = append(batch, []any{"LB.SUBMIT", board, d.memberName(d.pick()), anyPoints(d.rng)})
		}
		submitted += len(batch)
		return batch
	}
	rng := rand.New(rand.NewPCG(3, 4)) // the dataset's belongs to the other watcher
	read := func() [][]any {
		member := d.memberName(rng.IntN(d.size))
		return [][]any{{"LB.TOP", board}, {"LB.RANK", board, member}, {"LB.AROUND", board, member}}
	}

	var clockSet, readable time.Duration
	t, err := s.watch(ctx, func(ctx context.Context, c *redis.Client) error {
		time.Sleep(leadIn)
		start := time.Now()
		if err := c.Do(ctx, "LB.CLOCK", midnight(d.days).UnixMilli()).Err(); err != nil {
			return err
		}
		clockSet = time.Since(start)
		err := c.Do(ctx, "LB.TOP", board, "WINDOW", "recent").Err()
		readable = time.Since(start)
		return err
	}, submit, read)
	return dayEnd{
		// Under a real clock, some request would do the work that LB.CLOCK does here.
		timing:    timing{took: readable.Seconds(), longestWait: max(t.longestWait, clockSet.Seconds())},
		writeRate: float64(submitted) / (t.took + aftermath.Seconds()),
	}, err
}

// checkWindow compares some members' totals with their days, since a window that
// was stale, or had missed the writes made during its rebuilding, would look fast.
func (s *server) checkWindow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	c := s.connect(ctx)
	score := func(member string, selector ...any) (float64, error) {
		row, err := c.Do(ctx, append([]any{"LB.RANK", s.data.key(0), member}, selector...)...).Slice()
		if err != nil {
			return 0, err
		}
		return number(fmt.Sprint(row[2])), nil
	}
	for range agreeCommands {
		member, want := s.data.memberName(s.data.pick()), 0.0
		for age := range days {
			period := []any{"PERIOD", -age}
			if age == 0 {
				period = nil
			}
			points, err := score(member, period...)
			if err != nil && !errors.Is(err, redis.Nil) {
				return s.blame(err)
			}
			want += float64(days-age) * points
		}
		got, err := score(member, "WINDOW", "recent")
		if err != nil {
			return s.blame(fmt.Errorf("read %s in the window: %w", member, err))
		}
		if got != want {
			return s.blame(fmt.Errorf("the window gives %s %s, but its days add up to %s", member, decimal(got), decimal(want)))
		}
	}
	return s.settle(ctx)
}
