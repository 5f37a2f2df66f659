package ordered

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/page"
)

// A claim keeps a view's pages from being freed. A page that the collection
// has retired is kept by the latest claim that needs it.
type claim struct {
	views *views
	addr  [tableCount][]page.Addr
	file  File // that some of them lie in, once the collection has let go of it

	passed  [tableCount]int      // it needs no page with a lower number
	retired [tableCount][]uint64 // a bit for each page that it keeps
	kept    atomic.Int64         // their number
}

// Pages are given up a word of retired at a time.
const wordPages = 64

// views are the claims of a collection's open views, oldest first.
type views struct {
	mu   sync.Mutex // also guards the claims
	open []*claim
	any  atomic.Bool

	base  interface{ Close() } // the view or the file that pages are borrowed from
	ended bool
}

func (vs *views) add(c *claim) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	vs.open = append(vs.open, c)
	vs.any.Store(true)
}

// retire frees a page as soon as no view needs it.
func (vs *views) retire(kind int, id uint32, a page.Addr) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	bequeath(vs.open, kind, int(id), a)
}

// bequeath gives a page to the latest of some claims that needs it, or else frees it.
func bequeath(claims []*claim, kind, id int, a page.Addr) {
	for _, c := range slices.Backward(claims) {
		if id >= len(c.addr[kind]) || c.addr[kind][id] != a {
			break // it is younger than this view, and so than those before
		} else if id >= c.passed[kind] {
			if c.retired[kind] == nil {
				c.retired[kind] = make([]uint64, len(c.addr[kind])/wordPages+1)
			}
			c.retired[kind][id/wordPages] |= 1 << (id % wordPages)
			c.kept.Add(1)
			return
		}
	}
	page.Free(a)
}

// pass gives up a table's pages below a number, which must be a multiple of wordPages.
func (c *claim) pass(kind, end int) {
	c.views.mu.Lock()
	defer c.views.mu.Unlock()
	retired := c.retired[kind]
	earlier := c.views.open[:slices.Index(c.views.open, c)]
	for word := c.passed[kind] / wordPages; word < min(end/wordPages, len(retired)); word++ {
		for rest := retired[word]; rest != 0; rest &= rest - 1 {
			id := word*wordPages + bits.TrailingZeros64(rest)
			bequeath(earlier, kind, id, c.addr[kind][id])
			c.kept.Add(-1)
		}
	}
	c.passed[kind] = max(c.passed[kind], end)
}

// close calls step often.
func (c *claim) close(step func()) {
	for kind, addr := range c.addr {
		for end := wordPages; end < len(addr) && c.kept.Load() > maxFreedPages; end += wordPages {
			c.pass(kind, end)
			step()
		}
		c.pass(kind, (len(addr)/wordPages+1)*wordPages)
	}
	vs := c.views
	vs.mu.Lock()
	vs.open = slices.DeleteFunc(vs.open, func(each *claim) bool { return each == c })
	vs.any.Store(len(vs.open) > 0)
	vs.mu.Unlock()
	if c.file != nil {
		c.file.Release()
	}
	vs.closeBase()
}
