//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A rate is in commands a second.
type rate struct {
	cpu   float64 // a second of the server's CPU time
	clock float64 // a second of real time
}

func (r rate) String() string   { return fmt.Sprintf("%s (%s)", count(r.cpu), count(r.clock)) }
func (r rate) byCPU() float64   { return r.cpu }
func (r rate) byClock() float64 { return r.clock }

func perSecond(n int, d time.Duration) float64 {
	return float64(n) / d.Seconds()
}

// A result has each server's rate on one row.
type result struct {
	row   row
	rates []rate
}

// cells shows each server's rate, or for a slow row the time that a command takes.
func (r result) cells() []string {
	if r.row.slow {
		return each(r.rates, func(r rate) string { return duration(1 / r.clock) })
	}
	return each(r.rates, rate.String)
}

// ratio sets Laurel against the better peer. CPU time counts, because the load
// may not keep a fast server busy. But waiting uses no CPU, so the clock counts
// when writes wait for the disk, for a slow row, and whenever Laurel is slower by it.
func (r result) ratio(fsync fsyncPolicy) (ratio float64, byClock bool) {
	lead := func(measure func(rate) float64) float64 {
		rates := each(r.rates, measure)
		return rates[0] / slices.Max(rates[1:])
	}
	if clock := lead(rate.byClock); fsync == always || r.row.slow || clock < 1 {
		return clock, true
	}
	return lead(rate.byCPU), false
}

// saving sets Laurel against the better peer in something of which less is better.
func saving(costs []float64) float64 {
	return slices.Min(costs[1:]) / costs[0]
}

func medianRate(rates []rate) rate {
	return rate{cpu: median(each(rates, rate.byCPU)), clock: median(each(rates, rate.byClock))}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
