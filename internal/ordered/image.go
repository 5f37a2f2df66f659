package ordered

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/laurel/laurel/internal/page"
)

// An image is a collection's pages as they lie in memory, so reading it back
// rebuilds nothing, and a mapped file can serve as the pages themselves:
//
//	imageHeader
//	the size of every page, table by table; 0 where a number is not in use
//	zeros, up to a multiple of the cache line
//	the pages, in the same order
//
// The small form has no pages, and follows the header. Numbers are little-endian,
// as in the pages. Whoever stores an image guards it with a checksum.
type imageHeader struct {
	Seed, Count, Live, Holes          uint64
	Width, Root, Height, Tail, Packed uint32
	Repeats, Whole                    bool
	_                                 uint16
	Pages                             [4]uint32
}

func (h *imageHeader) sizesLen() int {
	const sizeBytes = 4
	n := 0
	for _, pages := range h.Pages {
		n += int(pages)
	}
	if n == 0 {
		return 0
	}
	end := (binary.Size(h) + n*sizeBytes + cacheLine - 1) &^ (cacheLine - 1)
	return (end - binary.Size(h)) / sizeBytes
}

// WriteImage writes the rows for ReadImage, a page at a time.
func (r *Rows) WriteImage(w io.Writer) error { return r.writeImage(w, func(int, int) {}) }

// Drain is WriteImage for a Fork that has no views, and afterwards will only be freed. It
// lets go of pages as it writes them, so that those which change meanwhile need not be kept twice.
func (c *Collection) Drain(w io.Writer) error {
	if c.large != nil {
		if base, ok := c.large.arena.views.base.(*View); ok { // and not a file
			return c.writeImage(w, base.claim.pass)
		}
	}
	return c.WriteImage(w)
}

// writeImage tells passed how many of a table's pages it has done with.
func (r *Rows) writeImage(w io.Writer, passed func(kind, pages int)) error {
	h := imageHeader{Width: uint32(r.shape.Width), Packed: uint32(len(r.small)), Repeats: r.shape.Repeats, Whole: r.shape.Whole}
	var tables []*table
	if p := r.large; p != nil {
		h.Seed, h.Count, h.Root, h.Height = p.seed, uint64(p.count), p.root, uint32(p.height)
		h.Live, h.Holes, h.Tail = uint64(p.arena.live), uint64(p.arena.holes), uint32(p.arena.tail)
		for kind, t := range p.tables() {
			tables, h.Pages[kind] = append(tables, t), uint32(len(t.addr))
		}
	}
	if err := binary.Write(w, binary.LittleEndian, &h); err != nil {
		return err
	} else if r.large == nil {
		_, err := w.Write(r.small)
		return err
	} else if err := writeSizes(w, tables, h.sizesLen()); err != nil {
		return err
	}
	for kind, t := range tables {
		for id, a := range t.addr {
			if id%wordPages == 0 {
				passed(kind, id)
			}
			if a == 0 {
				continue
			}
			if _, err := w.Write(a.Bytes(t.size(a))); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeSizes pads them to n. It writes a few at a time, as each may be a wait for memory, and w may want to rest.
func writeSizes(w io.Writer, tables []*table, n int) error {
	var b []byte
	for _, t := range tables {
		for pages := range slices.Chunk(t.addr, wordPages) {
			b, n = b[:0], n-len(pages)
			for _, a := range pages {
				size := 0
				if a != 0 {
					size = t.size(a)
				}
				b = binary.LittleEndian.AppendUint32(b, uint32(size))
			}
			if _, err := w.Write(b); err != nil {
				return err
			}
		}
	}
	return binary.Write(w, binary.LittleEndian, make([]uint32, n))
}

func readImageHead(r io.Reader) (h imageHeader, sizes []uint32, err error) {
	if err = binary.Read(r, binary.LittleEndian, &h); err == nil && h.sizesLen() > 0 {
		sizes = make([]uint32, h.sizesLen())
		err = binary.Read(r, binary.LittleEndian, sizes)
	}
	return h, sizes, err
}

func (h *imageHeader) shape() Shape { return Shape{int(h.Width), h.Repeats, h.Whole} }

// paged returns all but the pages.
func (h *imageHeader) paged() *paged {
	p := newPaged(h.shape())
	p.seed, p.count, p.root, p.height = h.Seed, int(h.Count), h.Root, int(h.Height)
	p.arena.live, p.arena.holes, p.arena.tail = int(h.Live), int(h.Holes), ref(h.Tail)
	return p
}

// ReadImage reads one image, and no byte more. It trusts what it reads.
func ReadImage(r io.Reader) (*Collection, error) {
	h, sizes, err := readImageHead(r)
	if err != nil {
		return nil, err
	}
	c := New(h.shape())
	if len(sizes) == 0 {
		c.small = make(packed, h.Packed)
		_, err := io.ReadFull(r, c.small)
		return c, err
	}
	c.large = h.paged()
	for kind, t := range c.large.tables() {
		t.addr = make([]page.Addr, 0, h.Pages[kind])
		for id := range h.Pages[kind] {
			size := int(sizes[0])
			if sizes = sizes[1:]; size == 0 {
				t.set(id, 0)
				t.vacant = append(t.vacant, id)
				continue
			}
			t.addAt(id, size)
			if _, err := io.ReadFull(r, t.addr[id].Bytes(size)); err != nil {
				c.Free()
				return nil, err
			}
		}
	}
	return c, nil
}
