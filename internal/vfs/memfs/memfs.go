// Package memfs is a file system in memory, for tests. It remembers what has
// not been synced, so it can show what a power cut or a kill would leave at
// any instant. It can also fail any operation, and run out of space.
package memfs

import (
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/vfs"
)

// Unlimited is the capacity of a new FS.
const Unlimited = math.MaxInt64

// Kind is a kind of operation.
type Kind string

// The kinds of operation. Closing is not one: it changes nothing on a disk.
const (
	Lock       Kind = "lock"
	List       Kind = "list"
	Create     Kind = "create"
	Open       Kind = "open"
	Rename     Kind = "rename"
	Remove     Kind = "remove"
	SyncFolder Kind = "sync folder"
	Read       Kind = "read"
	Size       Kind = "size"
	Write      Kind = "write"
	Allocate   Kind = "allocate"
	Truncate   Kind = "truncate"
	Sync       Kind = "sync"
)

// Op is an operation that is about to happen.
type Op struct {
	Kind Kind
	Name string // a file's name in its folder, or a folder's path
}

// FS is a [vfs.FS] in memory. It is safe for concurrent use.
type FS struct {
	hook atomic.Pointer[func(Op) error]

	mu       sync.Mutex // guards every folder and file too
	folders  map[string]*directory
	capacity int64
}

// New returns an empty FS.
func New() *FS {
	return &FS{folders: map[string]*directory{}, capacity: Unlimited}
}

// SetHook has hook called before each operation, or nothing if it is nil. If it
// returns an error, the operation fails with it and has no effect. It runs on
// the operation's goroutine with no lock held, so it may block or call Crash.
func (m *FS) SetHook(hook func(Op) error) { m.hook.Store(&hook) }

// SetCapacity makes any growth of the files past a total of bytes fail with
// ENOSPC.
func (m *FS) SetCapacity(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacity = bytes
}

// Used returns the total size of the files.
func (m *FS) Used() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used()
}

func (m *FS) used() (bytes int64) {
	for _, dir := range m.folders {
		for _, node := range dir.live {
			bytes += node.live.size
		}
	}
	return bytes
}

// Kill returns what kill -9 would leave: all that was written, with the
// unsynced part still open to a later Crash. The copy has m's capacity, but no
// locks and no hook. m itself carries on.
func (m *FS) Kill() *FS { return m.copy((*directory).clone) }

// Crash is like Kill, but returns what a power cut could leave. Each unsynced
// sector, change of size, create, rename and remove is kept or lost on its own.
func (m *FS) Crash(rng *rand.Rand) *FS {
	return m.copy(func(dir *directory) *directory { return dir.crash(rng) })
}

func (m *FS) copy(copyFolder func(*directory) *directory) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := New()
	c.capacity = m.capacity
	// In order, so that a seed always gives the same crash.
	for _, path := range slices.Sorted(maps.Keys(m.folders)) {
		c.folders[path] = copyFolder(m.folders[path])
	}
	return c
}

// luck returns a coin that says whether an unsynced change survives. A fair one
// would almost never keep all of many changes, or all but one.
func luck(rng *rand.Rand) func() bool {
	odds := [...]float64{0, 0.1, 0.5, 0.9, 1}
	keep := odds[rng.IntN(len(odds))]
	return func() bool { return rng.Float64() < keep }
}

// Lock implements [vfs.FS].
func (m *FS) Lock(path string) (vfs.Folder, error) {
	f := &folder{handle: handle{fs: m, name: filepath.Clean(path)}}
	err := f.do(Lock, f.name, func() error {
		if m.folders[f.name] == nil {
			m.folders[f.name] = &directory{live: names{}, synced: names{}}
		}
		if f.dir = m.folders[f.name]; f.dir.locked {
			return vfs.ErrLocked
		}
		f.dir.locked = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// handle is what an open folder and an open file have in common.
type handle struct {
	fs     *FS
	name   string
	closed bool
}

// do runs one operation: the hook, then apply under the lock.
func (h *handle) do(kind Kind, name string, apply func() error) (err error) {
	if hook := h.fs.hook.Load(); hook != nil && *hook != nil {
		err = (*hook)(Op{kind, name})
	}
	if err == nil {
		err = h.whileOpen(apply)
	}
	if err != nil {
		return &fs.PathError{Op: string(kind), Path: name, Err: err}
	}
	return nil
}

func (h *handle) whileOpen(apply func() error) error {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	if h.closed {
		return fs.ErrClosed
	}
	return apply()
}
