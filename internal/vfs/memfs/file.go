package memfs

import (
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"syscall"
)

// sectorBytes is the most that a disk writes atomically.
const sectorBytes = 512

// A sector never changes once it is in a file, so that copies can share it.
type sector [sectorBytes]byte

// content is a file's bytes at one moment. A sector that is nil, or past the
// end of the slice, holds zeros, so preallocated space costs nothing.
type content struct {
	size    int64
	sectors []*sector
}

// A change replaces the sector at index or, if it has no data, sets the size.
type change struct {
	index int64
	data  *sector
	size  int64
}

func (c *content) apply(ch change) {
	if ch.data == nil {
		c.resize(ch.size)
		return
	}
	for int64(len(c.sectors)) <= ch.index {
		c.sectors = append(c.sectors, nil)
	}
	c.sectors[ch.index] = ch.data
}

// resize forgets all bytes past size, so that growing again shows zeros.
func (c *content) resize(size int64) {
	c.size = size
	if index := size / sectorBytes; index < int64(len(c.sectors)) {
		last := c.sector(index)
		clear(last[size%sectorBytes:])
		c.sectors = append(c.sectors[:index], &last)
	}
}

func (c *content) sector(index int64) sector {
	if index < int64(len(c.sectors)) && c.sectors[index] != nil {
		return *c.sectors[index]
	}
	return sector{}
}

func (c *content) clone() content { return content{c.size, slices.Clone(c.sectors)} }

// An inode is a file as a process sees it, as the disk has it, and the changes
// that lead from the second to the first.
type inode struct {
	live, synced content
	unsynced     []change
	mappings     atomic.Int32
}

func (n *inode) change(ch change) {
	n.live.apply(ch)
	n.unsynced = append(n.unsynced, ch)
}

func (n *inode) clone() *inode {
	return &inode{live: n.live.clone(), synced: n.synced.clone(), unsynced: slices.Clone(n.unsynced)}
}

func (n *inode) crash(rng *rand.Rand) *inode {
	left, survives := n.synced.clone(), luck(rng)
	for _, ch := range n.unsynced {
		if survives() {
			left.apply(ch)
		}
	}
	left.resize(left.size) // a sector may have outlived the growth that made room for it
	return &inode{live: left, synced: left.clone()}
}

// file implements [vfs.File].
type file struct {
	handle
	node *inode
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do(Read, f.name, func() error {
		live := &f.node.live
		n = int(min(int64(len(p)), max(live.size-offset, 0)))
		rest := p[:n]
		for len(rest) > 0 && offset/sectorBytes < int64(len(live.sectors)) {
			data := live.sector(offset / sectorBytes)
			copied := copy(rest, data[offset%sectorBytes:])
			rest, offset = rest[copied:], offset+int64(copied)
		}
		clear(rest)
		return nil
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.do(Write, f.name, func() error {
		if end := offset + int64(len(p)); len(p) > 0 && end > f.node.live.size {
			if err := f.resize(end); err != nil {
				return err
			}
		}
		for n < len(p) {
			at := offset + int64(n)
			old := f.node.live.sector(at / sectorBytes)
			data := old
			n += copy(data[at%sectorBytes:], p[n:])
			if data != old { // zeros over zeros stay free
				f.node.change(change{index: at / sectorBytes, data: new(data)})
			}
		}
		return nil
	})
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.do(Size, f.name, func() error {
		size = f.node.live.size
		return nil
	})
	return size, err
}

func (f *file) Allocate(size int64) error {
	return f.do(Allocate, f.name, func() error { return f.resize(size) })
}

func (f *file) Truncate(size int64) error {
	return f.do(Truncate, f.name, func() error { return f.resize(size) })
}

func (f *file) resize(size int64) error {
	if growth := size - f.node.live.size; growth > 0 && growth > f.fs.capacity-f.fs.used() {
		return syscall.ENOSPC
	}
	f.node.change(change{size: size})
	return nil
}

func (f *file) Sync() error {
	return f.do(Sync, f.name, func() error {
		for _, ch := range f.node.unsynced {
			f.node.synced.apply(ch)
		}
		f.node.unsynced = nil
		return nil
	})
}

func (f *file) Close() error {
	return f.whileOpen(func() error {
		f.closed = true
		return nil
	})
}
