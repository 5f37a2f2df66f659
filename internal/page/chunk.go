package page

import (
	"math/bits"
	"os"
	"slices"
)

const (
	chunkBytes   = 2 << 20 // one huge page, so that random reads seldom miss the TLB
	regionChunks = 32      // chunks are mapped this many at a time, to keep mappings few

	// A chunk rests for this many calls of Trim before its free memory goes
	// back. Pages freed after one snapshot are wanted again by the next.
	restingTrims = 3
)

// A class is all the chunks that hold pages of one size.
type class struct {
	roomy  []*chunk // those with a free page; the last is filled first
	chunks int
}

// A chunk is cut into pages of one size.
type chunk struct {
	class   *class
	base    Addr
	size    int
	used    int
	taken   [chunkBytes / minBytes / 64]uint64
	rested  int  // calls of Trim since a page was taken or given
	trimmed bool // some of its memory has gone back to the system
}

func (c *chunk) pages() int { return chunkBytes / c.size }

func (k *class) take(size int) Addr {
	if len(k.roomy) == 0 {
		k.grow(size)
	}
	c := k.roomy[len(k.roomy)-1]
	word := slices.IndexFunc(c.taken[:], func(w uint64) bool { return ^w != 0 })
	bit := bits.TrailingZeros64(^c.taken[word])
	c.taken[word] |= 1 << bit
	c.rested = 0
	if c.used++; c.used == c.pages() {
		k.roomy = k.roomy[:len(k.roomy)-1]
		if c.trimmed {
			adviseHuge(c.base.Bytes(chunkBytes), true)
			c.trimmed = false
		}
	}
	return c.base + Addr((word*64+bit)*size)
}

func (k *class) grow(size int) {
	if len(heap.spare) == 0 {
		region := AddrOf(mapZeros((regionChunks + 1) * chunkBytes))
		first := (region + chunkBytes - 1) &^ (chunkBytes - 1)
		for i := range Addr(regionChunks) {
			heap.spare = append(heap.spare, first+i*chunkBytes)
		}
	}
	c := &chunk{class: k, base: heap.spare[len(heap.spare)-1], size: size}
	heap.spare = heap.spare[:len(heap.spare)-1]
	// A class's first chunk has small pages, or a few rows would cost 2 MiB.
	adviseHuge(c.base.Bytes(chunkBytes), k.chunks > 0)
	heap.chunks[c.base] = c
	k.roomy = append(k.roomy, c)
	k.chunks++
}

func (c *chunk) give(a Addr) {
	i := int(a-c.base) / c.size
	if c.isFree(i) {
		panic("page: freed twice")
	}
	if c.used == c.pages() {
		c.class.roomy = append(c.class.roomy, c)
	}
	c.taken[i/64] &^= 1 << (i % 64)
	c.used--
	c.rested = 0
}

func (c *chunk) isFree(i int) bool { return c.taken[i/64]&(1<<(i%64)) == 0 }

// Trim gives memory that has lain free for a while back to the system. Call it
// about once a second. It calls pace between chunks, holding no lock.
func Trim(pace func()) {
	var due []*chunk
	heap.Lock()
	for i := range heap.classes {
		for _, c := range heap.classes[i].roomy {
			if c.rested++; c.rested == restingTrims && c.used <= c.pages()/2 {
				due = append(due, c)
			}
		}
	}
	heap.Unlock()
	for _, c := range due {
		heap.Lock()
		if heap.chunks[c.base] == c && c.rested >= restingTrims {
			c.trim()
		}
		heap.Unlock()
		pace()
	}
}

func (c *chunk) trim() {
	if c.used == 0 {
		release(c.base.Bytes(chunkBytes))
		c.class.roomy = slices.DeleteFunc(c.class.roomy, func(r *chunk) bool { return r == c })
		c.class.chunks--
		delete(heap.chunks, c.base)
		heap.spare = append(heap.spare, c.base)
		return
	}
	// Left huge, the chunk would be filled in again by the kernel.
	adviseHuge(c.base.Bytes(chunkBytes), false)
	c.trimmed = true
	unit := os.Getpagesize()
	for i := 0; i < c.pages(); i++ {
		first := i
		for i < c.pages() && c.isFree(i) {
			i++
		}
		from, to := (first*c.size+unit-1)/unit*unit, i*c.size/unit*unit
		if from < to {
			release(c.base.Bytes(chunkBytes)[from:to])
		}
	}
}
