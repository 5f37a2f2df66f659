// Package migrate copies a live Redis or Valkey into Laurel, and compares the two.
// It is a client of both, and writes nothing to the source. It prints nothing: callers show its findings.
//
// The copy passes over whatever it cannot or may not take. The comparison then names all that is wrong, for any reason.
package migrate

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// Merge says what becomes of a key that both sides have.
type Merge string

// The ways to merge. None of them touches a board, or deletes a key that only Laurel has.
const (
	Keep    Merge = ""        // Laurel's key stays as it is
	Max     Merge = "max"     // it gains the members and fields that it lacks, and the higher scores
	Min     Merge = "min"     // likewise, with the lower scores
	Replace Merge = "replace" // it becomes the source's
)

// adds reports whether Laurel is meant to end up with more than the source has.
func (m Merge) adds() bool { return m == Max || m == Min }

// Options describe a migration.
type Options struct {
	Source, Laurel *redis.Options
	Databases      map[int]int // if not nil, the only ones to take, each with its number in Laurel
	Match          string      // a pattern that keys must fit
	Merge          Merge
	VerifyOnly     bool
	Own            func(db int, key string) bool // Laurel keeps such a key for itself, so the source need not have it
	Found          func(Finding)                 // called once for each key, and by one goroutine at a time
}

// A Verdict is a kind of finding.
type Verdict string

// The verdicts.
const (
	NotCopied    Verdict = "not copied"
	Different    Verdict = "different"
	OnlyInLaurel Verdict = "only in Laurel"
)

// A Finding is a key on which the two sides disagree.
type Finding struct {
	Verdict  Verdict
	Database int // the source's
	Key      string
	Reason   string
}

// Progress counts the work of a copy or a comparison. It may be read while that runs.
// SCAN may repeat a key of a source that is shrinking, which then counts twice.
type Progress struct {
	Total   atomic.Int64 // keys in the source's databases, whether they match or not
	Keys    atomic.Int64 // those dealt with
	Written atomic.Int64 // those created or merged in Laurel
	Items   atomic.Int64 // members, fields and elements read from large values
}

// A Migration is a source and a Laurel that have been reached.
type Migration struct {
	Options
	destination *server
	nodes       []*server // the source, or the masters of its cluster

	mu    sync.Mutex
	seed  maphash.Seed
	named map[uint64]struct{} // hashes of the keys found so far
}

// Open checks both sides, and changes nothing.
func Open(ctx context.Context, o Options) (*Migration, error) {
	m := &Migration{Options: o, seed: maphash.MakeSeed(), named: map[uint64]struct{}{}}
	return m, m.survey(ctx)
}

// LeftOut returns the source's databases that hold keys, and are not among Options.Databases.
func (m *Migration) LeftOut() (databases []int) {
	for _, node := range m.nodes {
		for db := range node.databases {
			if _, ok := m.target(db); !ok {
				databases = append(databases, db)
			}
		}
	}
	slices.Sort(databases)
	return slices.Compact(databases)
}

// Copy takes each key of the source. One that Laurel lacked appears there whole, or not at all.
func (m *Migration) Copy(ctx context.Context, p *Progress) error {
	walks := slices.DeleteFunc(m.walks(p), func(k *walk) bool { return k.into >= laurelDatabases })
	return m.run(ctx, p, walks, func(w *worker) error {
		return w.scan(w.source, func(keys []string) error {
			defer p.Keys.Add(int64(len(keys)))
			return w.copy(keys)
		})
	})
}

// Compare names each key on which the sides disagree. Unless VerifyOnly is set, it first tries to copy it again.
func (m *Migration) Compare(ctx context.Context, p *Progress) error {
	if err := m.survey(ctx); err != nil { // a database may have got its first key
		return err
	}
	err := m.run(ctx, p, m.walks(p), func(w *worker) error {
		return w.scan(w.source, func(keys []string) error {
			defer p.Keys.Add(int64(len(keys)))
			return w.compare(keys)
		})
	})
	if err == nil && !m.Merge.adds() {
		err = m.run(ctx, p, m.walksOfLaurel(), func(w *worker) error { return w.scan(w.laurel, w.findStrays) })
	}
	if err != nil {
		return err
	}
	return m.survey(ctx) // no slot may have moved to a node that had been scanned
}

// target returns where one of the source's databases goes, and whether it is wanted.
func (m *Migration) target(db int) (into int, ok bool) {
	if m.Databases == nil {
		return db, true
	}
	into, ok = m.Databases[db]
	return into, ok
}

func (m *Migration) report(f Finding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := maphash.Comparable(m.seed, Finding{Database: f.Database, Key: f.Key})
	if _, repeat := m.named[id]; !repeat {
		m.named[id] = struct{}{}
		m.Found(f)
	}
}
