package migrate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

const (
	// Enough to keep both servers busy while some wait for a disk or a network, or are on a large value.
	workers = 6
	// A step of SCAN, and so a transaction in Laurel. Either takes about a millisecond.
	scanKeys = 512
)

// A walk is one SCAN of one database of one node. Workers take its steps in turn, each
// on its own connection, so none lies idle for long enough that the source would close it.
type walk struct {
	node     *server
	db, into int
	optional bool // the source may have no such database

	mu     sync.Mutex
	cursor string
}

// A worker deals with keys of one walk.
type worker struct {
	*Migration
	*walk
	progress       *Progress
	source, laurel *conn // the second is nil if Laurel has no such database
	suspects       []string
	restless       map[string]bool // keys that would not stay still to be copied
}

// walks covers the source.
func (m *Migration) walks(p *Progress) (walks []*walk) {
	for _, node := range m.nodes {
		for _, db := range slices.Sorted(maps.Keys(node.databases)) {
			if into, ok := m.target(db); ok {
				walks = append(walks, &walk{node: node, db: db, into: into})
				p.Total.Add(node.databases[db].keys)
			}
		}
	}
	return walks
}

// walksOfLaurel covers Laurel once for each node, which is asked about the keys that it would own.
func (m *Migration) walksOfLaurel() (walks []*walk) {
	databases := m.Databases
	if databases == nil {
		databases = map[int]int{}
		for db := range laurelDatabases {
			databases[db] = db
		}
	}
	for _, node := range m.nodes {
		for db, into := range databases {
			if m.destination.databases[into].keys > 0 {
				walks = append(walks, &walk{node: node, db: db, into: into, optional: node.databases[db].keys == 0})
			}
		}
	}
	return walks
}

// run has workers do a job on every walk, until the first error.
func (m *Migration) run(ctx context.Context, p *Progress, walks []*walk, job func(*worker) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var group sync.WaitGroup
	for i := range workers {
		first := i * len(walks) / workers // spreads them over the nodes
		group.Go(func() {
			for _, k := range slices.Concat(walks[first:], walks[:first]) {
				w := &worker{Migration: m, walk: k, progress: p, restless: map[string]bool{}}
				if err := w.work(ctx, job); err != nil {
					fail(err)
					return
				}
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

func (w *worker) work(ctx context.Context, job func(*worker) error) (err error) {
	if w.finished() {
		return nil
	}
	if w.source, err = w.node.dial(ctx, w.db); err != nil {
		if w.optional && (redis.HasErrorPrefix(err, "DB index is out of range") || redis.HasErrorPrefix(err, "SELECT is not allowed")) {
			return nil
		}
		return err
	}
	defer w.source.close()
	if w.into < laurelDatabases {
		if w.laurel, err = w.destination.dial(ctx, w.into); err != nil {
			return err
		}
		defer w.laurel.close()
	}
	if err := job(w); err != nil {
		return err
	}
	return w.judgeSuspects()
}

func (k *walk) finished() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.cursor == "0"
}

// scan visits this worker's share of the walk. No key is twice in one visit, but it may come again in another.
func (w *worker) scan(c *conn, visit func(keys []string) error) error {
	for !w.finished() {
		names, err := w.step(c, w.Match)
		if err != nil {
			return err
		}
		keys := make([]string, len(names))
		for i, name := range names {
			keys[i] = string(name)
		}
		if slices.Sort(keys); len(keys) > 0 {
			if err := visit(slices.Compact(keys)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *walk) step(c *conn, pattern string) ([][]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cursor == "0" {
		return nil, nil
	}
	c.add("SCAN", cmp.Or(k.cursor, "0"), "MATCH", cmp.Or(pattern, "*"), "COUNT", strconv.Itoa(scanKeys))
	replies, err := c.do()
	if err != nil {
		return nil, err
	}
	k.cursor = string(replies[0].items[0])
	return replies[0].items[1:], nil
}
