package mirror

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

const (
	surveyInterval    = time.Second // between looks for new boards, and at who holds the mirror
	surveyRest        = 20          // or this many times as long as a look took, among very many keys
	inventoryInterval = time.Minute // a Redis may lose keys, and keep the claim
	maxBoardDelay     = time.Minute // before another try at a board that fails
)

// A copier decides what to bring up to date, and when. All that it knows it can learn again.
type copier struct {
	from   source
	to     target
	lease  lease
	logger *slog.Logger

	jobs                  map[key]*job
	surveyAt, inventoryAt time.Time
	due                   *atomic.Pointer[time.Time]
	complained            time.Time // zero while all is well
}

// A job is one board or sorted set.
type job struct {
	key
	held    *holding  // nil if the mirror does not have it
	due     time.Time // since when the mirror may be out of date
	next    time.Time // when to visit it
	backlog []slot    // closed lists to copy, the next one last
	planned time.Time // when they were found
	delay   time.Duration
}

func newCopier(config Config, due *atomic.Pointer[time.Time]) *copier {
	c := &copier{
		from: source{session: newSession(config), patterns: config.Keys}, lease: lease{marks: marks{newSession(config)}},
		logger: config.Logger, jobs: map[key]*job{}, surveyAt: time.Now(), due: due,
	}
	c.due.Store(new(c.surveyAt))
	return c
}

func (c *copier) run(ctx context.Context, to target) error {
	// A transaction of the last connection may still be on its way, so this one takes a new claim.
	c.to, c.lease.claim = to, claim{}
	for surveyed := false; ctx.Err() == nil; surveyed = true {
		if !surveyed || !time.Now().Before(c.surveyAt) {
			if err := c.survey(ctx); err != nil {
				return err
			}
		}
		ready, _ := c.plan()
		for _, j := range ready {
			if err := c.attempt(ctx, j); err != nil {
				return err
			}
		}
		_, next := c.plan()
		sleep(ctx, time.Until(next))
	}
	return ctx.Err()
}

// plan returns the jobs to visit now, and when there will next be work. It also reports the lag.
func (c *copier) plan() (ready []*job, next time.Time) {
	now, due, next := time.Now(), c.surveyAt, c.surveyAt
	for _, j := range c.jobs {
		if due, next = earlier(due, j.due), earlier(next, j.next); !j.next.After(now) {
			ready = append(ready, j)
		}
	}
	if c.due.Store(&due); !c.complained.IsZero() && due.After(now) {
		c.complained = time.Time{}
		c.logger.Info("the mirror has caught up")
	}
	slices.SortFunc(ready, func(a, b *job) int { return a.next.Compare(b.next) })
	return ready, next
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func (c *copier) survey(ctx context.Context) error {
	start := time.Now()
	found, err := c.from.discover(ctx, func(k key) bool { return c.jobs[k] != nil })
	if err != nil {
		return err
	}
	rest := max(surveyInterval, surveyRest*time.Since(start))
	for _, k := range found {
		c.jobs[k] = &job{key: k, due: c.surveyAt, next: start}
	}
	holder, err := c.to.holder(ctx)
	switch {
	case err != nil:
	case holder.id == "" && len(c.jobs) == 0: // a server with nothing to mirror leaves no trace
	case holder.id == "" || holder != c.lease.claim:
		if err = c.lease.take(ctx, c.to, holder); err == nil {
			err = c.takeInventory(ctx)
		}
	case start.After(c.inventoryAt):
		err = c.takeInventory(ctx)
	}
	if err == nil {
		c.surveyAt = time.Now().Add(rest)
	}
	return err
}

// takeInventory learns what the mirror has, and brings forward the jobs for which that is news.
func (c *copier) takeInventory(ctx context.Context) error {
	inventory, err := c.to.inventory(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	for k := range inventory {
		if c.jobs[k] == nil {
			c.jobs[k] = &job{key: k, due: c.surveyAt, next: now}
		}
	}
	for k, j := range c.jobs {
		held := inventory[k]
		if j.held != nil && (held == nil || held.definition != j.held.definition || !maps.Equal(held.versions, j.held.versions)) {
			j.due, j.next, j.backlog = earlier(j.due, now), now, nil
		}
		j.held = held
	}
	c.inventoryAt = now.Add(inventoryInterval)
	return nil
}

// attempt visits a job. One that fails waits ever longer, so that it cannot keep the others from their turns.
func (c *copier) attempt(ctx context.Context, j *job) error {
	err := c.visit(ctx, j)
	if err == nil {
		j.delay = 0
		return nil
	}
	j.delay = min(max(2*j.delay, retryDelay), maxBoardDelay)
	j.next, j.backlog = time.Now().Add(j.delay), nil
	err = fmt.Errorf("%.128q in database %d: %w", unescape(j.name), j.db, err)
	if errors.As(err, new(unfit)) {
		c.complain(err)
		return nil
	}
	return err
}

func (c *copier) complain(err error) {
	if time.Since(c.complained) >= reportInterval {
		c.complained = time.Now()
		c.logger.Warn("the mirror is falling behind, and will be tried again", "error", err)
	}
}
