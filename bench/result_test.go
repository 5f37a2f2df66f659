//go:build linux

package main

import (
	"math"
	"testing"
)

func TestRatio(t *testing.T) {
	peers := []rate{{cpu: 200, clock: 50}, {cpu: 150, clock: 100}} // each is the better by one measure
	for _, c := range []struct {
		name    string
		laurel  rate
		fsync   fsyncPolicy
		want    float64
		byClock bool
	}{
		{"CPU counts", rate{cpu: 800, clock: 300}, everysec, 4, false},
		{"level by the clock", rate{cpu: 800, clock: 100}, everysec, 4, false},
		{"slower by the clock", rate{cpu: 800, clock: 75}, everysec, 0.75, true},
		{"waiting for the disk", rate{cpu: 800, clock: 300}, always, 3, true},
	} {
		got, byClock := result{rates: append([]rate{c.laurel}, peers...)}.ratio(c.fsync)
		if got != c.want || byClock != c.byClock {
			t.Errorf("%s: ratio = %v, %v; want %v, %v", c.name, got, byClock, c.want, c.byClock)
		}
	}
}

func TestAverages(t *testing.T) {
	if got := median([]float64{9, 1, 2}); got != 2 {
		t.Errorf("median of three = %v, want 2", got)
	}
	if got := median([]float64{9, 1, 4, 2}); got != 3 {
		t.Errorf("median of four = %v, want 3", got)
	}
	if got := geometricMean([]float64{1, 4, 16}); math.Abs(got-4) > 1e-9 {
		t.Errorf("geometric mean = %v, want 4", got)
	}
}

func TestNearMissReadsAsMiss(t *testing.T) {
	if got := times(2.999) + " " + verdict(2.999, 3); got != "2.99× 3×: **not met**" {
		t.Errorf("got %q", got)
	}
}
