package vfs

import "golang.org/x/sys/unix"

// Advice changes only speed and footprint, so a kernel may refuse it.

func (m *osMapping) Fetch(from, to int) { _ = unix.Madvise(m.MMap[from:to], unix.MADV_POPULATE_READ) }
func (m *osMapping) Forget()            { _ = unix.Madvise(m.MMap, unix.MADV_DONTNEED) }
