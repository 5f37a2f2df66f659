package vfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

func (f osFile) Allocate(size int64) error {
	claim := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: size}
	err := f.call("preallocate", func(fd int) error {
		return unix.FcntlFstore(uintptr(fd), unix.F_PREALLOCATE, &claim)
	})
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return WriteZeros(f, 0, size)
	case err != nil:
		return err
	}
	return f.Truncate(size)
}
