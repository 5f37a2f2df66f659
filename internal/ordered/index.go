package ordered

import (
	"encoding/binary"
	"math/bits"

	"github.com/laurel/laurel/internal/page"
)

// The index is a hash table that grows and shrinks a page at a time, so that no
// write waits for a rehash. A name's page is the one whose number matches most
// low bits of its hash: when page n fills, the names with the next bit set move
// to page n plus that bit. Within a page, buckets are probed in turn.

const (
	cacheLine      = 64
	indexPageBytes = 4096
	pageBuckets    = indexPageBytes / cacheLine
	bucketSlots    = 12
	maxPageRefs    = pageBuckets * bucketSlots * 7 / 8 // fuller, and probes grow long
	minPageRefs    = maxPageRefs / 4                   // on average, before pages merge
	maxIndexDepth  = 24                                // bits of a page number; more than an arena can fill
	placeBits      = maxIndexDepth + 6                 // of a page number and a bucket
)

// A bucket is one cache line.
type bucket struct {
	tags   [bucketSlots]uint8 // a byte of each name's hash; zero marks a free slot
	passed uint16             // refs that found this bucket full, and lie further on
	total  uint16             // in a page's first bucket: the refs in the page
	refs   [bucketSlots]ref
}

type indexPage [pageBuckets]bucket

func indexPageAt(a page.Addr) *indexPage { return (*indexPage)(a.Pointer()) }

func tagOf(hash uint64) uint8   { return max(uint8(hash>>56), 1) }
func homeOf(hash uint64) uint64 { return hash >> 48 % pageBuckets }

// match returns a bit for each slot that has the tag.
func (b *bucket) match(tag uint8) uint32 {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	zeroBytes := func(x uint64) uint32 {
		high := ^((x&low7 + low7) | x | low7)
		return uint32(high >> 7 * 0x0102040810204080 >> 56)
	}
	want := ones * uint64(tag)
	return zeroBytes(binary.LittleEndian.Uint64(b.tags[:])^want) |
		zeroBytes(binary.LittleEndian.Uint64(b.tags[4:])^want)<<4
}

func (p *paged) pageOf(hash uint64) uint32 {
	addr := p.index.addr
	id := uint32(hash) & (1<<bits.Len(uint(len(addr)-1)) - 1)
	for int(id) >= len(addr) || addr[id] == 0 {
		id &^= 1 << (bits.Len32(id) - 1)
	}
	return id
}

// depth returns how many low bits the hashes in a page share.
func (p *paged) depth(id uint32) int {
	d := bits.Len32(id)
	for int(id|1<<d) < len(p.index.addr) && p.index.addr[id|1<<d] != 0 {
		d++
	}
	return d
}

// find returns a name's ref and reads its row, or returns zero.
func (p *paged) find(hash uint64, name []byte, row *Row) ref {
	if p.repeats {
		return 0
	}
	buckets, tag := indexPageAt(p.index.addr[p.pageOf(hash)]), tagOf(hash)
	for i := range uint64(pageBuckets) {
		b := &buckets[(homeOf(hash)+i)%pageBuckets]
		for m := b.match(tag); m != 0; m &= m - 1 {
			at := b.refs[bits.TrailingZeros32(m)]
			if decode(p.arena.read(at), p.width, row); string(row.Name) == string(name) {
				return at
			}
		}
		if b.passed == 0 {
			break
		}
	}
	*row = Row{}
	return 0
}

func (p *paged) indexAdd(hash uint64, at ref) {
	for !p.repeats {
		id := p.pageOf(hash)
		if buckets := indexPageAt(p.index.write(id)); buckets[0].total < maxPageRefs {
			buckets.add(hash, at)
			return
		}
		p.index.addAt(id|1<<p.depth(id), indexPageBytes)
		old := *indexPageAt(p.index.addr[id])
		*indexPageAt(p.index.addr[id]) = indexPage{}
		p.rehash(&old)
	}
}

