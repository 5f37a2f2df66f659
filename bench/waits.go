//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	waitMembers = 10_000_000
	manyBoards  = 100_000

	twoDayBoard = `{"keep":"sum","period":{"every":"day"},"windows":{"recent":{"last":2}}}`
)

// A trial is some data, a write for any member of it, and work that must hold up no such write.
type trial struct {
	title      string
	definition string
	members    int
	write      func(m, score int) []any
	prepare    func(ctx context.Context, s *server, members int) error
	chores     func(s *server, members int) []chore
}

var trials = []trial{
	{
		title: "a sorted set", members: waitMembers,
		write:   func(m, score int) []any { return []any{"ZADD", crowdKey, score, crowdName(m)} },
		prepare: func(ctx context.Context, s *server, n int) error { return s.pour(ctx, zaddCrowd, 0, n/2) },
		chores: func(s *server, n int) []chore {
			return []chore{
				{"The second half is loaded, and the index doubles", func(ctx context.Context, _ *redis.Client) error {
					return cmp.Or(s.pour(ctx, zaddCrowd, n/2, n), s.awaitSaved(ctx))
				}},
				snapshot,
				{"The same, while one more client writes flat out", func(ctx context.Context, c *redis.Client) error {
					return s.whileBusy(ctx, n, func() error { return c.Save(ctx).Err() })
				}},
				deletion,
			}
		},
	},
	{
		title: "a daily board with a window of two days", members: waitMembers, definition: twoDayBoard,
		write:   func(m, score int) []any { return []any{"LB.SUBMIT", crowdKey, crowdName(m), score % maxPoints} },
		prepare: func(ctx context.Context, s *server, n int) error { return s.pour(ctx, importScores, 0, n) },
		chores: func(*server, int) []chore {
			endDay := func(day int) job {
				return func(ctx context.Context, c *redis.Client) error {
					return cmp.Or(setDay(ctx, c, day), c.Do(ctx, "LB.TOP", crowdKey, "WINDOW", "recent").Err(), c.Save(ctx).Err())
				}
			}
			return []chore{snapshot, {"The day ends, and is saved", endDay(1)}, {"It leaves the window, and that is saved", endDay(2)}, deletion}
		},
	},
	{
		title: "keys with one deadline", members: waitMembers,
		write: func(m, score int) []any { return []any{"SET", crowdName(m), score, "XX", "KEEPTTL"} },
		prepare: func(ctx context.Context, s *server, n int) error {
			deadline := strconv.FormatInt(midnight(1).UnixMilli(), 10)
			return s.pour(ctx, singly(statusLines, func(t *tape, m int) { t.add("SET", crowdName(m), "0", "PXAT", deadline) }), 0, n)
		},
		chores: func(s *server, n int) []chore {
			return []chore{snapshot, {"They all expire", func(ctx context.Context, c *redis.Client) error {
				return cmp.Or(setDay(ctx, c, 1), s.await(ctx, "expired_keys", n))
			}}}
		},
	},
	{
		title: "daily boards of ten", members: manyBoards,
		write:   func(m, score int) []any { return []any{"LB.SUBMIT", crowdName(m), crowdName(score % pageSize), score} },
		prepare: func(ctx context.Context, s *server, n int) error { return s.pour(ctx, createCrowd, 0, n) },
		chores: func(_ *server, n int) []chore {
			return []chore{snapshot, {"They all end their day", func(ctx context.Context, c *redis.Client) error {
				return hearOf(ctx, c, "lb.advance", n, func() error { return setDay(ctx, c, 1) })
			}}}
		},
	},
}

var (
	snapshot = chore{"A snapshot", func(ctx context.Context, c *redis.Client) error { return c.Save(ctx).Err() }}

	// The key is replaced, so that the writes can go on. The snapshot removes its files.
	deletion = chore{"It is deleted, and its files go", func(ctx context.Context, c *redis.Client) error {
		_, err := c.TxPipelined(ctx, func(p redis.Pipeliner) error {
			if p.Del(ctx, crowdKey); c.Type(ctx, crowdKey).Val() == "board" {
				p.Do(ctx, "LB.CREATE", crowdKey)
			}
			return nil
		})
		return cmp.Or(err, c.Save(ctx).Err())
	}}
)

