package mirror

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/board"
)

// After this long on one board's closed lists, the other boards get a turn.
const backlogSlice = time.Second

// visit brings a board's definition and open lists up to date, and some of its closed ones.
func (c *copier) visit(ctx context.Context, j *job) error {
	start := time.Now()
	o, err := c.from.outline(j.key)
	if err != nil {
		return err
	} else if o == nil {
		return c.drop(ctx, j)
	}
	var open, stale []slot
	wanted := map[slot]bool{}
	for _, l := range o.lists {
		if l.state != board.StateCurrent && !c.to.keepsHistory() {
			continue
		}
		s := c.slotOf(l)
		if wanted[s] = true; l.state != board.StateClosed {
			open = append(open, s)
		} else if j.held == nil || j.held.versions[s] != l.version {
			stale = append(stale, s)
		}
	}
	if err := c.prune(ctx, j, wanted); err != nil {
		return err
	} else if err := c.define(ctx, j, o.definition); err != nil {
		return err
	}
	for _, s := range open {
		if err := c.copy(ctx, j, s); err != nil {
			return err
		}
	}
	return c.workOff(ctx, j, stale, start, o.every)
}

func (c *copier) slotOf(l *list) slot {
	if c.to.keepsHistory() {
		return slot{l.Window, l.Period}
	}
	return slot{window: l.Window}
}

// workOff copies closed lists for a while. It finishes a backlog before it starts
// another, or a period that keeps changing could keep the rest waiting for ever.
func (c *copier) workOff(ctx context.Context, j *job, stale []slot, visited time.Time, every time.Duration) error {
	if len(j.backlog) == 0 {
		j.backlog, j.planned = stale, visited
	}
	for start := time.Now(); len(j.backlog) > 0; j.backlog = j.backlog[:len(j.backlog)-1] {
		if time.Since(start) > backlogSlice {
			j.next = time.Now()
			return nil
		} else if err := c.copy(ctx, j, j.backlog[len(j.backlog)-1]); err != nil {
			return err
		}
	}
	j.due = j.planned.Add(every)
	j.next = j.due
	return nil
}

// write makes one change to the mirror.
func (c *copier) write(ctx context.Context, change func(claim) error) error {
	if err := c.lease.renew(ctx, c.to); err != nil {
		return err
	}
	return change(c.lease.claim)
}

func (c *copier) define(ctx context.Context, j *job, definition string) error {
	if j.held != nil && j.held.definition == definition {
		return nil
	} else if err := c.write(ctx, func(under claim) error { return c.to.define(ctx, under, j.key, definition) }); err != nil {
		return err
	}
	if j.held == nil {
		j.held = newHolding()
	}
	j.held.definition = definition
	return nil
}

// prune removes the lists that the board no longer has.
func (c *copier) prune(ctx context.Context, j *job, wanted map[slot]bool) error {
	if j.held == nil {
		return nil
	}
	for s := range j.held.versions {
		if wanted[s] {
			continue
		} else if err := c.write(ctx, func(under claim) error { return c.to.remove(ctx, under, j.key, s) }); err != nil {
			return err
		}
		delete(j.held.versions, s)
	}
	return nil
}

// drop removes a board that is no longer mirrored. Were its rows left, no erasure would reach them.
func (c *copier) drop(ctx context.Context, j *job) error {
	err := c.prune(ctx, j, nil)
	if err == nil && j.held != nil {
		err = c.write(ctx, func(under claim) error { return c.to.forget(ctx, under, j.key) })
	}
	if err == nil {
		delete(c.jobs, j.key)
	}
	return err
}

// copy replaces a list, unless the mirror has that version.
func (c *copier) copy(ctx context.Context, j *job, s slot) error {
	return c.from.read(j.key, s, func(l *list, rows batches) (err error) {
		if l.state != board.StateClosed {
			if rows, err = weigh(l, rows); err != nil {
				return err
			}
		}
		if c.slotOf(l) != s || l.version == j.held.versions[s] { // the first, if the key has just been replaced
			return nil
		}
		if err = c.write(ctx, func(under claim) error { return c.to.replace(ctx, under, j.key, l, rows) }); err == nil {
			j.held.versions[s] = l.version
		}
		return err
	})
}

// weigh gives an open list its version, a hash of its top rows. It reads them all, and returns them to be read again.
func weigh(l *list, rows batches) (batches, error) {
	var all [][]row
	hash := xxh3.New()
	out := json.NewEncoder(hash)
	_ = out.Encode([]any{l.state, l.Period, l.Start, l.End, l.Total})
	for batch, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, batch)
		_ = out.Encode(batch)
	}
	l.version = fmt.Sprintf("%016x", hash.Sum64())
	return batchesOf(all...), nil
}
