package engine

import (
	"context"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/page"
)

const (
	expiryInterval = 100 * time.Millisecond
	trimInterval   = time.Second
	expiryBatch    = 128 // keys removed under one locking
)

// Maintain removes overdue keys and tends boards that no command asks for, and
// measures memory and gives it back, until ctx ends.
func (e *Engine) Maintain(ctx context.Context) {
	s := e.Store.NewSession()
	expire, trim := time.Tick(expiryInterval), time.Tick(trimInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-expire:
			e.Store.Memory.Sample(e.Store.Settings.MaxMemory.Load())
			e.tend(ctx, s)
		case <-trim:
			page.Trim(rest)
		}
	}
}

// tend works until nothing is due, or it is time to look at every stripe again.
func (e *Engine) tend(ctx context.Context, s *command.Session) {
	pace, start := newPacer(), time.Now()
	for due := keyspace.AllStripes; due != 0 && ctx.Err() == nil && time.Since(start) < expiryInterval; {
		for i := range due.Each() {
			e.lock(1 << i)
			e.begin(s, 1<<i)
			e.Store.Keys[i].Settle()
			removed := s.Expire(i, expiryBatch)
			busy := s.Tend(i)
			if e.end(s); s.Unfinished() {
				s.Finish(pace)
			}
			if busy {
				rest()
			} else if removed < expiryBatch {
				due &^= 1 << i
			}
			for range removed {
				pace()
			}
		}
	}
}
