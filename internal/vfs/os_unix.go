//go:build unix

package vfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func syncFolder(handle *os.File) error { return handle.Sync() }

// call makes a system call on the file's descriptor, again if a signal
// interrupts it.
func (f osFile) call(op string, do func(fd int) error) error {
	for {
		switch err := do(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: op, Path: f.Name(), Err: err}
		}
	}
}
