//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// Without a pause the watcher would take half the core, but only from a server
	// that answers it.
	watchPause = time.Millisecond
	aftermath  = 500 * time.Millisecond // a server may reply first and free its memory later
	maxJobTime = 5 * time.Minute        // far longer than a peer's slowest union
)

// A job is long work, sent over one connection.
type job func(context.Context, *redis.Client) error

// A timing is what one job cost, in seconds.
type timing struct {
	took        float64
	longestWait float64 // of any request on another connection
}

// A watcher makes up the next batch of commands for a connection of its own.
type watcher func() [][]any

// watch times a job while the watchers keep sending.
func (s *server) watch(ctx context.Context, work job, watchers ...watcher) (timing, error) {
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	worker := s.connect(ctx)
	clients := each(watchers, func(watcher) *redis.Client { return s.connect(ctx) })
	// A client connects on its first command, which must not be a timed one.
	for _, c := range append(clients, worker) {
		if err := c.Ping(ctx).Err(); err != nil {
			return timing{}, s.blame(err)
		}
	}

	var took time.Duration
	waits, errs := make([]time.Duration, len(watchers)), make([]error, len(watchers))
	err := allOnCore(s.loadCore, func() (err error) {
		var watching sync.WaitGroup
		done := make(chan struct{})
		took, err = stopwatch(func() error {
			for i, next := range watchers {
				watching.Go(func() { waits[i], errs[i] = longestWait(ctx, clients[i], next, done) })
			}
			return work(ctx, worker)
		})
		time.Sleep(aftermath)
		close(done)
		watching.Wait()
		return errors.Join(err, errors.Join(errs...))
	})
	if err != nil {
		return timing{}, s.blame(cmp.Or(context.Cause(ctx), err))
	}
	return timing{took: took.Seconds(), longestWait: slices.Max(waits).Seconds()}, s.settle(ctx)
}

func longestWait(ctx context.Context, c *redis.Client, next watcher, done <-chan struct{}) (longest time.Duration, err error) {
	for {
		select {
		case <-done:
			return longest, nil
		case <-time.After(watchPause):
		}
		batch := c.Pipeline()
		for _, args := range next() {
			batch.Do(ctx, args...)
		}
		start := time.Now()
		if _, err := batch.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
			return 0, err
		}
		longest = max(longest, time.Since(start))
	}
}
