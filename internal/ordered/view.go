package ordered

import (
	"slices"

	"github.com/laurel/laurel/internal/pace"
)

// A View is a collection as it stood at one moment. It needs no lock, and must be closed.
type View struct {
	Rows
	claim *claim // nil if the rows are small
}

// View takes a picture in O(1). While it is open, the first change to a page copies the
// page, and the first change of all copies the table: a two-hundredth of the memory.
func (c *Collection) View() *View {
	v := &View{Rows: Rows{shape: c.shape, small: slices.Clone(c.small)}}
	if c.large == nil {
		return v
	}
	vs := c.large.arena.views
	if vs == nil {
		vs = new(views)
	}
	v.claim = &claim{views: vs}
	for kind, t := range c.large.tables() {
		t.views, t.frozen, v.claim.addr[kind] = vs, t.addr, t.addr
	}
	c.Memo()
	picture := *c.large
	v.large, picture.guesses = &picture, nil
	vs.add(v.claim)
	return v
}

// Close frees the pages that only this view needed: in the background, if they are many. Closing it again does nothing.
func (v *View) Close() {
	c := v.claim
	if c == nil {
		return
	}
	if *v = (View{}); c.kept.Load() > maxFreedPages {
		pace.Later(c.close)
	} else {
		c.close(func() {})
	}
}

// thaw ends the copying once the last view has closed. Every change starts with it.
func (p *paged) thaw() {
	p.memo = nil
	if p.arena.frozen != nil && !p.arena.views.any.Load() {
		for _, t := range p.tables() {
			t.frozen = t.borrowed
		}
	}
}
