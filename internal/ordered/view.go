package ordered

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/page"
)

// A View is a collection as it stood at one moment. It needs no lock, and must be closed.
type View struct {
	Rows
	retired []retired // pages that the collection has let go, and no later view has
}

// retired is a page that only views can still reach.
type retired struct {
	kind int
	id   uint32
	addr page.Addr
}

// views are a collection's open views, oldest first.
type views struct {
	mu   sync.Mutex
	open []*View
	any  atomic.Bool

	base  interface{ Close() } // the view or the file that pages are borrowed from
	ended bool
}

// View takes a picture in O(1). While it is open, the first change to a page copies the page.
func (c *Collection) View() *View {
	v := &View{Rows: Rows{shape: c.shape, small: slices.Clone(c.small)}}
	if c.large == nil {
		return v
	}
	vs := c.large.arena.views
	if vs == nil {
		vs = new(views)
	}
	for _, t := range c.large.tables() {
		t.views, t.frozen = vs, t.addr
	}
	c.Memo()
	picture := *c.large
	v.large, picture.guesses = &picture, nil
	vs.mu.Lock()
	defer vs.mu.Unlock()
	vs.open = append(vs.open, v)
	vs.any.Store(true)
	return v
}

// Close frees the pages that only this view needed. Closing it again does nothing.
func (v *View) Close() {
	if v.large == nil {
		return
	}
	vs := v.large.arena.views
	var unneeded []retired
	vs.mu.Lock()
	i := slices.Index(vs.open, v)
	vs.open = slices.Delete(vs.open, i, i+1)
	vs.any.Store(len(vs.open) > 0)
	if i == 0 {
		unneeded = v.retired
	} else {
		unneeded = slices.DeleteFunc(v.retired, vs.open[i-1].adopt)
	}
	vs.mu.Unlock()
	for _, r := range unneeded {
		page.Free(r.addr)
	}
	*v = View{}
	vs.closeBase()
}

// adopt makes v answer for a page, if v can reach it.
func (v *View) adopt(r retired) bool {
	addr := v.large.tables()[r.kind].addr
	if int(r.id) >= len(addr) || addr[r.id] != r.addr {
		return false
	}
	v.retired = append(v.retired, r)
	return true
}

// retire frees a page as soon as no view can reach it.
func (vs *views) retire(r retired) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if n := len(vs.open); n == 0 || !vs.open[n-1].adopt(r) {
		page.Free(r.addr)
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
