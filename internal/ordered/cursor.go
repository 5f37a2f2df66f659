package ordered

// So few rows are not fetched ahead: they are the top, or a Lookahead has done it.
const fewRows = 10

// A Cursor reads the rows of a span in turn. It is Range for the hottest loops,
// where copying each Row would show.
type Cursor struct {
	Row
	rows    *Rows
	left    Span // not yet in batch
	reverse bool

	// A leaf's refs, or the small form's offsets. Going down from the root for
	// every leaf costs little, and links between leaves would be copied for views.
	batch      [maxPackedRows]uint32
	next, stop int
}

// Start aims the cursor at a span, which must exist, to read first to last or in reverse.
func (c *Cursor) Start(r *Rows, s Span, reverse bool) {
	c.rows, c.left, c.reverse, c.next, c.stop = r, s, reverse, 0, 0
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
		decode(r.large.arena.read(ref(at)), r.shape.Width, &c.Row)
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
	if p := c.rows.large; p != nil {
		got = c.readLeaf(p)
	} else {
		small := c.rows.small
		width, offset := small.width(), packedHeader
		for i := range c.left.To {
			c.batch[i] = uint32(offset)
			offset = small.skip(offset, width)
		}
		got, c.left = c.left, Span{}
	}
	if c.next, c.stop = got.From, got.To; c.reverse {
		c.next, c.stop = got.To-1, got.From-1
	}
	return true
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
		if c.batch[i] = uint32(e.ref()); len(entries) > fewRows {
			prefetchRow(p.arena.locate(e.ref()))
		}
	}
	return Span{0, len(entries)}
}
