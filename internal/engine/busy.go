package engine

import (
	"math/rand/v2"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
)

// One turn in so many is timed, at random, as two more looks at the clock in each would show.
const turnsPerSample = 32

var epoch = time.Now()

// sampleTurn returns the time if this turn is to be timed, and else zero.
func sampleTurn() time.Duration {
	if rand.Uint32()%turnsPerSample != 0 {
		return 0
	}
	return time.Since(epoch)
}

func (e *Engine) charge(held keyspace.Stripes, start time.Duration) {
	took := time.Since(epoch) - start
	for i := range held.Each() {
		e.stripes[i].busy.Add(int64(took) * turnsPerSample)
	}
}

// Busy estimates how long commands have held each stripe. One that is always held
// limits its keys to one core, however idle the others are.
func (e *Engine) Busy() []time.Duration {
	busy := make([]time.Duration, len(e.stripes))
	for i := range busy {
		busy[i] = time.Duration(e.stripes[i].busy.Load())
	}
	return busy
}
