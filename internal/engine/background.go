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

// Maintain removes overdue keys that no command asks for, measures memory and gives it back, until ctx ends.
func (e *Engine) Maintain(ctx context.Context) {
	s := e.Store.NewSession()
	expire, trim := time.Tick(expiryInterval), time.Tick(trimInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-expire:
			e.Store.Memory.Sample(e.Store.Settings.MaxMemory.Load())
			e.expire(ctx, s)
		case <-trim:
			page.Trim(rest)
		}
	}
}

func (e *Engine) expire(ctx context.Context, s *command.Session) {
	pace := newPacer()
	for due := keyspace.AllStripes; due != 0 && ctx.Err() == nil; {
		for i := range due.Each() {
			e.lock(1 << i)
			e.begin(s, 1<<i)
			e.Store.Keys[i].Settle()
			removed := s.Expire(i, expiryBatch)
			e.end(s, 1<<i)
			if removed < expiryBatch {
				due &^= 1 << i
			}
			for range removed {
				pace()
			}
		}
	}
}
