//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxRestartRounds = 3 // a peer takes seconds for each
	loggedIncrements = 2 // for each member; more would make Laurel take a snapshot
)

// A restart is a kind of data folder to start from.
type restart struct {
	title   string
	shape   shape
	load    row
	prepare func(*server, context.Context) error
	must    float64
}

var newcomers = row{replyLines: integerLines, bulk: true, record: func(t *tape, d *dataset) {
	args := append(make([]string, 0, 2+2*bulkMembers), "ZADD", d.key(0))
	for _, m := range d.arrivals() {
		args = append(args, decimal(d.rescore(m)), d.memberName(m))
	}
	t.add(args...)
}}

var restarts = []restart{
	{"Ten million members in a snapshot", shape{title: "ten million members", boards: 1, size: 10_000_000}, newcomers, (*server).snapshot, 10},
	{"A log of a million `ZADD` and two million `ZINCRBY`", standard, newcomer, (*server).logIncrements, 2},
}

func (b *bench) restart(ctx context.Context) error {
	var table [][]string
	for _, r := range restarts {
		rows, err := b.timeRestarts(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.title, err)
		}
		table = append(table, rows...)
	}
	printTitle("From start to the first right rank", "After a kill. A peer's snapshot is its rewritten log. For a cold cache, the folder's files are first dropped from the system's.")
	printTable(b.columns("Data", "Ratio", "Must"), table)
	return b.hold(ctx, race{
		title: "The standard mix, after a start from a snapshot",
		shape: standard, rows: mixRows, pace: pipelined, fsync: everysec, restarted: true,
		mustMean: 3, mustWorst: 1.5,
	})
}

func (b *bench) timeRestarts(ctx context.Context, r restart) (table [][]string, err error) {
	servers, err := b.startAll(ctx, r.shape, everysec, func(s *server) error {
		if err := s.load(ctx, r.load); err != nil {
			return err
		}
		defer s.kill()
		return r.prepare(s, ctx)
	})
	if err != nil {
		return nil, err
	}
	defer stopAll(servers)
	for _, cold := range []bool{false, true} {
		samples := make([][]float64, len(servers))
		for range min(b.Rounds, maxRestartRounds) {
			for i, s := range servers {
				took, err := s.timeRestart(ctx, cold)
				if err != nil {
					return nil, err
				}
				progress("%s started in %s", s.title, duration(took))
				samples[i] = append(samples[i], took)
			}
		}
		took := each(samples, median)
		cells := append([]string{r.title + map[bool]string{true: ", cold cache"}[cold]}, each(took, duration)...)
		if b.hasRatios() {
			cells = append(cells, times(saving(took)), map[bool]string{false: verdict(saving(took), r.must)}[cold])
		}
		table = append(table, cells)
	}
	return table, nil
}

// timeRestart starts a server that has been killed, and kills it again.
func (s *server) timeRestart(ctx context.Context, cold bool) (seconds float64, err error) {
	d := s.data
	m, want := d.pick(), int64(0)
	for other, score := range d.scores {
		if score > d.scores[m] || score == d.scores[m] && other > m {
			want++
		}
	}
	if cold {
		if err := s.evict(); err != nil {
			return 0, err
		}
	}
	defer s.kill()
	rank, took, err := s.firstReply(ctx, "ZREVRANK", d.key(m), d.memberName(m))
	if err == nil && rank != want {
		err = fmt.Errorf("%s gives %s the rank %v, but it has %d", s.title, d.memberName(m), rank, want)
	}
	return took.Seconds(), err
}

// firstReply starts a server that has been killed, and asks until it answers.
func (s *server) firstReply(ctx context.Context, args ...any) (reply any, took time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	c := s.connect(ctx)
	took, err = stopwatch(func() error {
		if err := s.launch(); err != nil {
			return err
		}
		// The client waits between attempts to connect, so it is kept back until one succeeds.
		s.awaitPort(ctx)
		for ; ; time.Sleep(watchPause) {
			if reply, err = c.Do(ctx, args...).Result(); err == nil || !strings.HasPrefix(err.Error(), "LOADING") {
				return s.blame(err)
			}
		}
	})
	return reply, took, err
}

func (s *server) awaitPort(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.exited:
			return
		case <-time.After(watchPause):
		}
		if conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(s.port)); err == nil {
			conn.Close()
			return
		}
	}
}

// snapshot leaves a server's folder with a snapshot, and no log after it.
func (s *server) snapshot(ctx context.Context) error {
	if !s.isPeer() {
		return s.do(ctx, "SAVE")
	}
	err := s.do(ctx, "BGREWRITEAOF")
	for busy := 1.0; err == nil && busy != 0; time.Sleep(glance) {
		busy, err = s.info(ctx, "aof_rewrite_in_progress")
	}
	return err
}

func (s *server) logIncrements(ctx context.Context) error {
	var t tape
	t.record(zincrby, s.data, loggedIncrements*s.data.members(), pipelined.batchSize)
	if _, err := s.play(ctx, &t, pipelined.connections, io.Discard); err != nil {
		return err
	} else if s.isPeer() {
		time.Sleep(2 * time.Second) // it may put off a write that long, behind a sync
		return nil
	}
	size, err := s.info(ctx, "snapshot_bytes")
	if size > 0 {
		return errors.New("a snapshot was taken, so the log would not be replayed")
	}
	return err
}

// info returns a number that INFO gives.
func (s *server) info(ctx context.Context, field string) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	text, err := s.connect(ctx).Info(ctx).Result()
	if err != nil {
		return 0, s.blame(err)
	}
	_, rest, _ := strings.Cut(text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return strconv.ParseFloat(value, 64)
}

// evict drops a server's files from the system's cache.
func (s *server) evict() error {
	return filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
	})
}
