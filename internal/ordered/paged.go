package ordered

import (
	"math/rand/v2"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/page"
)

// paged is the large form. The arena holds the rows; the index and the tree
// hold refs to them, and this file keeps the three in step.
type paged struct {
	width   int
	repeats bool // there is no index
	count   int
	seed    uint64 // of the hash; an image keeps the one that it was written with

	arena    arena
	index    table
	leaves   table
	branches table
	root     uint32
	height   int          // levels of branches above the leaves
	guesses  *guesses     // nil in a view, and until a Lookahead comes
	memo     *memo        // nil since a change
	mapped   [2]page.Addr // the start and end of the image that it was opened on, if any
	warmed   int          // of its pages, in order
	origin   File         // the file of that image, which its views hold
}

// processSeed is random, so that names cannot be chosen to collide. New
// collections share it, so that a scan can go on in one that was rebuilt.
var processSeed = rand.Uint64()

// newPaged has no pages yet: a Builder or an image supplies them.
func newPaged(shape Shape) *paged {
	p := &paged{width: shape.Width, repeats: shape.Repeats, seed: processSeed}
	p.index.fixed, p.leaves.fixed, p.branches.fixed = indexPageBytes, leafBytes, branchBytes
	for kind, t := range p.tables() {
		t.kind = kind
	}
	return p
}

const tableCount = 4

func (p *paged) tables() [tableCount]*table {
	return [...]*table{&p.arena.table, &p.index, &p.leaves, &p.branches}
}

func (p *paged) free(step func()) {
	p.thaw()
	for _, t := range p.tables() {
		for id, a := range t.addr {
			if a != 0 {
				t.free(uint32(id))
				step()
			}
		}
	}
	if p.arena.views != nil {
		p.arena.views.end()
	}
}

func (p *paged) hash(name []byte) uint64 {
	if p.repeats {
		return 0
	}
	return xxh3.HashSeed(name, p.seed)
}

// order returns a row's key and name as the one string that it sorts by.
func (p *paged) order(at ref) []byte {
	b := p.arena.read(at)
	start, end := bounds(b, p.width)
	return b[start:end]
}

func (p *paged) hashAt(at ref) uint64 { return p.hash(p.order(at)[p.width:]) }

func (p *paged) put(key Key, name []byte, valueLen int) []byte {
	p.thaw()
	p.tidy()
	hash := p.hash(name)
	var row Row
	at := p.find(hash, name, &row)
	if at == 0 {
		at, value := p.store(key, name, valueLen)
		p.indexAdd(hash, at)
		p.treeAdd(at)
		p.count++
		return value
	}
	if string(row.Key) != string(key) {
		p.rekey(at, key)
	}
	if len(row.Value) == valueLen {
		decode(p.arena.write(at), p.width, &row)
		return row.Value
	}
	moved, value := p.store(key, name, valueLen)
	p.relink(hash, at, moved, storedLen(p.width, len(name), len(row.Value)))
	return value
}

func (p *paged) rekey(at ref, key Key) {
	var way path
	p.thaw()
	p.lift(at, &way)
	p.arena.write(at)
	copy(p.order(at), key)
	p.land(at, &way)
}

// resize lengthens a row's value. A long row gets
// room to spare, so that growing it bit by bit does not copy it each time.
func (p *paged) resize(name []byte, valueLen int) []byte {
	p.thaw()
	p.tidy()
	var row Row
	hash := p.hash(name)
	at := p.find(hash, name, &row)
	was, n := storedLen(p.width, len(name), len(row.Value)), storedLen(p.width, len(name), valueLen)
	if was-len(row.Value) == n-valueLen && p.arena.stretch(at, was, n) {
		return encode(p.arena.write(at), p.width, row.Key, name, valueLen)
	}
	moved := p.arena.add(n, n/4)
	value := encode(p.arena.write(moved), p.width, row.Key, name, valueLen)
	copy(value, row.Value)
	p.relink(hash, at, moved, was)
	return value
}

// relink gives up a row of n bytes for a copy of it that sorts the same.
func (p *paged) relink(hash uint64, old, at ref, n int) {
	p.indexReplace(hash, old, at)
	p.treeReplace(old, at)
	p.arena.remove(old, n)
}

func (p *paged) store(key Key, name []byte, valueLen int) (ref, []byte) {
	at := p.arena.add(storedLen(p.width, len(name), valueLen), 0)
	return at, encode(p.arena.write(at), p.width, key, name, valueLen)
}

func (p *paged) remove(hash uint64, at ref) {
	p.thaw()
	var way path
	p.lift(at, &way)
	p.closeGap(&way)
	p.count--
	p.indexRemove(hash, at)
	var row Row
	p.arena.remove(at, decode(p.arena.read(at), p.width, &row))
	p.tidy()
}

func (p *paged) removeRange(s Span, pace func()) {
	for range s.Len() {
		leaf, i := p.leafAt(s.From)
		at := leaf.entry[i].ref()
		p.remove(p.hashAt(at), at)
		pace()
	}
}

// tidy empties one arena page into fresh space, when holes have come to take
// too much. Each change does a little, so that none does much.
func (p *paged) tidy() {
	if !p.arena.wasteful() {
		return
	}
	id, ok := p.arena.victim()
	if !ok {
		return
	}
	var row Row
	refs, ahead := make([]ref, 0, 256), lookaheads.Get().(*Lookahead)
	defer lookaheads.Put(ahead)
	for at, ok := p.arena.next(id, 0); ok; at, ok = p.arena.next(id, at.offset()+decode(p.arena.read(at), p.width, &row)) {
		refs = append(refs, at)
		ahead.move(p, at)
	}
	ahead.Fetch()
	for _, at := range refs {
		n := decode(p.arena.read(at), p.width, &row)
		moved := p.arena.add(n, 0)
		copy(p.arena.write(moved)[:n], p.arena.read(at))
		p.relink(p.hash(row.Name), at, moved, n)
	}
}

var lookaheads = sync.Pool{New: func() any { return new(Lookahead) }}
