package command

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/page"
)

const errOutOfMemory = Error("OOM command not allowed when used memory > 'maxmemory'.")

// Memory measures what the process holds: pages, which are counted as they are
// taken, and the Go heap with every client's buffers, which is sampled.
type Memory struct {
	heap      atomic.Int64
	collected time.Time
}

// Used returns the bytes in use.
func (m *Memory) Used() int64 { return page.InUse() + m.heap.Load() }

// Sample measures the heap. One goroutine calls it, several times a second.
func (m *Memory) Sample(limit int64) {
	// An idle process collects nothing, and garbage alone could keep it over the limit.
	if limit > 0 && m.Used() > limit && page.InUse() < limit && time.Since(m.collected) > time.Second {
		runtime.GC()
		m.collected = time.Now()
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	m.heap.Store(int64(heap[0].Value.Uint64()))
}

func (st *Store) outOfMemory() bool {
	limit := st.Settings.MaxMemory.Load()
	return limit > 0 && st.Memory.Used() > limit
}

// A script that has begun to write may go this far past the limit, so as to finish.
const maxOvershoot = 1 << 30

func (st *Store) farOutOfMemory() bool {
	limit := st.Settings.MaxMemory.Load()
	return limit > 0 && st.Memory.Used()-maxOvershoot > limit
}
