package laurel

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/server"
)

const (
	// A snapshot is taken when the log outgrows both this and the last snapshot.
	// That bounds replay and the folder, and snapshots write no more than the log does.
	defaultMinLogBytes = 256 << 20

	// One is also taken when periods that have closed hold this much memory, and this share of the rest, since it gives that back.
	minClosedBytes = 4 << 20
	closedShare    = 8

	saveCheckInterval = 100 * time.Millisecond
	saveRetry         = 10 * time.Second

	// An erased member leaves the data folder with the next snapshot. Waiting lets one serve many erasures.
	defaultEraseDelay = 10 * time.Minute
)

// A saver moves the engine's data into the journal's snapshots, one at a time.
type saver struct {
	write       func() error
	engine      *engine.Engine
	journal     *journal.Journal
	logger      *slog.Logger
	minLogBytes int64
	eraseDelay  time.Duration

	mu        sync.Mutex // held while saving
	requested chan struct{}
	pending   atomic.Int32 // saves asked for and not finished
	failed    atomic.Bool
	last      atomic.Int64
	erasures  atomic.Int64 // that the last snapshot has taken out of the folder
}

func newSaver(e *engine.Engine, j *journal.Journal, write func() error, c Config) *saver {
	s := &saver{write: write, engine: e, journal: j, logger: c.Logger, minLogBytes: c.minLogBytes, eraseDelay: c.eraseDelay, requested: make(chan struct{}, 1)}
	s.last.Store(time.Now().Unix())
	return s
}

// Save takes a snapshot of all that was written before the call.
func (s *saver) Save() error {
	s.pending.Add(1)
	defer s.pending.Add(-1)
	s.mu.Lock()
	defer s.mu.Unlock()
	erasures := s.engine.Store.Erasures.Load()
	err := s.write()
	if s.failed.Store(err != nil); err != nil {
		s.logger.Warn("a snapshot failed; the log still holds every write", "error", err)
	} else {
		s.last.Store(time.Now().Unix())
		s.erasures.Store(erasures)
	}
	return err
}

// Request starts a snapshot in the background, unless one is under way.
func (s *saver) Request() bool {
	if !s.pending.CompareAndSwap(0, 1) {
		return false
	}
	s.requested <- struct{}{}
	return true
}

// Status is for INFO.
func (s *saver) Status() server.SaveStatus {
	stats := s.journal.Stats()
	return server.SaveStatus{
		Saving: s.pending.Load() > 0, Failed: s.failed.Load(), Last: time.Unix(s.last.Load(), 0),
		LogBytes: stats.LogBytes, SnapshotBytes: stats.SnapshotBytes, HistoryBytes: stats.MappedBytes, Syncs: stats.Syncs,
	}
}

// due leaves out a snapshot's history, which is neither loaded at a start nor written again.
func (s *saver) due() bool {
	stats := s.journal.Stats()
	open := stats.SnapshotBytes - stats.MappedBytes
	return stats.LogBytes > max(s.minLogBytes, open) || s.engine.Store.Keys.Closed() > max(minClosedBytes, open/closedShare)
}

// run takes the snapshots that are requested or due, until ctx ends.
func (s *saver) run(ctx context.Context) {
	var clean time.Time // when the folder last held no erased member; long ago, if the log had any
	for wait := saveCheckInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-s.requested:
			began := time.Now()
			if wait = saveCheckInterval; s.Save() != nil {
				wait = saveRetry
			} else {
				clean = began
			}
			s.pending.Add(-1)
		case <-time.After(wait):
			if s.engine.Store.Erasures.Load() == s.erasures.Load() {
				clean = time.Now()
			}
			if s.due() || time.Since(clean) > s.eraseDelay {
				s.Request()
			}
		}
	}
}
