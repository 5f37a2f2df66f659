package ordered

import "github.com/laurel/laurel/internal/page"

// So few rows are not fetched ahead: they are the top, or a Lookahead has done it.
const fewRows = 10

// A Cursor reads the rows of a span in turn. It is Range for the hottest loops,
// where copying each Row would show.
type Cursor struct {
	Row
	rows    *Rows
	left    Span // not yet in batch
	reverse bool
	byHash  bool // left counts the index's buckets, not ranks

	// Where a leaf's rows lie, or the small form's offsets. Going down from the root for
	// every leaf costs little, and links between leaves would be copied for views.
	batch      [maxPackedRows]page.Addr
	next, stop int
}

// Start aims the cursor at a span, which must exist, to read first to last or in reverse.
func (c *Cursor) Start(r *Rows, s Span, reverse bool) {
	c.rows, c.left, c.reverse, c.byHash, c.next, c.stop = r, s, reverse, false, 0, 0
}

// StartAny aims the cursor at all the rows: in order if they are few, and else in
// that of the index. Rows that are Aligned with these are then searched from
// start to end, and not all over memory.
func (c *Cursor) StartAny(r *Rows) {
	if c.Start(r, Span{0, r.Len()}, false); r.Cold() && !r.large.repeats {
		c.left.To, c.byHash = len(r.large.index.addr)*pageBuckets, true
	}
}

// Aligned reports whether both are paged, and put each name at the same place in their indexes.
func (r *Rows) Aligned(other *Rows) bool {
	return r.large != nil && other.large != nil && r.large.seed == other.large.seed
}

// Next reads the next row, and reports whether there was one.
func (c *Cursor) Next() bool {
	if c.next == c.stop && !c.refill() {
		return false
	}
	at, r := c.batch[uint(c.next)%maxPackedRows], c.rows
	if c.next++; c.reverse {
		c.next -= 2
	}
	if r.large != nil {
		decode(at.Bytes(anyLength), r.shape.Width, &c.Row)
	} else {
		decode(r.small[at:], r.small.width(), &c.Row)
	}
	return true
}

func (c *Cursor) refill() bool {
	if c.left.Len() == 0 {
		return false
	}
	var got Span // of batch
	if p := c.rows.large; c.byHash {
		got = c.readBuckets(p)
	} else if p != nil {
		got = c.readLeaf(p)
	} else {
		small := c.rows.small
		width, offset := small.width(), packedHeader
		for i := range c.left.To {
			c.batch[i] = page.Addr(offset)
			offset = small.skip(offset, width)
		}
		got, c.left = c.left, Span{}
	}
	if c.next, c.stop = got.From, got.To; c.reverse {
		c.next, c.stop = got.To-1, got.From-1
	}
	return got.Len() > 0
}

func (c *Cursor) readLeaf(p *paged) Span {
	var entries []entry
	if c.reverse {
		leaf, i := p.leafAt(c.left.To - 1)
		entries = leaf.entry[max(0, i+1-c.left.Len()) : i+1]
		c.left.To -= len(entries)
	} else {
		leaf, i := p.leafAt(c.left.From)
		entries = leaf.entry[i:min(int(leaf.n), i+c.left.Len())]
		c.left.From += len(entries)
	}
	for i, e := range entries {
		if c.batch[i] = p.arena.locate(e.ref()); len(entries) > fewRows {
			prefetchRow(c.batch[i])
		}
	}
	return Span{0, len(entries)}
}

func (c *Cursor) readBuckets(p *paged) Span {
	n := 0
	for ; c.left.Len() > 0 && n+bucketSlots <= len(c.batch)/2; c.left.From++ {
		if a := p.index.addr[c.left.From/pageBuckets]; a != 0 {
			for _, at := range &indexPageAt(a)[c.left.From%pageBuckets].refs {
				c.batch[n] = page.Addr(at)
				n += below(0, uint32(at))
			}
		}
	}
	for i, at := range c.batch[:n] {
		c.batch[i] = p.arena.locate(ref(at))
		prefetchRow(c.batch[i])
	}
	return Span{0, n}
}
