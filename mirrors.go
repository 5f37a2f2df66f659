package laurel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/mirror"
)

// mirrors are those that a server writes to while it leads.
type mirrors struct {
	all    []*mirror.Mirror
	keys   []string
	logger *slog.Logger
}

func (c *Config) completeMirrors() error {
	if len(c.Mirrors) == 0 && len(c.MirrorKeys) > 0 {
		return errors.New("nothing would be mirrored: --mirror-keys needs --mirror, which says where to")
	}
	for _, pattern := range c.MirrorKeys {
		if err := glob.Check([]byte(pattern)); err != nil {
			return fmt.Errorf("--mirror-keys: %w", err)
		}
	}
	c.mirrors = mirrors{keys: c.MirrorKeys, logger: c.Logger}
	seen := map[string]bool{}
	for _, url := range c.Mirrors {
		address, err := mirror.Parse(url)
		if err != nil {
			return err
		} else if seen[address.String()] {
			return fmt.Errorf("the mirror %s is given twice; give it once", address)
		}
		c.mirrors.all, seen[address.String()] = append(c.mirrors.all, mirror.New(address)), true
	}
	return nil
}

// Run keeps the mirrors up to date until ctx ends. It may then be run again, at the next leadership.
func (m mirrors) Run(ctx context.Context, e *engine.Engine) {
	var running sync.WaitGroup
	for _, each := range m.all {
		running.Go(func() { each.Run(ctx, mirror.Config{Engine: e, Store: e.Store, Keys: m.keys, Logger: m.logger}) })
	}
	running.Wait()
}

func (m mirrors) collectors() (all []prometheus.Collector) {
	for _, each := range m.all {
		all = append(all, each)
	}
	return all
}

// Rebuilt counts what RestoreMirror has brought back.
type Rebuilt = mirror.Restored

// RestoreMirror makes a data folder of a mirror. It refuses a folder that holds data, and after an error leaves nothing there.
func RestoreMirror(ctx context.Context, url, data string) (Rebuilt, error) {
	from, err := mirror.Parse(url)
	if err != nil {
		return Rebuilt{}, err
	}
	r := &rebuilding{ctx: ctx, from: from, scratch: filepath.Join(data, "restoring")}
	if err = journal.Unpack(journal.Options{Dir: data}, r); r.err != nil {
		err = r.err // which Unpack takes for a fault of an archive
	}
	if err = errors.Join(err, r.close()); err != nil {
		return Rebuilt{}, fmt.Errorf("nothing was restored from %s: %w", from, err)
	}
	return r.rebuilt, nil
}

// A rebuilding reads as an archive of a mirror. It sets to work at the first read, when the data folder has been found empty, and is locked.
type rebuilding struct {
	ctx     context.Context
	from    mirror.Address
	scratch string

	journal *journal.Journal
	archive io.ReadCloser
	rebuilt Rebuilt
	err     error
}

func (r *rebuilding) Read(p []byte) (int, error) {
	if r.archive == nil && r.err == nil {
		r.err = r.rebuild()
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.archive.Read(p)
}

func (r *rebuilding) rebuild() (err error) {
	if r.journal, err = journal.Open(journal.Options{Dir: r.scratch}, nil, nil); err != nil {
		return err
	}
	quiet := slog.New(slog.DiscardHandler)
	e := engine.New(command.NewStore(quiet))
	defer e.Store.Keys.Free()
	e.Store.Clock.Manual = true
	e.Attach(unlogged{r.journal})
	if r.rebuilt, err = mirror.Restore(r.ctx, r.from, mirror.Config{Engine: e, Store: e.Store}); err != nil {
		return err
	} else if err := save(e, r.journal); err != nil {
		return err
	}
	archive, err := r.journal.OpenArchive()
	if err == nil {
		r.archive = archive
	}
	return err
}

func (r *rebuilding) close() error {
	if r.archive != nil {
		r.archive.Close()
	}
	if r.journal == nil {
		return nil
	}
	return errors.Join(r.journal.Close(), os.RemoveAll(r.scratch))
}

// unlogged drops its records, as only the snapshot is wanted.
type unlogged struct{ *journal.Journal }

func (unlogged) Append([]byte) uint64 { return 0 }
