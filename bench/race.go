//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	warmUpRounds  = 2   // a short one to find each server's rate, then a full one
	maxSlowRounds = 3   // a single slow command can outlast many turns
	agreeCommands = 250 // of each row, in each pass
)

// A race times some rows on fresh servers.
type race struct {
	title string
	note  string // for the caption
	shape shape
	rows  []row
	pace  pace
	fsync fsyncPolicy

	definition string   // of the board that Laurel is given, if it is to have one
	load       *row     // fills the keys, if newcomer does not
	scripts    []string // are loaded beforehand
	witnesses  []row    // untimed reads that show what the rows wrote, if no row does

	restarted bool // the servers save their data, and start again from that

	// The ratios that the rows' geometric mean and the worst row must reach, if any.
	mustMean, mustWorst float64
	musts               map[string]float64 // by name, if the rows have one each
}

// prepare gives an empty server all that the rows need.
func (r race) prepare(ctx context.Context, s *server) error {
	for _, script := range r.scripts {
		if err := s.do(ctx, "SCRIPT", "LOAD", script); err != nil {
			return err
		}
	}
	if r.shape.days > 0 {
		return s.loadDaily(ctx, r.definition, *r.load)
	}
	if err := s.createBoard(ctx, r.definition); err != nil {
		return err
	}
	if err := s.load(ctx, *cmp.Or(r.load, &newcomer)); err != nil || !r.restarted {
		return err
	} else if err := s.snapshot(ctx); err != nil {
		return err
	}
	s.kill()
	_, _, err := s.firstReply(ctx, "DBSIZE")
	return err
}

// hold runs the races and prints a table for each.
func (b *bench) hold(ctx context.Context, races ...race) error {
	for _, r := range races {
		rows := chosen(r.rows, b.Rows)
		if len(rows) == 0 {
			continue
		}
		results, err := b.runRace(ctx, r, rows)
		if err != nil {
			return fmt.Errorf("%s: %w", r.shape.title, err)
		}
		b.printRace(r, results)
	}
	return nil
}

func (b *bench) runRace(ctx context.Context, r race, rows []row) ([]result, error) {
	servers, err := b.startAll(ctx, r.shape, r.fsync, func(s *server) error { return r.prepare(ctx, s) })
	if err != nil {
		return nil, err
	}
	defer stopAll(servers)

	// Twice, so that the reads see what the writes did.
	if err := checkAgreement(ctx, servers, slices.Concat(rows, rows, r.witnesses)...); err != nil {
		return nil, err
	}

	if err := b.startProfile(servers[0]); err != nil {
		return nil, err
	}
	var results []result
	var t tape
	for _, row := range rows {
		rates, err := b.timeRow(ctx, servers, &t, row, r.pace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", row, err)
		}
		res := result{row, rates}
		progress("%s, %s: %v", r.title, row, res.cells())
		results = append(results, res)
	}
	return results, b.endProfile(servers[0])
}

// checkAgreement sends the servers the same commands and compares their replies.
// It must come before any timing, in which each gets as many as it can take.
func checkAgreement(ctx context.Context, servers []*server, rows ...row) error {
	for _, r := range rows {
		if err := compareReplies(ctx, servers, r); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
	}
	return nil
}

func compareReplies(ctx context.Context, servers []*server, r row) error {
	var t tape
	var want [][]string
	commands := r.affordable(agreeCommands)
	for i, s := range servers {
		if err := s.stock(ctx, r, commands); err != nil {
			return err
		}
		var replies strings.Builder
		sent := r.sentTo(s.program)
		t.record(sent, s.data, commands, oneByOne.batchSize)
		if _, err := s.play(ctx, &t, oneByOne.connections, &replies); err != nil {
			return err
		}
		got := splitReplies(replies.String(), sent.replyLines)
		if i == 0 {
			want = got
		}
		for n := range got {
			request, _ := t.batch(n)
			if r.peers != nil {
				got[n] = sent.interpret(string(request), got[n])
			}
			if r.unordered {
				slices.Sort(got[n])
			}
			if !slices.EqualFunc(want[n], got[n], sameLine) {
				return fmt.Errorf("to %q, %s replies %q but %s replies %q", request, servers[0].title, want[n], s.title, got[n])
			}
		}
	}
	return nil
}

// timeRow returns each server's median rate. In a round the servers take turns
// of about the same length, so that the machine's noise falls on all of them.
func (b *bench) timeRow(ctx context.Context, servers []*server, t *tape, r row, p pace) ([]rate, error) {
	commands := slices.Repeat([]int{r.affordable(firstTurn)}, len(servers))
	took := make([]time.Duration, len(servers))
	samples := make([][]rate, len(servers))
	for range warmUpRounds + b.roundsOf(r) {
		for i, s := range servers {
			if err := s.stock(ctx, r, commands[i]); err != nil {
				return nil, err
			}
		}
		// A server is charged for the whole round, not just for its turn, or the
		// syncs and collections that it puts off would be free.
		before, err := cpuTimes(servers)
		if err != nil {
			return nil, err
		}
		for i, s := range servers {
			t.record(r.sentTo(s.program), s.data, commands[i], p.batchSize)
			if took[i], err = s.play(ctx, t, p.connections, io.Discard); err != nil {
				return nil, err
			}
			if err := s.settle(ctx); err != nil {
				return nil, err
			}
		}
		after, err := cpuTimes(servers)
		if err != nil {
			return nil, err
		}
		for i, n := range commands {
			samples[i] = append(samples[i], rate{cpu: perSecond(n, after[i]-before[i]), clock: perSecond(n, took[i])})
			commands[i] = r.nextTurn(n, took[i], b.Seconds)
		}
	}
	return each(samples, func(rates []rate) rate { return medianRate(rates[warmUpRounds:]) }), nil
}

func (b *bench) roundsOf(r row) int {
	if r.slow {
		return min(b.Rounds, maxSlowRounds)
	}
	return b.Rounds
}

func cpuTimes(servers []*server) ([]time.Duration, error) {
	times := make([]time.Duration, len(servers))
	for i, s := range servers {
		var err error
		if times[i], err = cpuTime(s.process.Pid); err != nil {
			return nil, s.blame(err)
		}
	}
	return times, nil
}
