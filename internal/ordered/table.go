package ordered

import (
	"slices"

	"github.com/laurel/laurel/internal/page"
)

// A table gives pages numbers. Pages name each other only by number, so a copy
// of the table is a picture of them all, and an image needs no fixing up.
type table struct {
	addr   []page.Addr // zero where a number is not in use
	vacant []uint32    // numbers to use again
	bytes  int
	fixed  int // the size of every page, or 0 where each starts with its own

	kind   int         // which of the collection's tables this is
	views  *views      // nil until the first view
	frozen []page.Addr // addr as the latest view took it; once all have closed, borrowed

	borrowed []page.Addr // in a fork or on an image, the pages that it started with, which are not its to change or free
}

func (t *table) size(a page.Addr) int {
	if t.fixed != 0 {
		return t.fixed
	}
	return int(*(*uint32)(a.Pointer()))
}

// write returns page id for changing: a copy, if a view can reach it.
func (t *table) write(id uint32) page.Addr {
	if t.frozen != nil {
		t.unshare(id)
	}
	return t.addr[id]
}

// shared needs only the latest view: a page that an older one shares with the
// collection was there in between.
func (t *table) shared(id uint32) bool {
	return int(id) < len(t.frozen) && t.frozen[id] == t.addr[id]
}

func (t *table) unshare(id uint32) {
	if t.shared(id) {
		old := t.addr[id]
		size := t.size(old)
		fresh := page.Alloc(size)
		copy(fresh.Bytes(size), old.Bytes(size))
		t.set(id, fresh)
		t.retire(id, old)
	}
}

func (t *table) retire(id uint32, a page.Addr) {
	if int(id) >= len(t.borrowed) || t.borrowed[id] != a {
		t.views.retire(t.kind, id, a)
	}
}

func (t *table) set(id uint32, a page.Addr) {
	if len(t.frozen) > 0 && len(t.addr) > 0 && &t.frozen[0] == &t.addr[0] {
		t.addr = slices.Clone(t.addr)
	}
	for int(id) >= len(t.addr) {
		t.addr = append(t.addr, 0)
	}
	t.addr[id] = a
}

// add makes a blank page, and returns its number.
func (t *table) add(size int) uint32 {
	id := uint32(len(t.addr))
	if n := len(t.vacant); n > 0 {
		id, t.vacant = t.vacant[n-1], t.vacant[:n-1]
	}
	t.addAt(id, size)
	return id
}

func (t *table) addAt(id uint32, size int) {
	a := page.Alloc(size)
	if t.fixed == 0 {
		*(*uint32)(a.Pointer()) = uint32(size)
	}
	t.set(id, a)
	t.bytes += size
}

// drop frees a page, and keeps its number for add.
func (t *table) drop(id uint32) {
	t.release(id)
	t.set(id, 0)
	t.vacant = append(t.vacant, id)
}

func (t *table) release(id uint32) {
	t.bytes -= t.size(t.addr[id])
	t.free(id)
}

// free does not read the page, which may be on disk.
func (t *table) free(id uint32) {
	if a := t.addr[id]; t.shared(id) {
		t.retire(id, a)
	} else {
		page.Free(a)
	}
}
