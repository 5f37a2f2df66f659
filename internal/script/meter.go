package script

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

const (
	maxMemory = 1 << 30

	// A meter measures whenever this much may have been allocated. Short scripts never get that far.
	measureEvery = 2 << 20
	// stepBytes is about the most that an instruction allocates: the first field of a table.
	stepBytes = 2 << 10
)

// A meter ends a run that has been stopped or takes too much memory.
//
// gopher-lua has no allocator to count with, and counting what a script asks for
// would hold its garbage against it. So a meter watches the process's heap grow,
// and collects the garbage before it gives a verdict.
type meter struct {
	limit   int
	stopped atomic.Pointer[string] // the reply to end with

	credit  int // bytes until the next measurement
	floor   int // the least that the heap has held in this run, or 0 if not measured
	peak    int // the most that it has held above that
	samples [2]metrics.Sample
}

func (m *meter) start() {
	m.stopped.Store(nil)
	m.credit, m.floor, m.peak = measureEvery, 0, 0
}

// step belongs in every loop whose length a script controls.
func (m *meter) step() { m.spend(stepBytes) }

// spend comes before allocating n bytes. It panics if the run must end.
func (m *meter) spend(n int) {
	if m.credit -= n; m.credit < 0 || m.stopped.Load() != nil {
		m.check(n)
	}
}

func (m *meter) check(n int) {
	m.credit = measureEvery
	// The last eighth is for what goes unmeasured. The one before it keeps
	// a script that is close to the limit from collecting at every step.
	eighth := m.limit / 8
	if m.stopped.Load() == nil && n > 7*eighth-m.used() {
		runtime.GC()
		if n > 6*eighth-m.used() {
			m.stop(fmt.Sprintf("ERR Script stopped for needing too much memory; the limit is %d MiB", m.limit>>20))
		}
	}
	if m.stopped.Load() != nil {
		panic(m.stopFailure())
	}
}

func (m *meter) stop(reply string) { m.stopped.CompareAndSwap(nil, &reply) }

func (m *meter) stopFailure() *failure {
	if reply := m.stopped.Load(); reply != nil {
		return replyError(*reply)
	}
	return failWith("error in error handling")
}

func (m *meter) used() int {
	m.samples[0].Name, m.samples[1].Name = "/memory/classes/heap/objects:bytes", "/memory/classes/heap/stacks:bytes"
	metrics.Read(m.samples[:])
	held := int(m.samples[0].Value.Uint64() + m.samples[1].Value.Uint64())
	if m.floor == 0 || held < m.floor {
		m.floor = held
	}
	m.peak = max(m.peak, held-m.floor)
	return held - m.floor
}

// grow returns b with room for n more bytes.
func (m *meter) grow(b []byte, n int) []byte {
	if n <= cap(b)-len(b) {
		return b
	}
	const least = 64
	size := max(len(b)+n, cap(b)+cap(b)/2) + least
	m.spend(size)
	return append(make([]byte, 0, size), b...)
}

// append is Go's, for a buffer that a script can make long.
func (m *meter) append(b []byte, s string) []byte { return append(m.grow(b, len(s)), s...) }
