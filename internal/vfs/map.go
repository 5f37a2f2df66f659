package vfs

import "github.com/edsrzf/mmap-go"

// A Mapping is a file's bytes in memory, to read. It needs no open file, and keeps
// the bytes of one that is removed. Reading any that the file has lost is a fault.
type Mapping interface {
	Bytes() []byte
	// Fetch waits for some of them to come from the disk. Unlike a fault, that lets other goroutines have the processor.
	Fetch(from, to int)
	// Forget takes them out of the process's resident set, until they are next read.
	Forget()
	Close() error
}

type osMapping struct{ mmap.MMap }

func (f osFile) Map() (Mapping, error) {
	m, err := mmap.Map(f.File, mmap.RDONLY, 0)
	return &osMapping{m}, err
}

func (m *osMapping) Bytes() []byte { return m.MMap }
func (m *osMapping) Close() error  { return m.Unmap() }
