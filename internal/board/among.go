package board

import (
	"math"
	"math/bits"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// MaxAmong is the most members that one read may look up.
const MaxAmong = 100_000

const (
	indexBits  = 17 // enough to number that many, and the one who asks
	amongBatch = 64 // names that are fetched together
)

// Among returns the rows of those members who are in the view, each once, ranked among themselves.
func (v *View) Among(m *Moment, members [][]byte) []Row {
	rows, n := m.rowsFor(2*len(members)), 0
	for batch := range slices.Chunk(members, amongBatch) {
		if named := v.named(); named.Cold() {
			for _, member := range batch {
				m.ahead.Name(named, member, false)
			}
			m.ahead.Fetch()
		}
		for _, member := range batch {
			if v.lookUp(m, member, &rows[n]) != 0 {
				n++
			}
		}
	}
	if n == 0 {
		return nil
	}
	sorted := v.sort(m, rows[:n], rows[n:2*n])
	sorted[0].Rank = 1
	v.number(sorted, 0)
	return sorted
}

// sort puts rows in order in other room, without repeats. It sorts plain numbers, each
// the start of a score and a row's index, and compares rows only where those starts tie.
func (v *View) sort(m *Moment, rows, into []Row) []Row {
	words, low, high := m.words[:0], uint64(math.MaxUint64), uint64(0)
	for i := range rows {
		word := ordered.Key(rows[i].key[:fieldBytes]).Word()
		if v.reversed {
			word = ^word
		}
		words, low, high = append(words, word), min(low, word), max(high, word)
	}
	shift := max(0, bits.Len64(high-low)+indexBits-64)
	for i := range words {
		words[i] = (words[i]-low)>>shift<<indexBits | uint64(i)
	}
	slices.Sort(words)
	if into = into[:0]; len(words) <= maxKeptRows {
		m.words = words
	}
	for len(words) > 0 {
		ties, from := 1, len(into)
		for ties < len(words) && words[ties]>>indexBits == words[0]>>indexBits {
			ties++
		}
		for _, word := range words[:ties] {
			into = append(into, rows[word%(1<<indexBits)])
		}
		if words = words[ties:]; ties > 1 {
			slices.SortFunc(into[from:], func(a, b Row) int { return v.compare(&a, &b) })
			into = into[:from+len(slices.CompactFunc(into[from:], func(a, b Row) bool { return string(a.Member) == string(b.Member) }))]
		}
	}
	return into
}
