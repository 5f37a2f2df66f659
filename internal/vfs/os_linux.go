package vfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

func (f osFile) Allocate(size int64) error {
	err := f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, 0, size) })
	if errors.Is(err, errors.ErrUnsupported) {
		return WriteZeros(f, 0, size)
	}
	return err
}

// Sync leaves out the file's times, which would cost a second write.
func (f osFile) Sync() error { return f.call("fdatasync", unix.Fdatasync) }
