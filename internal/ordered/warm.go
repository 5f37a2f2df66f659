package ordered

import (
	"github.com/laurel/laurel/internal/pace"
	"github.com/laurel/laurel/internal/page"
)

// Warm copies so many pages in one call, which takes well under a millisecond.
const warmPages = 128

// OpenImage returns the collection in an image, on the file's pages until it is Warm. It takes over a hold of the file, even if it fails.
func OpenImage(f File, at Location) (*Collection, error) {
	c := &Collection{Rows: Rows{small: absent, memo: &memo{Location: at}}, source: source{f, at.Offset}}
	if err := c.Open(); err != nil {
		c.Free()
		return nil, err
	}
	return c, nil
}

// Warm copies a few of a file's pages into memory, where they are quicker, and reports whether it
// had any to copy. With the last it lets go of the file. It changes no row, and keeps the Memo.
func (c *Collection) Warm() bool {
	p := c.large
	if p == nil || p.mapped[0] == 0 {
		return false
	}
	vs := p.arena.views
	file, own := vs.base.(fileHold)
	if !own { // a fork leaves that to its origin
		return false
	}
	end, first := p.warmed+warmPages, 0
	for _, t := range p.tables() {
		for ; p.warmed < min(end, first+len(t.borrowed)); p.warmed++ {
			if id := p.warmed - first; id < len(t.addr) && t.addr[id] != 0 && t.addr[id] == t.borrowed[id] {
				t.unshare(uint32(id))
			}
		}
		first += len(t.borrowed)
	}
	if p.warmed < first {
		return true
	}
	vs.mu.Lock()
	for _, c := range vs.open {
		file.Hold()
		c.file = file.File
	}
	vs.base = nil
	vs.mu.Unlock()
	for _, t := range p.tables() {
		t.borrowed = nil
	}
	memo := p.memo
	p.thaw()
	p.memo, p.mapped, p.origin = memo, [2]page.Addr{}, nil
	pace.Later(func(func()) { file.Release() }) // unmapping a large one takes too long under a lock
	return true
}
