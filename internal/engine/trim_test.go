package engine

import "testing"

func TestGarbageIsCollectedOnceInALullAfterMuchHasGone(t *testing.T) {
	const mb = 1 << 20
	var g garbage
	for _, look := range []struct {
		when            string
		allocated, live uint64
		pages           int64
		want            bool
	}{
		{"at the start", 0, 0, 0, false},
		{"during a load", 500 * mb, 200 * mb, 100 * mb, false},
		{"after it", 500 * mb, 200 * mb, 100 * mb, true},
		{"a second later", 500 * mb, 200 * mb, 100 * mb, false},
		{"during a small burst", 520 * mb, 200 * mb, 100 * mb, false},
		{"after that", 520 * mb, 200 * mb, 100 * mb, false},
		{"when most of the data has gone", 520 * mb, 200 * mb, 10 * mb, true},
		{"and then", 520 * mb, 20 * mb, 10 * mb, false},
	} {
		if got := g.due(look.allocated, look.live, look.pages); got != look.want {
			t.Errorf("%s: due is %v", look.when, got)
		}
	}
}
