//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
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

// watch times a job while a second connection sends the commands that next makes up.
func (s *server) watch(ctx context.Context, work job, next func() []any) (timing, error) {
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	worker, watcher := s.connect(ctx), s.connect(ctx)
	// A client connects on its first command, which must not be a timed one.
	if err := errors.Join(worker.Ping(ctx).Err(), watcher.Ping(ctx).Err()); err != nil {
		return timing{}, s.blame(err)
	}

	var took, longest time.Duration
	err := allOnCore(s.loadCore, func() (err error) {
		done, watched := make(chan struct{}), make(chan error)
		took, err = stopwatch(func() error {
			go func() {
				var err error
				longest, err = longestWait(ctx, watcher, next, done)
				watched <- err
			}()
			return work(ctx, worker)
		})
		time.Sleep(aftermath)
		close(done)
		return errors.Join(err, <-watched)
	})
	if err != nil {
		return timing{}, s.blame(cmp.Or(context.Cause(ctx), err))
	}
	return timing{took: took.Seconds(), longestWait: longest.Seconds()}, s.settle(ctx)
}

func longestWait(ctx context.Context, c *redis.Client, next func() []any, done <-chan struct{}) (longest time.Duration, err error) {
	for {
		select {
		case <-done:
			return longest, nil
		case <-time.After(watchPause):
		}
		start := time.Now()
		if err := c.Do(ctx, next()...).Err(); err != nil && !errors.Is(err, redis.Nil) {
			return 0, err
		}
		longest = max(longest, time.Since(start))
	}
}
