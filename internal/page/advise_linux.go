package page

import "golang.org/x/sys/unix"

// Advice changes only speed and footprint, so a kernel may refuse it.

func adviseHuge(b []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(b, advice)
}

func release(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
