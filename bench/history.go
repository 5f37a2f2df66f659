//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	historyBoard = `{"keep":"sum","period":{"every":"day"},"windows":{"recent":{"last":7},"month":{"calendar":"month"},"year":{"calendar":"year"}}}`
	historyDays  = 366
	youngDays    = 8 // every window is full by then
)

var yearOfDays = shape{title: "a day's scores", boards: 1, size: 200_000, days: youngDays, turnout: 1}

// A chronicle is what the history suite has found so far.
type chronicle struct {
	*server
	table [][]string
}

func (c *chronicle) note(row, value, must string) {
	progress("%s: %s", row, value)
	c.table = append(c.table, []string{row, value, must})
}

// history has no peers, which would keep every day in memory.
func (b *bench) history(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	s, err := b.start(ctx, b.programs[0], yearOfDays, everysec)
	if err != nil {
		return err
	}
	defer s.stop()
	c := &chronicle{server: s}
	for _, step := range []func(context.Context) error{c.live, c.restartWarm, c.change, c.restartCold} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	printTitle(fmt.Sprintf("A year of history: %d members every day", s.data.size), "Laurel alone, with 7-day, month and year windows. "+
		"Its own memory is its anonymous resident set. It takes its snapshots by itself, until the rows that name one.")
	printTable([]string{"Row", "Laurel", "Must"}, c.table)
	return nil
}

// live plays the year.
func (c *chronicle) live(ctx context.Context) error {
	d := c.data
	if err := c.loadDaily(ctx, historyBoard, firstPoints); err != nil {
		return err
	} else if err := c.noteMemory(ctx, fmt.Sprintf("after %d days", youngDays)); err != nil {
		return err
	}
	for d.day++; d.day < historyDays; d.day++ {
		if err := c.do(ctx, "LB.CLOCK", midnight(d.day).Add(12*time.Hour).UnixMilli()); err != nil {
			return err
		}
		d.waiting = d.rng.Perm(d.size)
		if err := c.load(ctx, firstPoints); err != nil {
			return err
		}
	}
	if err := c.noteMemory(ctx, fmt.Sprintf("after %d days", historyDays)); err != nil {
		return err
	}
	size, err := c.info(ctx, "snapshot_bytes")
	c.note("The snapshot on disk", megabytes(size), "")
	return err
}

func (c *chronicle) noteMemory(ctx context.Context, when string) error {
	time.Sleep(5 * time.Second) // free pages rest for a while before they go back
	pages, err := c.info(ctx, "used_memory_dataset")
	if err != nil {
		return err
	}
	own, err := c.procNumber("status", "RssAnon")
	c.note("Own memory "+when+"; the part that is rows", megabytes(own*1024)+"; "+megabytes(pages), "")
	return err
}

func (c *chronicle) restartWarm(ctx context.Context) error { return c.restart(ctx, false) }
func (c *chronicle) restartCold(ctx context.Context) error { return c.restart(ctx, true) }

func (c *chronicle) restart(ctx context.Context, cold bool) error {
	cache := map[bool]string{true: ", cold cache"}[cold]
	if err := c.relaunch(ctx, cold, "From start to a rank in the current day"+cache); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	client := c.connect(ctx)
	for _, row := range []string{"The first rank in each past day", "A later one"} {
		var took []float64
		for age := 1; age < historyDays; age++ {
			start := time.Now()
			if err := client.Do(ctx, "LB.RANK", c.data.key(0), c.data.memberName(c.data.pick()), "PERIOD", -age).Err(); err != nil {
				return c.blame(err)
			}
			took = append(took, time.Since(start).Seconds())
		}
		c.note(row+cache+": the median", duration(median(took)), "")
	}
	if !cold {
		if err := c.noteMemory(ctx, "once every day has been read"); err != nil {
			return err
		}
	}

	if err := c.relaunch(ctx, cold, ""); err != nil {
		return err
	}
	t, err := c.watch(ctx, func(ctx context.Context, client *redis.Client) error {
		return client.Do(ctx, "LB.HIDE", c.data.key(0), c.data.memberName(c.data.pick())).Err()
	}, func() [][]any { return [][]any{{"LB.TOP", c.data.key(0)}} })
	c.note("The first `LB.HIDE`, which verifies every day"+cache, duration(t.took), "")
	c.note("The longest wait of a read meanwhile"+cache, duration(t.longestWait), waitVerdict(t.longestWait))
	return err
}

// relaunch saves, kills and starts the server. It notes the time under any title.
func (c *chronicle) relaunch(ctx context.Context, cold bool, title string) error {
	if err := c.snapshot(ctx); err != nil {
		return err
	}
	if c.kill(); cold {
		if err := c.evict(); err != nil {
			return err
		}
	}
	_, took, err := c.firstReply(ctx, "LB.RANK", c.data.key(0), c.data.memberName(c.data.pick()))
	if title != "" {
		c.note(title, duration(took.Seconds()), "")
	}
	return err
}

// change measures the snapshots after small changes. A member has just been hidden.
func (c *chronicle) change(ctx context.Context) error {
	board, member := c.data.key(0), c.data.memberName(0)
	for _, change := range []struct {
		title string
		args  []any
	}{
		{"that", []any{"PING"}},
		{"one submission", []any{"LB.SUBMIT", board, member, 1}},
		{"a correction to a day 200 days ago", []any{"LB.SET", board, member, 0, "PERIOD", -200}},
	} {
		before, err := c.procNumber("io", "wchar")
		if err != nil {
			return err
		} else if err := c.do(ctx, change.args...); err != nil {
			return err
		} else if err := c.snapshot(ctx); err != nil {
			return err
		}
		after, err := c.procNumber("io", "wchar")
		if err != nil {
			return err
		}
		c.note("Written by a snapshot after "+change.title, megabytes(after-before), "")
	}
	return nil
}

// procNumber reads a field of one of the server's files in /proc.
func (s *server) procNumber(file, field string) (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Pid, file))
	match := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("read %s of %s: %w", field, s.title, err)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }
