// Package ordered is the one collection: rows in the order of a fixed-width
// key and then a name, found by name in O(1) and by rank in O(log n).
//
// Up to 128 rows are one packed byte string. More are kept in pages outside the
// Go heap: an arena of rows, a hash index over their names, and a counted
// B+tree over their order. So a Collection must be freed and a View closed.
//
// The package does no I/O of its own and reads no clock. Callers do the
// locking, except that a View may be read and closed while its collection changes.
package ordered

import "iter"

// A Shape is what kind of rows a collection has.
type Shape struct {
	Width int // the bytes in a key

	// Repeats makes a list: names may repeat, so keys must not, and rows are found only by rank.
	Repeats bool

	// Whole keys are always read back at their full width.
	Whole bool
}

// stored returns what the small form must keep of a key.
func (s Shape) stored(key Key) Key {
	if s.Whole {
		return key
	}
	return key.trimmed()
}

// Rows is the reading half of a Collection or a View. Bytes that it returns
// are the collection's own: they last until it changes, or the view closes.
type Rows struct {
	shape Shape
	small packed
	large *paged // nil while the rows are small
	memo  *memo  // of the small form; nil since a change
}

// Len returns the number of rows.
func (r *Rows) Len() int {
	if r.large != nil {
		return r.large.count
	} else if r.Shelved() {
		return r.memo.count
	}
	return r.small.count()
}

// Bytes returns about how much memory the rows take.
func (r *Rows) Bytes() int {
	if r.large == nil {
		return len(r.small)
	}
	total := 0
	for _, t := range r.large.tables() {
		total += t.bytes
	}
	return total
}

// Get reads the row with that name, and reports whether there is one.
func (r *Rows) Get(name []byte, row *Row) bool { return r.Find(name, row) != 0 }

// A Place is where a row lies, until the collection changes. Zero is nowhere.
type Place uint32

// Find is Get for a caller that may go on to Rekey the row.
func (r *Rows) Find(name []byte, row *Row) Place {
	if r.large == nil {
		_, offset := r.small.find(name, row)
		return Place(offset)
	}
	return Place(r.large.find(r.large.hash(name), name, row))
}

// Rank returns how many rows come before the named one, and its key.
func (r *Rows) Rank(name []byte) (rank int, key Key, ok bool) {
	var row Row
	if r.large == nil {
		rank, offset := r.small.find(name, &row)
		return rank, row.Key, offset != 0
	}
	at := r.large.find(r.large.hash(name), name, &row)
	if at == 0 {
		return 0, nil, false
	}
	return r.large.rankOf(at), row.Key, true
}

func (p *paged) rankOf(at ref) int {
	var to probe
	to.aim(p.order(at), at)
	return p.seek(&to) - 1
}

// RankAt is Rank for a row that Find has just found.
func (r *Rows) RankAt(at Place) (rank int) {
	if r.large != nil {
		return r.large.rankOf(ref(at))
	}
	for width, offset := r.small.width(), packedHeader; offset < int(at); offset = r.small.skip(offset, width) {
		rank++
	}
	return rank
}

// Seek returns how many rows come before bound, which is a whole key followed
// by any part of a name.
func (r *Rows) Seek(bound []byte) int {
	if r.large == nil {
		width := min(r.shape.Width, len(bound))
		rank, _ := r.small.seek(bound[:width], bound[width:])
		return rank
	}
	p := probe{order: bound} // not by aim, which would move the caller's bytes to the heap
	copy(p.start[:], bound)
	return r.large.seek(&p)
}

// Prefixed returns the span of the rows whose key and name, together, start with prefix.
func (r *Rows) Prefixed(prefix []byte) Span { return Span{r.Seek(prefix), r.SeekPast(prefix)} }

// A key and a name seldom have more, so a copy of them can lie on the stack.
const usualOrderBytes = 96

// SeekPast is Seek that also counts the rows that start with prefix.
func (r *Rows) SeekPast(prefix []byte) int {
	past := append(make([]byte, 0, usualOrderBytes), prefix...)
	for len(past) > 0 && past[len(past)-1] == 0xff {
		past = past[:len(past)-1]
	}
	if len(past) == 0 {
		return r.Len()
	}
	past[len(past)-1]++
	return r.Seek(past)
}

// At returns the row with that rank, which must exist.
func (r *Rows) At(rank int) (row Row) {
	if r.large == nil {
		decode(r.small[r.small.offsetOf(rank):], r.small.width(), &row)
	} else {
		leaf, i := r.large.leafAt(rank)
		decode(r.large.arena.read(leaf.entry[i].ref()), r.shape.Width, &row)
	}
	return row
}

// A Span is the ranks from From up to, but without, To.
type Span struct{ From, To int }

// Len returns the number of ranks in the span.
func (s Span) Len() int { return max(0, s.To-s.From) }

// Range yields the rows of a span, which must exist, first to last or in reverse.
func (r *Rows) Range(s Span, reverse bool) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var c Cursor
		for c.Start(r, s, reverse); c.Next(); {
			if !yield(c.Row) {
				return
			}
		}
	}
}

// All yields every row in order.
func (r *Rows) All() iter.Seq[Row] { return r.Range(Span{0, r.Len()}, false) }

// Scan visits about count rows, and returns the cursor to go on from, or 0 at
// the end. A scan from 0 to 0 visits every row that was there throughout,
// whatever changed meanwhile. Cursors are below 2^MarkBits.
func (r *Rows) Scan(cursor uint64, count int, visit func(Row)) uint64 {
	if r.large != nil {
		// A cursor is a place among hashes. Under another seed that means nothing, so the scan starts over.
		stamp := r.large.hash(nil) % (1 << (MarkBits - placeBits)) << placeBits
		if cursor ^= stamp; cursor >= 1<<placeBits {
			cursor = 0
		}
		if cursor = r.large.scan(cursor, count, visit); cursor != 0 {
			cursor |= stamp
		}
		return cursor
	}
	for row := range r.All() {
		visit(row)
	}
	return 0
}

// Mark returns a number below 2^MarkBits by which Resume finds a name again, in paged rows.
func (r *Rows) Mark(name []byte) uint64 { return markOf(r.large.hash(name)) }

// Resume returns the rank of a marked row, if it is still there.
func (r *Rows) Resume(mark uint64) (rank int, ok bool) {
	if r.large == nil {
		return 0, false
	}
	rank = r.Len()
	r.large.scan(markCursor(mark), 0, func(row Row) {
		if r.Mark(row.Name) == mark {
			found, _, _ := r.Rank(row.Name)
			rank = min(rank, found)
		}
	})
	return rank, rank < r.Len()
}

// Packed returns the small form, if the rows have it. Collection.Load reads it.
func (r *Rows) Packed() ([]byte, bool) { return r.small, r.large == nil }
