package ordered

// Built nodes have room left, so that the first changes split nothing.
const builtEntries = maxEntries * 9 / 10

// A Builder makes a collection from many rows at once: in O(n) if they come in
// order, and otherwise with one sort. It must be finished.
type Builder struct {
	shape Shape
	rows  *paged // with no tree yet
	refs  []ref
}

// NewBuilder starts a collection.
func NewBuilder(shape Shape) *Builder {
	b := &Builder{shape: shape, rows: newPaged(shape)}
	if !shape.Repeats {
		b.rows.index.addAt(0, indexPageBytes)
	}
	return b
}

// Expect makes room in an empty builder for at least n rows, so that its index need not grow to that.
func (b *Builder) Expect(n int) {
	p := b.rows
	b.refs = make([]ref, 0, n)
	for pages := 1; !p.repeats && pages*maxPageRefs < n; pages *= 2 {
		for id := range pages {
			p.index.addAt(uint32(pages+id), indexPageBytes)
		}
	}
}

// Add adds a row, unless there is one with its name. Then it returns that row's
// key instead, which the caller may overwrite.
func (b *Builder) Add(row Row) (existing Key, found bool) {
	p := b.rows
	hash := p.hash(row.Name)
	if old := new(Row); p.find(hash, row.Name, old) != 0 {
		return old.Key, true
	}
	at, value := p.store(row.Key, row.Name, len(row.Value))
	copy(value, row.Value)
	p.indexAdd(hash, at)
	p.count++
	b.refs = append(b.refs, at)
	return nil, false
}

// Names returns the rows so far, which have no order yet: only to Get, or for a Lookahead's Name.
func (b *Builder) Names() *Rows { return &Rows{large: b.rows} }

// Discard frees a builder that will not be finished.
func (b *Builder) Discard() { b.rows.free(func() {}) }

// Finish returns the collection. It calls pace often, so that the caller can let other work run.
func (b *Builder) Finish(pace func()) *Collection {
	c := &Collection{Rows: Rows{shape: b.shape, large: b.finishPaged(pace)}}
	c.repack(maxPackedRows)
	return c
}

func (b *Builder) finishPaged(pace func()) *paged {
	p := b.rows
	p.sort(b.refs, pace)
	level := p.buildLevel(0, len(b.refs), func(i int) slot { return slotFor(b.refs[i]) }, pace)
	for len(level) > 1 {
		p.height++
		level = p.buildLevel(p.height, len(level), func(i int) slot { return level[i] }, pace)
	}
	p.root = level[0].child
	return p
}

func (p *paged) buildLevel(level, n int, slotAt func(int) slot, pace func()) []slot {
	nodes := max(1, (n+builtEntries-1)/builtEntries)
	parents := make([]slot, 0, nodes)
	slots := make([]slot, 0, maxEntries)
	for node := range nodes {
		slots = slots[:0]
		for i := n * node / nodes; i < n*(node+1)/nodes; i++ {
			slots = append(slots, slotAt(i))
		}
		parents = p.spread(parents, level, make([]uint32, 0, 1), slots, 1)
		pace()
	}
	return parents
}

// Copy returns a collection of the rows in some spans. It calls pace often.
func (r *Rows) Copy(pace func(), spans ...Span) *Collection {
	b := NewBuilder(r.shape)
	for _, s := range spans {
		for row := range r.Range(s, false) {
			b.Add(row)
			pace()
		}
	}
	return b.Finish(pace)
}
