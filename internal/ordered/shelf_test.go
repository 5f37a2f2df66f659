package ordered

import (
	"bytes"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel/internal/page"
)

// A pageFile is one page, so noLeak notices if it is held for ever. It is wiped when it is let go.
type pageFile struct {
	t     *testing.T
	bytes []byte
	want  []byte
	holds atomic.Int32
}

func (f *pageFile) Verify(func()) ([]byte, error)  { return f.bytes, nil }
func (f *pageFile) Recheck(func()) ([]byte, error) { return f.bytes, nil }
func (f *pageFile) Verified() bool                 { return true }
func (f *pageFile) Hold()                          { f.holds.Add(1) }

func (f *pageFile) Release() {
	if f.holds.Add(-1) == 0 {
		if !bytes.Equal(f.bytes, f.want) {
			f.t.Error("a file's page was changed in place")
		}
		clear(f.bytes)
		page.Free(page.AddrOf(f.bytes))
	}
}

// throughShelf leaves c open on an image of itself.
func throughShelf(t *testing.T, c *Collection) {
	var image bytes.Buffer
	if err := c.WriteImage(&image); err != nil {
		t.Fatal(err)
	}
	f := &pageFile{t: t, bytes: page.Alloc(image.Len()).Bytes(image.Len()), want: image.Bytes()}
	copy(f.bytes, f.want)
	count, room, at := c.Len(), c.Room(), Location{File: 1, Size: image.Len()}
	*c.Memo() = at
	c.Shelve(f).Free()
	c.Fork().Free()
	if c.Len() != count || c.Room() != room || c.Memory() != 0 {
		t.Fatalf("shelved, %d rows with room %d are %d with %d, in %d bytes", count, room, c.Len(), c.Room(), c.Memory())
	}
	if err := c.Open(); err != nil || *c.Memo() != at || c.Memory() > c.Bytes()/32 {
		t.Fatalf("Open: %v, with the memo %v and %d bytes of its own", err, *c.Memo(), c.Memory())
	}
}
