package ordered

import "github.com/laurel/laurel/internal/pace"

// Pages are given up below this many rows. The gap to maxPackedRows keeps a
// collection that hovers there from changing form with every write.
const repackRows = maxPackedRows / 4

// A Collection is rows that can change. Keys and names given to it must not be
// bytes that it returned, except to Delete.
type Collection struct {
	Rows
	buffer    packed // the small form once it has changed; Load only borrows
	keepPaged bool
	source
}

// New returns an empty collection.
func New(shape Shape) *Collection { return &Collection{Rows: Rows{shape: shape}} }

// KeepPaged gives up the small form for good. It is for rows that are looked up
// so often that its search would cost more than its memory saves.
func (c *Collection) KeepPaged() {
	if c.keepPaged = true; c.large == nil {
		c.unpack()
	}
}

// Load makes c the rows that Packed returned, without copying them until they
// change. Pages that c had must have been freed or moved.
func (c *Collection) Load(shape Shape, small []byte) {
	c.shape, c.small, c.large, c.memo = shape, small, nil, nil
}

// Move returns a collection that has taken over c's rows, and leaves c empty.
func (c *Collection) Move() *Collection {
	moved := &Collection{Rows: c.Rows, source: c.source}
	if !c.Shelved() {
		moved.own()
	}
	moved.memo = c.memo
	c.small, c.large, c.memo, c.source = nil, nil, nil, source{}
	return moved
}

// Free empties the collection. Pages that views need stay until those close.
func (c *Collection) Free() { c.free(func() {}) }

func (c *Collection) free(step func()) {
	if c.large != nil {
		c.large.free(step)
	}
	if c.file != nil {
		c.file.Release()
	}
	c.small, c.large, c.memo, c.source = nil, nil, nil, source{}
}

// More take too long to free under a lock.
const (
	maxFreedBytes = 256 << 10
	maxFreedPages = maxFreedBytes / leafBytes
)

// Discard is Free for a collection that will not be used again. A large one is freed in the background.
func (c *Collection) Discard() { DiscardAll(c) }

// DiscardAll is Discard for collections that may be large only together.
func DiscardAll(all ...*Collection) {
	bytes := 0
	for _, c := range all {
		bytes += c.Bytes()
	}
	free := func(step func()) {
		for _, c := range all {
			c.free(step)
			step()
		}
	}
	if bytes > maxFreedBytes {
		pace.Later(free)
	} else {
		free(func() {})
	}
}

// RowOverhead is the most that storing a row adds to its key, name and value.
const RowOverhead = 12

// Room returns how much of a collection's capacity the rows use. That is 8 GiB
// of pages, where a row of over 1 KiB counts as a page, so as little as 2 GiB of rows.
func (r *Rows) Room() int {
	if r.Shelved() {
		return r.memo.room
	} else if r.large == nil {
		return len(r.small) + r.Len()*r.shape.Width
	}
	return (len(r.large.arena.addr) - len(r.large.arena.vacant)) * maxSharedRow
}

// HasRoom reports whether rows of that many bytes, or that much Room, are sure to fit.
func (c *Collection) HasRoom(bytes int) bool {
	return (c.Room()+bytes)/maxSharedRow+arenaSlack < maxArenaPages
}

// Put adds a row with no value, or gives the row of that name a new key.
func (c *Collection) Put(key Key, name []byte) { c.PutValue(key, name, 0) }

// PutValue is Put for a row with a value, which the caller copies into the
// bytes returned before it uses the collection again.
func (c *Collection) PutValue(key Key, name []byte, valueLen int) []byte {
	if c.large == nil {
		c.own()
		if old := new(Row); !c.shape.Repeats {
			if _, offset := c.small.find(name, old); offset != 0 {
				if len(old.Value) == valueLen && old.Key.compare(key) == 0 {
					return old.Value
				}
				c.small.remove(offset, 1)
			}
		}
		if c.small.hasRoom(c.shape.stored(key), len(name), valueLen) {
			return c.insertSmall(key, name, valueLen, false)
		}
		c.unpack()
	}
	return c.large.put(key, name, valueLen)
}

