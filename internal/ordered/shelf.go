package ordered

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/laurel/laurel/internal/page"
)

// A collection that has an image in a file may be shelved. It then keeps only its
// outline: Len, Room, Fork, Move and Free work, and all else needs Open first. Once
// open, it reads the file's pages where they lie, and copies each when it first changes.

// A File holds images, and stays mapped for as long as anything holds it.
type File = interface {
	// Verify returns the file's bytes. The first call reads them all, and calls pace often.
	Verify(pace func()) ([]byte, error)
	Verified() bool // Verify has its answer
	// Recheck is Verify, but reads the bytes again, as they may have rotted since.
	Recheck(pace func()) ([]byte, error)
	Hold()
	Release()
}

// A Location is where an image lies. Zero is nowhere.
type Location struct {
	File         uint64
	Offset, Size int
}

// A memo is shared by the forks of a collection, until they change.
type memo struct {
	Location
	count, room int // of shelved rows
}

// Memo returns room to note where the rows' image lies. Forks share it, and after any change it is zero.
func (r *Rows) Memo() *Location {
	m := r.memoSlot()
	if *m == nil {
		*m = new(memo)
	}
	return &(*m).Location
}

func (r *Rows) memoSlot() **memo {
	if r.large != nil {
		return &r.large.memo
	}
	return &r.memo
}

// A source is the image that a collection is shelved on, or that its small form is borrowed from.
type source struct {
	file   File // held
	offset int
}

// absent is the small form of shelved rows. It is too short to read, so a use without Open panics, and cannot pass for no rows.
var absent = packed{1}

// Shelved reports whether the rows need Open.
func (r *Rows) Shelved() bool { return len(r.small) == len(absent) }

// Shelve trades the rows for their image, which Memo must locate in the file. It returns them, for the caller to free, or nil.
func (c *Collection) Shelve(f File) (old *Collection) {
	m := &memo{*c.Memo(), c.Len(), c.Room()}
	if c.Shelved() && c.source == (source{f, m.Offset}) {
		return nil
	}
	f.Hold()
	old = new(*c)
	*c = Collection{Rows: Rows{shape: c.shape, small: absent, memo: m}, source: source{f, m.Offset}}
	return old
}

// File returns the one that shelved rows are in.
func (c *Collection) File() File { return c.file }

// Origin returns the file that the rows were opened on or are shelved on, however they have changed since. It is nil once they are Warm.
func (c *Collection) Origin() File {
	if c.large != nil && c.large.origin != nil {
		return c.large.origin
	}
	return c.file
}

// Open makes shelved rows usable. Unless their file is Verified, that reads all of it.
func (c *Collection) Open() error {
	if !c.Shelved() {
		return nil
	}
	all, err := c.file.Verify(func() {})
	if err != nil {
		return err
	}
	r := bytes.NewReader(all[c.offset:])
	h, sizes, err := readImageHead(r)
	if err != nil {
		return err
	}
	rest := all[len(all)-r.Len():]
	if c.shape = h.shape(); len(sizes) == 0 {
		c.small = rest[:h.Packed:h.Packed]
		return nil
	}
	p, vs := h.paged(), &views{base: fileHold{c.file}}
	next := page.AddrOf(rest)
	for kind, t := range p.tables() {
		t.addr = make([]page.Addr, h.Pages[kind])
		for id, size := range sizes[:len(t.addr)] {
			if size == 0 {
				t.vacant = append(t.vacant, uint32(id))
			} else {
				t.addr[id], next, t.bytes = next, next+page.Addr(size), t.bytes+int(size)
			}
		}
		t.views, t.borrowed, t.frozen, sizes = vs, t.addr, t.addr, sizes[len(t.addr):]
	}
	p.memo, p.mapped, p.origin = c.memo, [2]page.Addr{page.AddrOf(rest), next}, c.file
	c.small, c.large, c.memo, c.source = nil, p, nil, source{}
	return nil
}

type fileHold struct{ File }

func (h fileHold) Close() { h.Release() }

// Memory is Bytes, less what lies in a file.
func (c *Collection) Memory() (n int) {
	const addrBytes = 8
	p := c.large
	if c.Shelved() || p == nil && c.file != nil && c.buffer == nil {
		return 0
	} else if p == nil || p.mapped[0] == 0 {
		return c.Bytes()
	}
	for _, t := range p.tables() {
		n += addrBytes * len(t.addr)
		for _, a := range t.addr {
			if a != 0 && (a < p.mapped[0] || a >= p.mapped[1]) {
				n += t.size(a)
			}
		}
	}
	return n
}

// AppendOutline appends what shelved rows keep, for ReadOutline.
func (r *Rows) AppendOutline(b []byte) []byte {
	for _, n := range [...]int{r.shape.Width, r.Len(), r.Room(), number(r.shape.Repeats), number(r.shape.Whole)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

// ReadOutline returns a collection that waits for its Memo, and to be shelved.
func ReadOutline(r io.ByteReader) (c *Collection, err error) {
	var n [5]uint64
	for i := 0; i < len(n) && err == nil; i++ {
		n[i], err = binary.ReadUvarint(r)
	}
	shape := Shape{Width: int(n[0]), Repeats: n[3] == 1, Whole: n[4] == 1}
	return &Collection{Rows: Rows{shape: shape, small: absent, memo: &memo{count: int(n[1]), room: int(n[2])}}}, err
}

func number(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