// setDay sets the clock to noon, when that day has begun in every zone that is used here.
func setDay(ctx context.Context, c *redis.Client, day int) error {
	return c.Do(ctx, "LB.CLOCK", midnight(day).Add(12*time.Hour).UnixMilli()).Err()
}

// hearOf waits until what cause does has led to an event on that many keys.
func hearOf(ctx context.Context, c *redis.Client, event string, keys int, cause func() error) error {
	news := c.Subscribe(ctx, "__keyevent@0__:"+event)
	defer news.Close()
	_, err := news.Receive(ctx)
	err = cmp.Or(err, c.ConfigSet(ctx, "notify-keyspace-events", "Ez").Err(), cause())
	for ; keys > 0 && err == nil; keys-- {
		_, err = news.ReceiveMessage(ctx)
	}
	return err
}

// whileBusy does some work while the sorted set's members get new scores as fast as the server takes them.
func (s *server) whileBusy(ctx context.Context, members int, work func() error) error {
	const endless = 1 << 40
	rng := rand.New(rand.NewPCG(5, 6))
	rescore := inBulk(integerLines, fixed("ZADD", crowdKey), func(args []string, m int) []string {
		return append(args, strconv.Itoa(rng.IntN(scoreLimit)), crowdName(m))
	})
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(s.pourSome(ctx, rescore, endless, func(int) int { return rng.IntN(members) })) }()
	return cmp.Or(work(), context.Cause(ctx))
}

// waits has no peers, as its limit is in milliseconds.
func (b *bench) waits(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	var table [][]string
	for _, t := range trials {
		rows, err := b.try(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.title, err)
		}
		table = append(table, rows...)
	}
	printTitle("Waits during background work", fmt.Sprintf(
		"Laurel alone, in real time, fsync `%s`, once each and in this order. One connection writes to the data in batches of %d, and pauses %v "+
			"after a reply, from %v before the work until %v after it.", everysec, pipelined.batchSize, watchPause, leadIn, aftermath))
	printTable([]string{"Data", "Work", "Took", "Writes a second", "Memory before", "At its peak", "Longest wait", "Must"}, table)
	return nil
}

func (b *bench) try(ctx context.Context, t trial) (table [][]string, err error) {
	s, err := b.startCrowd(ctx, t.definition)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	members := b.scaled(t.members)
	title := count(float64(members)) + ": " + t.title
	progress("loading %s", title)
	if err := cmp.Or(t.prepare(ctx, s, members), s.awaitSaved(ctx), b.startProfile(s)); err != nil {
		return nil, err
	}
	for _, task := range t.chores(s, members) {
		var restErr error
		if task.title == snapshot.title { // whose peak would otherwise hide in what the load has left free
			_, restErr = s.restingBytes(ctx)
		}
		_, resetErr := s.peakBytes()
		before, err := s.peakBytes()
		if err := cmp.Or(restErr, resetErr, err); err != nil {
			return nil, err
		}
		writes := 0
		timed, err := s.watch(ctx, func(ctx context.Context, c *redis.Client) error {
			time.Sleep(leadIn)
			return task.work(ctx, c)
		}, func() (batch [][]any) {
			for range pipelined.batchSize {
				batch = append(batch, t.write(s.data.rng.IntN(members), s.data.rng.IntN(scoreLimit)))
			}
			writes += len(batch)
			return batch
		})
		peak, peakErr := s.peakBytes()
		if err := cmp.Or(err, peakErr); err != nil {
			return nil, fmt.Errorf("%s: %w", task.title, err)
		}
		table = append(table, []string{
			title, task.title, duration(timed.took - leadIn.Seconds()), count(float64(writes) / (timed.took + aftermath.Seconds())),
			size(before), size(peak), duration(timed.longestWait), waitVerdict(timed.longestWait),
		})
		progress("%v", table[len(table)-1][1:])
		title = ""
	}
	return table, b.endProfile(s)
}
