package ordered

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/laurel/laurel/internal/page"
)

// A changer is an image's file. While each page is written, a row gets a new key.
type changer struct {
	bytes.Buffer
	change func()
	peak   int64
}

func (w *changer) Write(p []byte) (int, error) {
	w.change()
	w.peak = max(w.peak, page.InUse())
	return w.Buffer.Write(p)
}

func TestDrainKeepsFewPagesTwice(t *testing.T) {
	noLeak(t)
	const rows = 100_000
	rng, c := rand.New(rand.NewPCG(1, 2)), New(Shape{Width: 8})
	defer c.Free()
	set := func(i int) { c.Put(binary.BigEndian.AppendUint64(nil, rng.Uint64()), fmt.Append(nil, "player:", i)) }
	for i := range rows {
		set(i)
	}
	image := func(r *Rows) []byte {
		var b bytes.Buffer
		if err := r.WriteImage(&b); err != nil {
			t.Fatal(err)
		}
		return b.Bytes()
	}
	drain := func() (extra float64) {
		want, before, fork := image(&c.Rows), page.InUse(), c.Fork()
		defer fork.Free()
		w := &changer{change: func() { set(rng.IntN(rows)) }}
		if err := fork.Drain(w); err != nil || !bytes.Equal(w.Bytes(), want) {
			t.Fatalf("the image is not of the rows as they were forked: %v", err)
		}
		return float64(w.peak-before) / float64(c.Bytes())
	}
	// Were every page kept to the end, this would be 0.7.
	if extra := drain(); extra > 0.35 {
		t.Errorf("writing the image took %.2f of the collection's memory", extra)
	}

	older := c.View()
	defer older.Close()
	want := image(&older.Rows)
	if drain(); !bytes.Equal(image(&older.Rows), want) {
		t.Error("an older view lost pages to the fork")
	}
}
