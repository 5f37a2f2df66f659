package ordered

import (
	"math/bits"
	"unsafe"

	"github.com/laurel/laurel/internal/page"
)

const (
	minLookaheadRows  = 8 << 10 // collections with fewer stay in the processor's cache
	coldBranchRows    = 1 << 19 // with more, the lowest branches do not stay there either
	maxLookaheadLines = 8       // of a value; the processor sees the pattern in longer ones
)

// A Lookahead brings into the cache what a batch of operations is about to read.
// One operation waits for memory several times in a row. Here each step is taken
// for the whole batch before the next, so the waits overlap. It changes no row,
// and a wrong guess costs only time.
type Lookahead struct {
	names  []nameHint
	places []placeHint
	spans  []spanHint
}

type nameHint struct {
	rows   *paged
	hash   uint64
	bucket *bucket
	at     ref
	place  bool
}

type placeHint struct {
	rows  *paged
	probe probe
	id    uint32
	route route
}

type spanHint struct {
	rows *paged
	span Span
	leaf *node
	i    int
}

// Cold reports whether the rows are so many that looking ahead pays.
func (r *Rows) Cold() bool { return r.large != nil && r.large.count >= minLookaheadRows }

// Name expects a lookup in paged rows and, with place, a search for that row's rank.
func (l *Lookahead) Name(r *Rows, name []byte, place bool) {
	p := r.large
	hash := p.hash(name)
	buckets := p.index.addr[p.pageOf(hash)]
	prefetch(buckets + page.Addr(homeOf(hash)*cacheLine))
	l.names = append(l.names, nameHint{p, hash, &indexPageAt(buckets)[homeOf(hash)], 0, place})
}

// Bound expects a search of paged rows for a bound, as in Seek. It keeps the bytes until Fetch.
func (l *Lookahead) Bound(r *Rows, bound []byte) { l.place(r.large, bound, 0) }

func (l *Lookahead) place(p *paged, order []byte, at ref) {
	l.places = append(l.places, placeHint{rows: p, id: p.root})
	l.places[len(l.places)-1].probe.aim(order, at)
}

// Range expects a read of a span of paged rows.
func (l *Lookahead) Range(r *Rows, s Span) {
	if s.Len() > 0 {
		leaf, i := r.large.leafAt(s.From)
		prefetch(page.Addr(unsafe.Pointer(leaf)))
		prefetch(page.Addr(unsafe.Pointer(&leaf.entry[i])))
		prefetch(page.Addr(unsafe.Pointer(&leaf.entry[min(i+s.Len(), maxEntries)])))
		l.spans = append(l.spans, spanHint{r.large, s, leaf, i})
	}
}

// Fetch loads what is expected, and forgets it. No collection may have changed meanwhile.
func (l *Lookahead) Fetch() {
	for i := range l.names {
		h := &l.names[i]
		if m := h.bucket.match(tagOf(h.hash)); m != 0 {
			h.at = h.bucket.refs[bits.TrailingZeros32(m)]
			prefetchRow(h.rows.arena.locate(h.at))
		}
	}
	for _, h := range l.spans {
		for _, e := range h.leaf.entry[h.i:min(int(h.leaf.n), h.i+h.span.Len())] {
			prefetchRow(h.rows.arena.locate(e.ref()))
		}
	}
	for _, h := range l.names {
		if h.place && h.at != 0 {
			l.place(h.rows, h.rows.order(h.at), h.at)
		} else if h.at != 0 && h.rows.arena.read(h.at)[0]&1 != 0 {
			var row Row
			n := decode(h.rows.arena.read(h.at), h.rows.width, &row)
			page.Prefetch(h.rows.arena.locate(h.at)+cacheLine, min(n/cacheLine+1, maxLookaheadLines))
		}
	}
	for depth, deeper := 0, len(l.places) > 0; deeper; depth++ {
		deeper = false
		for i := range l.places {
			deeper = l.places[i].step(depth) || deeper
		}
	}
	l.names, l.places, l.spans = l.names[:0], l.places[:0], l.spans[:0]
}

// step goes down one level, and reports whether more branches lie below.
func (h *placeHint) step(depth int) bool {
	p := h.rows
	level := p.height - depth
	if level <= 0 {
		return false
	}
	b := p.branch(h.id)
	i := p.childFor(b, &h.probe)
	h.id, h.route = b.child[i], h.route|route(i)<<(stepBits*depth)
	if level > 1 {
		if level == 2 && p.count >= coldBranchRows {
			page.Prefetch(p.branches.addr[h.id], branchBytes/cacheLine)
		}
		return true
	}
	page.Prefetch(p.leaves.addr[h.id], leafBytes/cacheLine)
	if p.guesses == nil {
		p.guesses = new(guesses)
	}
	p.guesses.note(&h.probe, h.route)
	return false
}

func prefetch(a page.Addr) { page.Prefetch(a, 1) }

// prefetchRow takes the next line too if a row of a usual length would reach it.
func prefetchRow(a page.Addr) { page.Prefetch(a, 1+int(a%cacheLine)/(cacheLine/2)) }
