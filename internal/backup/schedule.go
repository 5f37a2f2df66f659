package backup

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A failed backup is tried again after this, then after twice as long, and so on up to the plan's interval.
const firstRetry = 10 * time.Second

// A Plan says what a Schedule does.
type Plan struct {
	Dest  string // a folder, or an S3 prefix
	Every time.Duration
	Keep  int

	// Series is lower-case letters and digits, and goes in each backup's name. A schedule counts
	// and prunes only its own series, so servers must share one if and only if they share their data.
	Series string

	Source Source
	Meter  Meter
	Logger *slog.Logger
}

// A Schedule takes backups at intervals. It keeps no state of its own: the names
// at the destination say when the next is due, also after a restart or to a new leader.
type Schedule struct {
	plan Plan
	to   store

	mu     sync.Mutex
	status Status
}

// Status is how a schedule is doing.
type Status struct {
	Last     time.Time // when the newest verified backup was begun; zero if none is known
	Failed   bool      // the latest attempt did, or could not prune
	Failures int
}

// NewSchedule checks the destination's form and the credentials, but sends nothing.
func NewSchedule(plan Plan) (*Schedule, error) {
	if n, ok := parseName(newName(plan.Series).String()); !ok || n.series == "" {
		return nil, fmt.Errorf("the series of backups is %q, but must be lower-case letters and digits", plan.Series)
	}
	to, err := openStore(plan.Dest)
	if err != nil {
		return nil, err
	}
	if f, ok := to.(folder); ok {
		if _, err := f.list(context.Background()); err != nil {
			return nil, fmt.Errorf("scheduled backups need a folder: %w", err)
		}
	}
	return &Schedule{plan: plan, to: to}, nil
}

// Status may be called at any time.
func (s *Schedule) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *Schedule) note(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
}

// Run takes each backup as it falls due, until ctx ends. It may then be called again.
func (s *Schedule) Run(ctx context.Context) {
	for retry := firstRetry; ; {
		wait, err := s.step(ctx)
		if ctx.Err() != nil {
			return
		}
		if s.note(func(st *Status) { st.Failed = err != nil }); err == nil {
			retry = firstRetry
		} else {
			if wait == 0 {
				wait = min(retry, s.plan.Every)
				retry = 2 * wait
			}
			s.note(func(st *Status) { st.Failures++ })
			s.plan.Logger.Error("a scheduled backup failed", "error", err, "next", wait.Round(time.Second))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// step takes a backup if one is due. It returns the time until the next, or zero if it is still owed.
func (s *Schedule) step(ctx context.Context) (wait time.Duration, err error) {
	own, err := names(ctx, s.to)
	if err != nil {
		return 0, fmt.Errorf("cannot list %s: %w", s.to.path(""), err)
	}
	own = slices.DeleteFunc(own, func(n name) bool { return n.series != s.plan.Series })
	began, next := time.Now(), newName(s.plan.Series)
	if len(own) > 0 {
		if age := began.Sub(own[0].time); age < 0 {
			// The clock was set back. Names stay in order, or pruning and restoring would prefer old data.
			next.time = own[0].time.Add(time.Millisecond)
		} else if s.note(func(st *Status) { st.Last = own[0].time }); age < s.plan.Every {
			return s.plan.Every - age, nil
		}
	}
	if err := s.to.sweep(ctx, s.owns); err != nil {
		s.plan.Logger.Warn("cannot clear away unfinished backups", "error", err)
	}
	b, err := take(ctx, s.to, next.String(), s.plan.Source, s.plan.Meter)
	if err != nil {
		return 0, err
	}
	s.note(func(st *Status) { st.Last = began })
	s.plan.Logger.Info("stored and verified a backup", "path", b.Path, "bytes", b.Size, "took", time.Since(began).Round(time.Millisecond))
	err = s.prune(ctx, own[min(len(own), s.plan.Keep-1):])
	return max(s.plan.Every-time.Since(began), time.Millisecond), err
}

// Join changes the series, between two runs.
func (s *Schedule) Join(series string) { s.plan.Series = series }

func (s *Schedule) owns(file string) bool {
	n, ok := parseName(file)
	return ok && n.series == s.plan.Series
}

func (s *Schedule) prune(ctx context.Context, old []name) error {
	for _, n := range slices.Backward(old) {
		if err := s.to.remove(ctx, n.String()); err != nil {
			return fmt.Errorf("it is stored, but %s cannot be removed: %w", s.to.path(n.String()), err)
		}
	}
	return nil
}
