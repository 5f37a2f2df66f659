package memfs

import (
	"errors"

	"github.com/edsrzf/mmap-go"

	"github.com/laurel/laurel/internal/vfs"
)

// errMapped is what Windows does, the strictest of the real systems.
var errMapped = errors.New("a mapped file cannot be removed")

// A mapping is a copy of a file outside the Go heap, so a read after Close is a fault, as with a real one.
type mapping struct {
	mmap.MMap
	node *inode
}

func (f *file) Map() (vfs.Mapping, error) {
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	m, err := mmap.MapRegion(nil, int(size), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, err
	} else if _, err := f.ReadAt(m, 0); err != nil {
		return nil, errors.Join(err, m.Unmap())
	}
	f.node.mappings.Add(1)
	return &mapping{m, f.node}, nil
}

func (m *mapping) Bytes() []byte { return m.MMap }
func (*mapping) Fetch(int, int)  {}
func (*mapping) Forget()         {}

func (m *mapping) Close() error {
	m.node.mappings.Add(-1)
	return m.Unmap()
}