func (x *indexPage) add(hash uint64, at ref) {
	x[0].total++
	for i := homeOf(hash); ; i++ {
		b := &x[i%pageBuckets]
		if free := b.match(0); free != 0 {
			slot := bits.TrailingZeros32(free)
			b.tags[slot], b.refs[slot] = tagOf(hash), at
			return
		}
		b.passed++
	}
}

// rehash adds the refs of a page that is no longer in the index.
func (p *paged) rehash(old *indexPage) {
	refs := make([]ref, 0, maxPageRefs)
	for i := range old {
		for _, at := range old[i].refs {
			if at != 0 {
				refs = append(refs, at)
			}
		}
	}
	for _, at := range refs {
		prefetch(p.arena.locate(at))
	}
	for _, at := range refs {
		p.indexAdd(p.hashAt(at), at)
	}
}

// slotOf finds a ref that is in the page, counting buckets on from its home.
func (x *indexPage) slotOf(hash uint64, at ref) (bucket uint64, slot int) {
	for i := homeOf(hash); i < 2*pageBuckets; i++ {
		b := &x[i%pageBuckets]
		for m := b.match(tagOf(hash)); m != 0; m &= m - 1 {
			if slot = bits.TrailingZeros32(m); b.refs[slot] == at {
				return i, slot
			}
		}
	}
	panic("ordered: a row is missing from the index")
}

func (p *paged) indexReplace(hash uint64, old, at ref) {
	if p.repeats {
		return
	}
	buckets := indexPageAt(p.index.write(p.pageOf(hash)))
	i, slot := buckets.slotOf(hash, old)
	buckets[i%pageBuckets].refs[slot] = at
}

func (p *paged) indexRemove(hash uint64, at ref) {
	if p.repeats {
		return
	}
	buckets := indexPageAt(p.index.write(p.pageOf(hash)))
	found, slot := buckets.slotOf(hash, at)
	b := &buckets[found%pageBuckets]
	b.tags[slot], b.refs[slot] = 0, 0
	for i := homeOf(hash); i < found; i++ {
		buckets[i%pageBuckets].passed--
	}
	buckets[0].total--
	if pages := p.index.bytes / indexPageBytes; pages > 1 && p.count < pages*minPageRefs {
		p.mergeLastPage()
	}
}

// mergeLastPage can always be done: a page splits only into higher numbers.
func (p *paged) mergeLastPage() {
	id := uint32(len(p.index.addr) - 1)
	old := *indexPageAt(p.index.addr[id])
	p.index.release(id)
	p.index.set(id, 0)
	for p.index.addr[id] == 0 {
		id--
	}
	p.index.addr = p.index.addr[:id+1]
	p.rehash(&old)
}

// MarkBits is the size of a mark: the bits of a hash that say where it lies, and
// enough more that two names in a collection almost never share one.
const MarkBits = 46

func markOf(hash uint64) uint64 { return hash%(1<<(MarkBits-6))*pageBuckets + homeOf(hash) }

func markCursor(mark uint64) uint64 {
	return mark%pageBuckets<<maxIndexDepth | bits.Reverse64(mark/pageBuckets)>>(64-maxIndexDepth)
}

// scan walks the space of hashes, not the pages, so that a split or a merge
// makes it miss nothing. A cursor is a home bucket, then a page's bits in
// reverse: in that order the two halves of a split page are neighbours.
func (p *paged) scan(cursor uint64, count int, visit func(Row)) uint64 {
	const end = 1 << placeBits
	var row Row
	for first := true; (first || count > 0) && cursor < end; first = false {
		home := cursor >> maxIndexDepth
		id := p.pageOf(bits.Reverse64(cursor << (64 - maxIndexDepth)))
		buckets := indexPageAt(p.index.addr[id])
		for i := range uint64(pageBuckets) {
			b := &buckets[(home+i)%pageBuckets]
			for _, at := range b.refs {
				if at != 0 && homeOf(p.hashAt(at)) == home {
					decode(p.arena.read(at), p.width, &row)
					visit(row)
					count--
				}
			}
			if b.passed == 0 {
				break
			}
		}
		cursor = cursor | (1<<(maxIndexDepth-p.depth(id)) - 1) + 1
	}
	if cursor >= end {
		return 0
	}
	return cursor
}
