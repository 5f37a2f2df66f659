package command

import (
	"encoding/binary"
	"math"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

const (
	scoreBytes = 8
	signBit    = 1 << 63
)

// scoreWord maps a score to a number that sorts as it does. Negating keeps the
// zeros that end a round score, which the small form drops, and makes -0 equal 0.
func scoreWord(score float64) uint64 {
	b := math.Float64bits(score)
	if b&signBit != 0 {
		return -b
	}
	return b | signBit
}

func wordKey(word uint64) (key [scoreBytes]byte) {
	binary.BigEndian.PutUint64(key[:], word)
	return key
}

func scoreKey(score float64) [scoreBytes]byte { return wordKey(scoreWord(score)) }

func put(c *ordered.Collection, score float64, name []byte) {
	key := scoreKey(score)
	c.Put(key[:], name)
}

func scoreOf(key ordered.Key) float64 {
	word := key.Word()
	if word&signBit == 0 {
		return math.Float64frombits(-word)
	}
	return math.Float64frombits(word &^ signBit)
}

func (l *lookahead) score(rows *ordered.Rows, word uint64, name []byte) {
	from := len(l.bounds)
	l.bounds = append(binary.BigEndian.AppendUint64(l.bounds, word), name[:min(len(name), maxAheadName)]...)
	l.Bound(rows, l.bounds[from:])
}

// This much of a name is enough to guess its place among ties.
const maxAheadName = 24

func parseScore(arg []byte) (float64, error) {
	score, ok := number.ParseFloat(arg)
	if !ok {
		return 0, errNotFloat
	}
	return score, nil
}
