// Package page hands out memory that the garbage collector neither scans nor
// counts, so a large data set costs no collection time and no headroom.
// Callers free what they take, and keep no Go pointers in it.
package page

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

const (
	minBytes   = 512     // the smallest page, a leaf of the tree
	maxPooled  = 1 << 20 // larger pages get a mapping of their own
	classCount = 45      // four sizes to each doubling from minBytes to maxPooled
)

// Addr is the address of a page, or of a place in one. Zero is no page.
type Addr uintptr

// Pointer returns the address in a form that can be cast to a page's layout.
func (a Addr) Pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// Bytes returns the n bytes at the address.
func (a Addr) Bytes(n int) []byte { return (*[1 << 40]byte)(a.Pointer())[:n:n] }

// AddrOf returns the address of bytes that lie outside the Go heap.
func AddrOf(b []byte) Addr { return Addr(unsafe.Pointer(unsafe.SliceData(b))) }

// One lock is enough: a page holds dozens of rows, so few writes come here.
var heap = struct {
	sync.Mutex
	classes [classCount]class
	chunks  map[Addr]*chunk
	spare   []Addr // chunks that are mapped but hold no memory
	mapped  map[Addr]mmap.MMap
	inUse   atomic.Int64
}{chunks: map[Addr]*chunk{}, mapped: map[Addr]mmap.MMap{}}

// Alloc returns a page of size zero bytes, aligned to a cache line.
func Alloc(size int) Addr {
	if size > maxPooled {
		m := mapZeros(size)
		adviseHuge(m, true)
		heap.Lock()
		defer heap.Unlock()
		heap.mapped[AddrOf(m)] = m
		heap.inUse.Add(int64(size))
		return AddrOf(m)
	}
	index, rounded := classOf(size)
	heap.Lock()
	a := heap.classes[index].take(rounded)
	heap.inUse.Add(int64(rounded))
	heap.Unlock()
	clear(a.Bytes(size))
	return a
}

// Free takes back a page that Alloc returned.
func Free(a Addr) {
	heap.Lock()
	if c := heap.chunks[a&^(chunkBytes-1)]; c != nil {
		c.give(a)
		heap.inUse.Add(-int64(c.size))
		heap.Unlock()
		return
	}
	m := heap.mapped[a]
	delete(heap.mapped, a)
	heap.inUse.Add(-int64(len(m)))
	heap.Unlock()
	if err := m.Unmap(); err != nil {
		panic("page: cannot unmap: " + err.Error())
	}
}

// InUse returns the bytes in pages that have not been freed.
func InUse() int64 { return heap.inUse.Load() }

// classOf rounds size up by at most a quarter.
func classOf(size int) (index, rounded int) {
	if size <= minBytes {
		return 0, minBytes
	}
	shift := bits.Len(uint(size-1)) - 3
	steps := (size-1)>>shift + 1 // 5 to 8
	return (shift-7)*4 + steps - 4, steps << shift
}

// mapZeros ends the process if the system has no memory, as the runtime would.
func mapZeros(size int) mmap.MMap {
	m, err := mmap.MapRegion(nil, size, mmap.COPY, mmap.ANON, 0)
	if err != nil {
		panic("page: out of memory: " + err.Error())
	}
	return m
}
