package memfs

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/laurel/laurel/internal/vfs"
)

// names is a folder's contents at one moment.
type names map[string]*inode

// A move is a create (it has no from), a remove (it has no to) or a rename.
type move struct {
	from, to string
	node     *inode
}

func (n names) apply(m move) {
	delete(n, m.from)
	if m.to != "" {
		n[m.to] = m.node
	}
}

// A directory is a folder as a process sees it, as the disk has it, and the
// moves that lead from the second to the first.
type directory struct {
	live, synced names
	unsynced     []move
	locked       bool
}

func (d *directory) move(m move) {
	d.live.apply(m)
	d.unsynced = append(d.unsynced, m)
}

func (d *directory) clone() *directory {
	clones := map[*inode]*inode{}
	cloneOnce := func(node *inode) *inode {
		if clones[node] == nil {
			clones[node] = node.clone()
		}
		return clones[node]
	}
	c := &directory{synced: names{}}
	for name, node := range d.synced {
		c.synced[name] = cloneOnce(node)
	}
	c.live = maps.Clone(c.synced)
	for _, m := range d.unsynced {
		c.move(move{m.from, m.to, cloneOnce(m.node)})
	}
	return c
}

func (d *directory) crash(rng *rand.Rand) *directory {
	left, survives := maps.Clone(d.synced), luck(rng)
	for _, m := range d.unsynced {
		if survives() {
			left.apply(m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		left[name] = left[name].crash(rng)
	}
	return &directory{live: left, synced: maps.Clone(left)}
}

// folder implements [vfs.Folder].
type folder struct {
	handle
	dir *directory
}

func (f *folder) List() (list []string, err error) {
	err = f.do(List, f.name, func() error {
		list = slices.Sorted(maps.Keys(f.dir.live))
		return nil
	})
	return list, err
}

func (f *folder) Create(name string) (opened vfs.File, err error) {
	err = f.do(Create, name, func() error {
		if node := f.dir.live[name]; node != nil {
			node.change(change{size: 0})
		} else {
			f.dir.move(move{to: name, node: &inode{}})
		}
		opened = f.file(name)
		return nil
	})
	return opened, err
}

func (f *folder) Open(name string) (opened vfs.File, err error) {
	err = f.withFile(Open, name, func(*inode) { opened = f.file(name) })
	return opened, err
}

func (f *folder) Rename(from, to string) error {
	return f.withFile(Rename, from, func(node *inode) { f.dir.move(move{from, to, node}) })
}

func (f *folder) Remove(name string) error {
	return f.withFile(Remove, name, func(node *inode) { f.dir.move(move{from: name, node: node}) })
}

func (f *folder) Sync() error {
	return f.do(SyncFolder, f.name, func() error {
		f.dir.synced, f.dir.unsynced = maps.Clone(f.dir.live), nil
		return nil
	})
}

func (f *folder) Close() error {
	return f.whileOpen(func() error {
		f.closed, f.dir.locked = true, false
		return nil
	})
}

func (f *folder) file(name string) *file {
	return &file{handle{fs: f.fs, name: name}, f.dir.live[name]}
}

func (f *folder) withFile(kind Kind, name string, apply func(*inode)) error {
	return f.do(kind, name, func() error {
		node := f.dir.live[name]
		if node == nil {
			return fs.ErrNotExist
		}
		if kind == Remove && node.mappings.Load() > 0 {
			return errMapped
		}
		apply(node)
		return nil
	})
}
