package ordered

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/page"
)

const (
	arenaPageBytes = 4096
	offsetBits     = 11 // rows start at even offsets
	maxArenaPages  = 1<<(32-offsetBits) - 1
	arenaSlack     = 1024 // pages kept back for rows that tidy moves

	// A longer row gets a page of its own, as it could waste a quarter of a shared one.
	maxSharedRow = arenaPageBytes / 4

	// Holes may take this share of what rows take. Less would save memory, but
	// move more rows for each one that is removed.
	holeShare    = 4
	victimSearch = 8 // pages that one change looks at for holes
)

// A ref is where a row lies in the arena: a page and an offset. Zero is no row.
type ref uint32

func refTo(id uint32, offset int) ref { return ref(id<<offsetBits) | ref(offset/2) }

func (r ref) page() uint32 { return uint32(r >> offsetBits) }
func (r ref) offset() int  { return int(r&(1<<offsetBits-1)) * 2 }

// arenaHeader starts every arena page. Only shared pages keep the counts.
type arenaHeader struct {
	size        uint32
	live, holes uint16
}

const arenaHeaderBytes = 8

// The arena stores rows one after another. A removed row is zeroed, so that no
// image keeps its bytes, and leaves a hole until tidy empties the page.
type arena struct {
	table
	tail  ref // where the next row goes; zero if that needs a new page
	live  int
	holes int
	sweep uint32 // the page that victim looked at last
}

func (a *arena) locate(at ref) page.Addr { return a.addr[at.page()] + page.Addr(at.offset()) }

// anyLength lets a row be sliced before its length is known.
const anyLength = 1 << 32

func (a *arena) read(at ref) []byte { return a.locate(at).Bytes(anyLength) }

func (a *arena) write(at ref) []byte {
	a.table.write(at.page())
	return a.read(at)
}

func (a *arena) header(id uint32) *arenaHeader { return (*arenaHeader)(a.table.write(id).Pointer()) }

func (a *arena) addPage(size int) ref {
	id := a.table.add(size)
	if id >= maxArenaPages {
		panic("ordered: a row was added past HasRoom")
	}
	return refTo(id, arenaHeaderBytes)
}

// add makes room for a row of n bytes, and spare more if it gets a page of its own.
func (a *arena) add(n, spare int) ref {
	n += n & 1
	a.live += n
	if n > maxSharedRow {
		return a.addPage((arenaHeaderBytes + n + spare + cacheLine - 1) &^ (cacheLine - 1))
	}
	// A page is never filled to its end, where the tail would spill into the next.
	if a.tail == 0 || a.tail.offset()+n >= arenaPageBytes {
		a.tail = a.addPage(arenaPageBytes)
	}
	at := a.tail
	a.tail += ref(n / 2)
	a.header(at.page()).live += uint16(n)
	return at
}

// stretch makes a row longer where it lies, if there is room.
func (a *arena) stretch(at ref, from, to int) bool {
	from, to = from+from&1, to+to&1
	fits := from == to || from > maxSharedRow && from < to && arenaHeaderBytes+to <= a.size(a.addr[at.page()])
	if fits {
		a.live += to - from
	}
	return fits
}

// remove gives up the row of n bytes at a ref, and its page if that is then empty.
func (a *arena) remove(at ref, n int) {
	n += n & 1
	a.live -= n
	if n > maxSharedRow {
		a.drop(at.page())
		return
	}
	clear(a.write(at)[:n])
	h := a.header(at.page())
	h.live -= uint16(n)
	h.holes += uint16(n)
	a.holes += n
	if h.live == 0 {
		a.holes -= int(h.holes)
		a.drop(at.page())
		if a.tail.page() == at.page() {
			a.tail = 0
		}
	}
}

func (a *arena) wasteful() bool { return a.holes > a.live/holeShare+2*arenaPageBytes }

// victim looks for a page with more than its share of holes.
func (a *arena) victim() (id uint32, ok bool) {
	for range victimSearch {
		a.sweep = (a.sweep + 1) % uint32(len(a.addr))
		addr := a.addr[a.sweep]
		if addr == 0 || a.tail != 0 && a.sweep == a.tail.page() {
			continue
		}
		if h := (*arenaHeader)(addr.Pointer()); h.holes > h.live/holeShare {
			return a.sweep, true
		}
	}
	return 0, false
}

// next returns the first row in a shared page at or after an offset.
func (a *arena) next(id uint32, offset int) (ref, bool) {
	b := a.addr[id].Bytes(arenaPageBytes)
	for offset = max(offset+offset&1, arenaHeaderBytes); offset < len(b); offset += 2 {
		if b[offset] != 0 {
			return refTo(id, offset), true
		} else if offset%8 == 0 && binary.NativeEndian.Uint64(b[offset:]) == 0 {
			offset += 6
		}
	}
	return 0, false
}
