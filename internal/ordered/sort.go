package ordered

import (
	"bytes"
	"cmp"
	"slices"
)

const (
	radixBits    = 11
	minRadixRows = 1 << radixBits // for fewer, comparing is quicker
)

// A sortItem has eight bytes of a row's order, so that sorting seldom reads the row.
type sortItem struct {
	word uint64
	at   ref
}

// sort puts refs in the order of their rows.
func (p *paged) sort(refs []ref, pace func()) {
	items := make([]sortItem, len(refs))
	for i, at := range refs {
		items[i].at = at
	}
	p.sortFrom(0, items, pace)
	for i := range items {
		refs[i] = items[i].at
	}
}

// sortFrom sorts rows whose orders are the same before offset.
func (p *paged) sortFrom(offset int, items []sortItem, pace func()) {
	for i := range items {
		order := p.order(items[i].at)
		items[i].word = Key(order[min(offset, len(order)):]).Word()
		pace()
	}
	if len(items) < minRadixRows || offset >= maxPrefix {
		slices.SortFunc(items, func(x, y sortItem) int {
			if pace(); x.word != y.word {
				return cmp.Compare(x.word, y.word)
			}
			return bytes.Compare(p.order(x.at), p.order(y.at))
		})
		return
	}
	radixSort(items, pace)
	for len(items) > 0 {
		ties := 1
		for ties < len(items) && items[ties].word == items[0].word {
			ties++
		}
		if ties > 1 {
			p.sortFrom(offset+8, items[:ties], pace)
		}
		items = items[ties:]
		pace()
	}
}

// radixSort sorts by word, and passes over the bits in which no two differ.
func radixSort(items []sortItem, pace func()) {
	var differ uint64
	sorted := true
	for i := 1; i < len(items); i++ {
		differ |= items[i].word ^ items[0].word
		sorted = sorted && items[i-1].word <= items[i].word
	}
	if sorted {
		return
	}
	from, to := items, make([]sortItem, len(items))
	for shift := 0; differ>>shift != 0; shift += radixBits {
		for differ>>shift&1 == 0 {
			shift++
		}
		var next [1 << radixBits]int
		each := func(do func(item sortItem, place *int)) {
			for i, item := range from {
				if do(item, &next[item.word>>shift%(1<<radixBits)]); i%16 == 0 {
					pace()
				}
			}
		}
		each(func(_ sortItem, count *int) { *count++ })
		total := 0
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		each(func(item sortItem, place *int) {
			to[*place] = item
			*place++
		})
		from, to = to, from
	}
	copy(items, from)
}