// Rekey is Put with a new key, for a row with no value that Find has just looked for. It spares a second search.
func (c *Collection) Rekey(at Place, key Key, name []byte) {
	switch {
	case at != 0 && c.large != nil:
		c.large.rekey(ref(at), key)
	case c.large != nil || !c.small.hasRoom(c.shape.stored(key), len(name), 0):
		c.Put(key, name)
	default:
		if c.own(); at != 0 {
			c.small.remove(int(at), 1)
		}
		c.insertSmall(key, name, 0, false)
	}
}

// Update is PutValue for a value that is ready. Given the Place where Find has just seen the row, it need not search again.
func (c *Collection) Update(at Place, key Key, name, value []byte) {
	var row Row
	if p := c.large; at != 0 && p != nil {
		p.thaw()
		if decode(p.arena.write(ref(at)), p.width, &row); len(row.Value) == len(value) {
			if copy(row.Value, value); string(row.Key) != string(key) {
				p.rekey(ref(at), key)
			}
			return
		}
	}
	copy(c.PutValue(key, name, len(value)), value)
}

// Append is PutValue for a row whose name is new and that sorts last. It spares the small form two searches.
func (c *Collection) Append(key Key, name []byte, valueLen int) []byte {
	if c.large != nil || !c.small.hasRoom(c.shape.stored(key), len(name), valueLen) {
		return c.PutValue(key, name, valueLen)
	}
	c.own()
	return c.insertSmall(key, name, valueLen, true)
}

func (c *Collection) insertSmall(key Key, name []byte, valueLen int, last bool) []byte {
	value := c.small.insert(c.shape.stored(key), name, valueLen, last)
	c.buffer = c.small
	return value
}

// Grow lengthens the value of a row in paged rows, and returns it to be changed. The new bytes are zero.
func (c *Collection) Grow(name []byte, valueLen int) []byte { return c.large.resize(name, valueLen) }

// Delete removes the row with that name, and reports whether there was one.
func (c *Collection) Delete(name []byte) bool {
	if c.large == nil {
		_, offset := c.small.find(name, new(Row))
		if offset != 0 {
			c.own()
			c.small.remove(offset, 1)
		}
		return offset != 0
	}
	hash := c.large.hash(name)
	at := c.large.find(hash, name, new(Row))
	if at != 0 {
		c.large.remove(hash, at)
		c.repack(repackRows)
	}
	return at != 0
}

// DeleteRange removes the rows of a span, which must exist. It calls pace often.
func (c *Collection) DeleteRange(s Span, pace func()) {
	switch {
	case s.Len() == 0:
	case c.large == nil:
		c.own()
		c.small.remove(c.small.offsetOf(s.From), s.Len())
	case s.Len() > c.Len()/2 && !c.keepPaged:
		// Copying the few that stay is quicker than removing the many.
		kept := c.Copy(pace, Span{0, s.From}, Span{s.To, c.Len()})
		c.free(pace)
		c.Rows = kept.Rows
	default:
		c.large.removeRange(s, pace)
		c.repack(repackRows)
	}
}

// own copies a borrowed small form, so that it can change.
func (c *Collection) own() {
	if c.memo = nil; len(c.small) == 0 || len(c.buffer) == 0 || &c.small[0] != &c.buffer[0] {
		c.buffer = append(c.buffer[:0], c.small...)
		c.small = c.buffer
	}
}

func (c *Collection) unpack() {
	b := NewBuilder(c.shape)
	for row := range c.All() {
		b.Add(row)
	}
	c.small, c.large = nil, b.finishPaged(func() {})
}

// repack changes to the small form if there are at most that many rows, and they fit.
func (c *Collection) repack(rows int) {
	if c.keepPaged || c.large.count > rows || c.large.arena.live > maxPackedBytes-packedHeader {
		return
	}
	small := c.buffer[:0]
	for row := range c.All() {
		copy(small.insert(c.shape.stored(row.Key), row.Name, len(row.Value), true), row.Value)
	}
	c.Free()
	c.small, c.buffer = small, small
}
