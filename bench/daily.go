//go:build linux

package main

import (
	"context"
	"math/rand/v2"
	"time"
)

// firstDay is a Thursday. Six days on, the last seven days, the week and the month
// each began on a different day, so no window can pass for another.
var firstDay = time.Date(2027, time.April, 29, 0, 0, 0, 0, time.UTC)

const maxPoints = 100_000 // in one submission to a summing board

func midnight(day int) time.Time { return firstDay.AddDate(0, 0, day) }

func anyPoints(rng *rand.Rand) string { return decimal(float64(1 + rng.IntN(maxPoints))) }

// loadDaily creates a daily board and plays a row on each of its days. Every member
// has a score on the last, which goes on until the clock is set again.
func (s *server) loadDaily(ctx context.Context, definition string, r row) error {
	d := s.data
	for day := range d.days {
		d.day, d.waiting = day, d.rng.Perm(d.size)
		if day < d.days-1 {
			d.waiting = d.waiting[:int(d.turnout*float64(d.size))]
		}
		if !s.isPeer() {
			if err := s.do(ctx, "LB.CLOCK", midnight(day).Add(12*time.Hour).UnixMilli()); err != nil {
				return err
			}
		}
		// Only now, as the clock can go back only while there are no keys.
		if day == 0 {
			if err := s.createBoard(ctx, definition); err != nil {
				return err
			}
		}
		if err := s.load(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
