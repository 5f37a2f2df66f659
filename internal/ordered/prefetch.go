package ordered

import (
	"unsafe"

	"github.com/laurel/laurel/internal/page"
)

func prefetch(a page.Addr) { page.Prefetch(a, 1) }

func prefetchNode(n *node) { page.Prefetch(page.Addr(unsafe.Pointer(n)), leafBytes/cacheLine) }
