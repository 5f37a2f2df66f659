package engine

import (
	"context"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

const (
	expiryInterval = 100 * time.Millisecond
	expiryBatch    = 128 // keys removed under one locking
)

// Maintain removes overdue keys and tends boards that no command asks for, and
// measures memory and gives it back, until ctx ends.
func (e *Engine) Maintain(ctx context.Context) {
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { giveBack(ctx) })
	others.Go(func() { e.warm(ctx) })
	s := e.Store.NewSession()
	for expire := time.Tick(expiryInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-expire:
			e.Store.Memory.Sample(e.Store.Settings.MaxMemory.Load())
			e.tend(ctx, s)
		}
	}
}

// warm copies into memory the collections that a start, or a reload, has left in their images.
func (e *Engine) warm(ctx context.Context) {
	for look := time.Tick(expiryInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-look:
			e.Store.Keys.Warm(ctx, e.lockOf, pace.New().Stride)
		}
	}
}

// tend works until nothing is due, or it is time to look at every stripe again.
func (e *Engine) tend(ctx context.Context, s *command.Session) {
	pacer, start := pace.New(), time.Now()
	for due := keyspace.AllStripes; due != 0 && ctx.Err() == nil && time.Since(start) < expiryInterval; {
		for i := range due.Each() {
			e.lock(1 << i)
			e.begin(s, 1<<i)
			e.Store.Keys[i].Settle()
			removed := s.Expire(i, expiryBatch)
			busy := s.Tend(i)
			if e.end(s); s.Unfinished() {
				s.Finish(pacer.Step)
			}
			if busy {
				pace.Rest() // or it would take the lock again before those who wait for it
			} else if pacer.Stride(); removed < expiryBatch {
				due &^= 1 << i
			}
		}
	}
}
