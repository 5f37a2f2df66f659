package ordered

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/laurel/laurel/internal/page"
)

const (
	minLookaheadRows  = 8 << 10   // collections with fewer stay in the processor's cache
	coldBranchRows    = 256 << 10 // with more, the lowest branches do not stay there either
	maxLookaheadLines = 8         // of a value; the processor sees the pattern in longer ones
)

// A Lookahead brings into the cache what a batch of operations is about to read.
// One operation waits for memory several times in a row. Here each step is taken
// for the whole batch before the next, so the waits overlap. It changes no row,
// and a wrong guess costs only time.
type Lookahead struct {
	names []nameHint
	walks []walk
	rows  []rowHint
}

type nameHint struct {
	in     *paged
	hash   uint64
	bucket *bucket
	at     ref
	place  bool
}

type rowHint struct {
	in *paged
	at ref
}

// A walk goes down a tree: to a span if it has one, or else to its probe.
type walk struct {
	in    *paged
	level int
	id    uint32
	route route
	span  Span
	rank  int // of the span's start, under the node that the walk has reached
	probe probe
	ties  bool
}

// Cold reports whether the rows are so many that looking ahead pays.
func (r *Rows) Cold() bool { return r.large != nil && r.large.count >= minLookaheadRows }

// Name expects a lookup in paged rows and, with place, a search for that row's rank.
func (l *Lookahead) Name(r *Rows, name []byte, place bool) {
	if !r.large.repeats {
		l.names = append(l.names, nameHint{in: r.large, hash: r.large.hash(name), place: place})
	}
}

// Bound expects a search of a Collection's paged rows for a bound, as in Seek. It keeps the bytes until Fetch.
func (l *Lookahead) Bound(r *Rows, bound []byte) { l.walk(r.large).probe.aim(bound, 0) }

// Order is Bound for all of a row's key and name. It also expects the rows that the search cannot tell from that without a look.
func (l *Lookahead) Order(r *Rows, order []byte) {
	w := l.walk(r.large)
	w.probe.aim(order, 0)
	w.ties = true
}

// Range expects a read of a span of paged rows.
func (l *Lookahead) Range(r *Rows, s Span) {
	if s.To = min(s.To, s.From+fewRows); s.Len() > 0 {
		w := l.walk(r.large)
		w.span, w.rank = s, s.From
	}
}

// move expects a row to be moved, which changes its slots in the index and the tree.
func (l *Lookahead) move(p *paged, at ref) {
	if !p.repeats {
		hash := p.hashAt(at)
		prefetch(p.index.addr[p.pageOf(hash)] + page.Addr(homeOf(hash)*cacheLine))
	}
	l.walk(p).probe.aim(p.order(at), at)
}

func (l *Lookahead) walk(p *paged) *walk {
	l.walks = append(l.walks, walk{in: p, level: p.height, id: p.root})
	return &l.walks[len(l.walks)-1]
}

// Fetch loads what is expected, and forgets it. No collection may have changed meanwhile.
// Its loops are short on purpose: the processor overlaps only the loads that it can see at once.
func (l *Lookahead) Fetch() {
	l.fetchNames()
	for done := 0; done < len(l.walks); {
		walks := l.walks[done:]
		done = len(l.walks)
		descendAll(walks)
		for i := range walks {
			if w := &walks[i]; w.span.Len() > 0 {
				l.readLeaf(w)
			} else if w.ties {
				l.readTies(w)
			}
		}
	}
	for _, h := range l.rows {
		prefetchRow(h.in.arena.locate(h.at))
	}
	l.names, l.walks, l.rows = l.names[:0], l.walks[:0], l.rows[:0]
}

func (l *Lookahead) fetchNames() {
	for i := range l.names {
		h := &l.names[i]
		h.bucket = &indexPageAt(h.in.index.addr[h.in.pageOf(h.hash)])[homeOf(h.hash)]
		prefetch(page.Addr(unsafe.Pointer(h.bucket)))
	}
	for i := range l.names {
		h := &l.names[i]
		if m := h.bucket.match(tagOf(h.hash)); m != 0 {
			h.at = h.bucket.refs[bits.TrailingZeros32(m)]
		}
	}
	for i := range l.names {
		if h := &l.names[i]; h.at != 0 {
			prefetchRow(h.in.arena.locate(h.at))
		}
	}
	for i := range l.names {
		switch h := &l.names[i]; {
		case h.at == 0:
		case h.place:
			l.walk(h.in).probe.aim(h.in.order(h.at), h.at)
		case h.in.width == 0: // rows that have no key have a value
			n := decode(h.in.arena.read(h.at), 0, new(Row))
			page.Prefetch(h.in.arena.locate(h.at)+cacheLine, min(n/cacheLine+1, maxLookaheadLines))
		}
	}
}

func descendAll(walks []walk) {
	for deeper := true; deeper; {
		deeper = false
		for i := range walks {
			if w := &walks[i]; w.level > 0 {
				w.step()
				deeper = deeper || w.level > 0
			}
		}
		for i := range walks {
			if w := &walks[i]; w.level == 1 && w.in.count >= coldBranchRows {
				from := 0
				if w.span.Len() > 0 {
					from = leafBytes // a rank needs the counts and not the entries
				}
				page.Prefetch(w.in.branches.addr[w.id]+page.Addr(from), (int(unsafe.Offsetof(branch{}.neck))+cacheLine-1-from)/cacheLine)
			}
		}
	}
	for i := range walks {
		if w := &walks[i]; w.span.Len() > 0 {
			leaf := w.in.leaves.addr[w.id]
			prefetch(leaf)
			page.Prefetch(leaf+page.Addr(unsafe.Offsetof(node{}.entry))+page.Addr(w.rank*8), 2)
		} else {
			page.Prefetch(w.in.leaves.addr[w.id], leafBytes/cacheLine)
		}
	}
}

func (w *walk) step() {
	p := w.in
	b := p.branch(w.id)
	var i int
	if w.span.Len() > 0 {
		i = b.childAt(w.rank)
		w.rank -= int(b.before[i])
	} else {
		i = p.childFor(b, &w.probe)
		if w.route |= route(i) << (stepBits * (p.height - w.level)); w.level == 1 {
			p.guess(&w.probe, w.route)
		}
	}
	w.id = b.child[i]
	w.level--
}

// readLeaf expects the rows of a walk's span, and starts another walk if they go on in the next leaf.
func (l *Lookahead) readLeaf(w *walk) {
	leaf := w.in.leaf(w.id)
	entries := leaf.entry[w.rank:min(int(leaf.n), w.rank+w.span.Len())]
	for _, e := range entries {
		l.rows = append(l.rows, rowHint{w.in, e.ref()})
	}
	l.Range(&Rows{large: w.in}, Span{w.span.From + len(entries), w.span.To})
}

func (l *Lookahead) readTies(w *walk) {
	leaf := w.in.leaf(w.id)
	if w.probe.comparePrefix(leaf) != 0 {
		return
	}
	head := w.probe.entryIn(leaf)
	ties := leaf.entry[countBelow(&leaf.entry, head):countBelow(&leaf.entry, head|math.MaxUint32)]
	for i := 0; i < len(ties); i += 1 + len(ties)/fewRows {
		l.rows = append(l.rows, rowHint{w.in, ties[i].ref()})
	}
}

func prefetch(a page.Addr) { page.Prefetch(a, 1) }

// prefetchRow takes the next line too if a row of a usual length would reach it.
func prefetchRow(a page.Addr) { page.Prefetch(a, 1+int(a%cacheLine)/(cacheLine/2)) }
