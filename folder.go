package laurel

import (
	"context"
	"time"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
)

// Cluster says how a server takes part in one. docs/cluster.md explains its fields, as flags.
type Cluster = cluster.Config

// openFolder recovers the data, and gives the engine its log: the journal itself, or a cluster's node over it.
func (s *Server) openFolder(ctx context.Context, config Config) (err error) {
	if c := config.Cluster; c.Name != "" {
		c.Version, c.Logger = Version, config.Logger
		if s.node, err = cluster.Open(ctx, c, config.journalOptions(), s.engine); err == nil {
			s.journal = s.node.Journal()
			s.engine.Attach(s.node)
		}
		return err
	}
	restore := func(r *journal.SnapshotReader) error {
		if len(r.Note) > 0 {
			return cluster.ErrClustered
		}
		return s.engine.Restore(r)
	}
	if s.journal, err = journal.Open(config.journalOptions(), restore, s.engine.Replayer()); err == nil {
		s.engine.Attach(s.journal)
	}
	return err
}

func (s *Server) snapshot() error {
	if s.node != nil {
		return s.node.Save()
	}
	return save(s.engine, s.journal)
}

func save(e *engine.Engine, j *journal.Journal) error {
	return j.Save(func(w *journal.SnapshotWriter, cut func()) error { return e.Snapshot(w, cut) })
}

func (s *Server) closeFolder() error {
	if s.node != nil {
		giveUp := time.AfterFunc(stopTimeout, func() { _ = s.journal.Close() }) // it may be waiting on a full disk
		defer giveUp.Stop()
		s.node.Close()
	}
	return s.journal.Close()
}
