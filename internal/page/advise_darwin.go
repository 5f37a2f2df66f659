package page

import "golang.org/x/sys/unix"

func adviseHuge([]byte, bool) {}

// Advice changes only the footprint, so the kernel may refuse it.
func release(b []byte) { _ = unix.Madvise(b, unix.MADV_FREE) }
