package command

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

const scoreBytes = 8

func wordKey(word uint64) (key [scoreBytes]byte) {
	binary.BigEndian.PutUint64(key[:], word)
	return key
}

func scoreKey(score float64) [scoreBytes]byte { return wordKey(number.Word(score)) }

func put(c *ordered.Collection, score float64, name []byte) {
	key := scoreKey(score)
	c.Put(key[:], name)
}

func scoreOf(key ordered.Key) float64 { return number.FromWord(key.Word()) }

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
