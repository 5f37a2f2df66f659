package migrate

import (
	"cmp"
	"strconv"
)

// Nothing is known of the size of a value's rows until some have been read.
const firstPieceItems = 4

// pieces visits a value a piece at a time, and has the next one on its way meanwhile.
// Named rows are scanned: one that is there throughout is seen, perhaps twice. Others are read by position.
func (c *conn) pieces(v *value, visit func(items [][]byte) error) error {
	count, offset, cursor := firstPieceItems, 0, "0"
	if v.kind == stringType {
		count = pieceBytes
	}
	ask := func() *batch {
		if v.named() {
			c.add(v.scan, v.key, cursor, "COUNT", strconv.Itoa(count))
		} else {
			c.addRange(v, offset, count)
		}
		return c.send()
	}
	for next := ask(); next != nil; {
		replies, err := next.waitUnchanged()
		if err != nil {
			return err
		}
		items := itemsOf(replies[0])
		rows := v.positions(items)
		more := rows == count
		if offset += rows; v.named() {
			cursor, items = string(items[0]), items[1:]
			more = cursor != "0"
		}
		if v.kind != stringType {
			count = nextCount(count, items)
		}
		if next = nil; more {
			next = ask()
		}
		if len(items) > 0 {
			if err := visit(items); err != nil {
				return err
			}
		}
	}
	return nil
}

// addRange queues a read of a list's elements, or a string's bytes.
func (c *conn) addRange(v *value, offset, count int) {
	c.add(v.read, v.key, strconv.Itoa(offset), strconv.Itoa(offset+count-1))
}

// itemsOf returns an array's items, or a string as the only one.
func itemsOf(r reply) [][]byte {
	if r.text != nil {
		return [][]byte{r.text}
	}
	return r.items
}

// nextCount aims at pieceBytes, given what the last count brought.
func nextCount(count int, items [][]byte) int {
	bytes := 0
	for _, item := range items {
		bytes += len(item)
	}
	return max(1, min(count*pieceBytes/cmp.Or(bytes, 1), 8*count, pieceItems))
}

// waitUnchanged is wait, for commands on one key whose type must be as it was.
func (b *batch) waitUnchanged() ([]reply, error) {
	replies, err := b.wait()
	for _, r := range replies {
		if err == nil && r.retyped {
			err = errChanged
		}
	}
	return replies, err
}

// namesOf returns the names among items.
func (f *form) namesOf(items [][]byte) [][]byte {
	names := make([][]byte, len(items)/f.width)
	for i := range names {
		names[i] = items[i*f.width]
	}
	return names
}

// lookUp returns the value or score of each name, or nil where there is none. A set's member is its own value.
func (c *conn) lookUp(v *value, names [][]byte) ([][]byte, error) {
	for i := range names {
		c.addWith(names[i:i+1], v.lookup, v.key) // ZMSCORE and SMISMEMBER would need Redis 6.2
	}
	replies, err := c.send().waitUnchanged()
	found := make([][]byte, len(names))
	for i, r := range replies {
		if v.kind != setType {
			found[i] = r.text
		} else if r.int() == 1 {
			found[i] = names[i]
		}
	}
	return found, err
}

// lengths returns how many rows a value has on each side.
func (w *worker) lengths(v *value) (source, laurel int64, err error) {
	var lengths [2]int64
	for i, c := range []*conn{w.source, w.laurel} {
		c.add(v.length, v.key)
		replies, err := c.send().waitUnchanged()
		if err != nil {
			return 0, 0, err
		}
		lengths[i] = replies[0].int()
	}
	return lengths[0], lengths[1], nil
}

// strayRows visits the names that only Laurel has. It must have been given all of the source's, so that equal lengths mean there are none.
func (w *worker) strayRows(v *value, visit func(names [][]byte) error) error {
	if source, laurel, err := w.lengths(v); err != nil || source == laurel {
		return err
	}
	return w.laurel.pieces(v, func(items [][]byte) error {
		w.count(v, items)
		names := v.namesOf(items)
		found, err := w.source.lookUp(v, names)
		if err != nil {
			return err
		}
		var strays [][]byte
		for i, name := range names {
			if found[i] == nil {
				strays = append(strays, name)
			}
		}
		if strays == nil {
			return nil
		}
		return visit(strays)
	})
}

func (w *worker) count(v *value, items [][]byte) { w.progress.Items.Add(int64(len(items) / v.width)) }
