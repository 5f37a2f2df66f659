//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	fullStreams  = 10_000
	maxDelivery  = 500 * time.Millisecond
	quietFor     = 300 * time.Millisecond // longer than Laurel leaves between two events
	leadingScore = 1 << 40                // above all of the shape's
)

// streams has no peers, as they have no HTTP.
func (b *bench) streams(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	s, port, err := b.startWeb(ctx, chosen(untunedShapes, []string{"thousand"})[0])
	if err != nil {
		return err
	}
	defer s.stop()
	before, err := residentBytes(s.process.Pid)
	if err != nil {
		return err
	}
	n := b.scaled(fullStreams)
	c, err := openStreams(ctx, port, n, s.data.key(0))
	if err != nil {
		return s.blame(err)
	}
	defer c.close()

	if err := b.startProfile(s); err != nil {
		return err
	}
	var table [][]string
	score := leadingScore
	for _, row := range []struct {
		title string
		pause time.Duration
	}{{"On a quiet board", quietFor}, {"Right after the last delivery of the write before", 0}} {
		took := make([]float64, b.Rounds)
		start, err := cpuTime(s.process.Pid)
		if err != nil {
			return s.blame(err)
		}
		for i := range took {
			time.Sleep(row.pause)
			score++
			if took[i], err = s.timeDelivery(ctx, c, score); err != nil {
				return err
			}
		}
		end, err := cpuTime(s.process.Pid)
		if err != nil {
			return s.blame(err)
		}
		worst, used := slices.Max(took), (end-start).Seconds()/float64(b.Rounds)
		table = append(table, []string{
			row.title, duration(used), duration(median(took)), duration(worst), judge(duration(maxDelivery.Seconds()), worst <= maxDelivery.Seconds()),
		})
	}
	after, err := residentBytes(s.process.Pid)
	if err != nil {
		return err
	}
	printTitle(fmt.Sprintf("%d event streams on one board's top ten", n), fmt.Sprintf(
		"Laurel alone, in real time, fsync `%s`. From sending a new best score until the last stream has it, in %d rounds. "+
			"The resident set grew by %d KiB a stream.", everysec, b.Rounds, (after-before)/n>>10))
	printTable([]string{"Write", "Server CPU", "Median", "Longest", "Must"}, table)
	return b.endProfile(s)
}

// openStreams returns once every stream has had its first list.
func openStreams(ctx context.Context, port, n int, board string) (*client, error) {
	c, err := dial(port, n)
	if err != nil {
		return nil, fmt.Errorf("%w; ulimit -Hn must be above %d", err, n)
	}
	var t tape
	t.request(http.MethodGet, board+"/events", "")
	for conn := 0; conn < n && err == nil; conn++ {
		err = c.send(conn, t.bytes)
	}
	if err == nil {
		err = c.awaitAll(ctx, "event: top")
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (s *server) timeDelivery(ctx context.Context, c *client, score int) (seconds float64, err error) {
	member := s.data.memberName(s.data.pick())
	err = onCore(s.loadCore, func() error {
		start := time.Now()
		if err := s.do(ctx, "LB.SUBMIT", s.data.key(0), member, score); err != nil {
			return err
		}
		err := c.awaitAll(ctx, fmt.Sprintf(`{"rank":1,"member":%q,"score":"%d"}`, member, score))
		seconds = time.Since(start).Seconds()
		return s.blame(err)
	})
	return seconds, err
}

// awaitAll reads until every connection has had a text, which is short enough to come in one piece.
func (c *client) awaitAll(ctx context.Context, text string) error {
	has := make([]bool, len(c.sockets))
	for missing := len(has); missing > 0; {
		ready, err := c.poll(ctx)
		if err != nil {
			return err
		}
		for _, event := range ready {
			switch n, err := unix.Read(c.sockets[event.Fd], c.buffer); {
			case err != nil:
				return fmt.Errorf("receive: %w", err)
			case n == 0:
				return fmt.Errorf("a stream ended before it had %s", text)
			case !has[event.Fd] && bytes.Contains(c.buffer[:n], []byte(text)):
				has[event.Fd], missing = true, missing-1
			}
		}
	}
	return nil
}
