package ordered

import "slices"

// Fork returns a second collection with the same rows, in O(1). Either may then
// change, which copies the page. The fork borrows its pages from a view, and
// closes that once it has been freed and its own views have closed.
func (c *Collection) Fork() *Collection {
	if c.file != nil {
		c.file.Hold()
	}
	if c.Shelved() {
		return new(*c)
	}
	c.Memo()
	base := c.View()
	fork := &Collection{Rows: base.Rows, source: c.source}
	if c.large == nil {
		fork.buffer, fork.memo = fork.small, c.memo
		return fork
	}
	p, vs := *base.large, &views{base: base}
	for _, t := range p.tables() {
		t.views, t.borrowed, t.frozen, t.vacant = vs, t.addr, t.addr, slices.Clone(t.vacant)
	}
	fork.large = &p
	return fork
}

// end notes that the views' collection has been freed.
func (vs *views) end() {
	vs.mu.Lock()
	vs.ended = true
	vs.mu.Unlock()
	vs.closeBase()
}

func (vs *views) closeBase() {
	vs.mu.Lock()
	var base interface{ Close() }
	if vs.ended && len(vs.open) == 0 {
		base, vs.base = vs.base, nil
	}
	vs.mu.Unlock()
	if base != nil {
		base.Close()
	}
}
