package page

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestClassesFitAndWasteLittle(t *testing.T) {
	sizes := map[int]int{}
	for size := 1; size <= maxPooled; size++ {
		index, rounded := classOf(size)
		if index >= classCount || rounded < size || rounded%64 != 0 || rounded > max(minBytes, size+size/4) {
			t.Fatalf("size %d: class %d of %d bytes", size, index, rounded)
		}
		if other, ok := sizes[index]; ok && other != rounded {
			t.Fatalf("class %d holds both %d and %d bytes", index, other, rounded)
		}
		sizes[index] = rounded
	}
}

func TestPagesKeepTheirBytesThroughFreesAndTrims(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	type held struct {
		addr Addr
		want []byte
	}
	var pages []held
	drop := func(keep int) {
		rng.Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
		for _, p := range pages[keep:] {
			if !bytes.Equal(p.addr.Bytes(len(p.want)), p.want) {
				t.Fatalf("a page of %d bytes changed", len(p.want))
			}
			Free(p.addr)
		}
		pages = pages[:keep]
		for range restingTrims {
			Trim(func() {})
		}
	}
	for range 3 {
		for i := range 3000 {
			size := []int{512, 4096, 1 + rng.IntN(20_000)}[i%3]
			if i%1000 == 0 {
				size += maxPooled
			}
			p := held{Alloc(size), bytes.Repeat([]byte{byte(i) | 1}, size)}
			if bytes.Count(p.addr.Bytes(size), []byte{0}) != size {
				t.Fatalf("a new page of %d bytes is not zero", size)
			}
			copy(p.addr.Bytes(size), p.want)
			pages = append(pages, p)
		}
		drop(len(pages) / 10)
	}
	drop(0)
	if InUse() != 0 || len(heap.chunks) != 0 {
		t.Fatalf("%d bytes and %d chunks remain", InUse(), len(heap.chunks))
	}
}
