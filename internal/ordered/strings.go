package ordered

import "bytes"

// Strings is the shape of a sorted set of byte strings: each is the name of a
// row with no key. There is no index, which spares its memory and its upkeep.
var Strings = Shape{Repeats: true}

// Insert adds a string, which must be new.
func (c *Collection) Insert(s []byte) { c.Put(nil, s) }

// Remove takes out a string, which must be there.
func (c *Collection) Remove(s []byte) {
	rank := c.Seek(s)
	c.DeleteRange(Span{rank, rank + 1}, func() {})
}

// Replace is Remove and Insert. A string that keeps its length stays where it lies.
func (c *Collection) Replace(old, s []byte) {
	p := c.large
	if p == nil || len(old) != len(s) {
		c.Remove(old)
		c.Insert(s)
		return
	}
	var way path
	past := probe{order: append(append(make([]byte, 0, usualOrderBytes), old...), 0)}
	copy(past.start[:], old)
	p.thaw()
	p.descend(&past, &way)
	at := p.liftAt(&way)
	p.arena.write(at)
	if !bytes.Equal(p.order(at), old) {
		panic("ordered: the string to replace is not there")
	}
	copy(p.order(at), s)
	p.land(at, &way)
}
