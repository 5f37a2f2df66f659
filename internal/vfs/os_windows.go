package vfs

import "os"

// Allocate only sets the size: NTFS claims the space for a file that is not
// marked sparse.
func (f osFile) Allocate(size int64) error { return f.Truncate(size) }

// syncFolder does nothing. Windows refuses to flush a folder that is open for
// reading, and NTFS journals changes of names in order.
func syncFolder(*os.File) error { return nil }
