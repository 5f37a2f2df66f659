package bests

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const (
	rounds        = 10
	stepsPerRound = 9000
	step          = 1e15 // the last round ends at 9e19, beyond any 64-bit integer
)

// A Score is one result of one member.
type Score struct {
	Member string
	Value  float64
	Text   string // Value as Java spells it, such as 4.6E18. This is what the server gets.
}

// Scores returns ten rising scores for each of so many members, whose names are UUIDs.
// They come a round at a time, and are the same on every call.
func Scores(members int) []Score {
	rng := rand.New(rand.NewPCG(1, 1))
	names := make([]string, members)
	for i := range names {
		names[i] = uuid(rng)
	}
	scores := make([]Score, 0, rounds*members)
	for round := range rounds {
		for _, name := range names {
			value := float64(round*stepsPerRound+1+rng.IntN(stepsPerRound)) * step
			scores = append(scores, Score{Member: name, Value: value, Text: asJava(value)})
		}
	}
	return scores
}

func uuid(rng *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x",
		rng.Uint32(), rng.IntN(1<<16), rng.IntN(1<<12), 0x8000|rng.IntN(1<<14), rng.Int64N(1<<48))
}

// asJava spells a value of ten million or more as Double.toString does.
func asJava(value float64) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'E', -1, 64), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + "E" + strings.TrimLeft(exponent, "+0")
}
