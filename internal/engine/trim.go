package engine

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/laurel/laurel/internal/pace"
	"github.com/laurel/laurel/internal/page"
)

const (
	trimInterval = time.Second

	lullBytes    = 1 << 20 // an interval in which less is allocated is a lull
	minGarbage   = 8 << 20 // less is not worth a collection
	garbageShare = 4       // nor is less than this share of the heap, all of which a collection visits
)

// giveBack returns free memory to the system, until ctx ends.
func giveBack(ctx context.Context) {
	var g garbage
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for trim := time.Tick(trimInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-trim:
		}
		page.Trim(pace.Rest)
		if metrics.Read(heap); g.due(heap[0].Value.Uint64(), heap[1].Value.Uint64(), page.InUse()) {
			// The runtime keeps as much memory as was in use when its last collection began.
			runtime.GC()
			runtime.GC()
		}
	}
}

// garbage guesses when the Go heap, where boards and page tables lie, has much to
// give back. A process that allocates little would collect only every two minutes.
type garbage struct {
	allocated uint64 // as of the last look
	collected uint64 // allocated, as of the last collection
	peak      int64  // of the pages since then
}

// due is given the bytes that the heap has ever allocated, those that are live, and those of the pages.
func (g *garbage) due(allocated, live uint64, pages int64) bool {
	lull := allocated-g.allocated < lullBytes
	g.allocated, g.peak = allocated, max(g.peak, pages)
	if !lull || pages >= g.peak/2 && allocated-g.collected < max(minGarbage, live/garbageShare) {
		return false
	}
	g.collected, g.peak = allocated, pages
	return true
}
