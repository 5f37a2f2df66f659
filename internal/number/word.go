package number

import "math"

const signBit = 1 << 63

// Word maps a double to a number that sorts as it does. Negating keeps the
// zeros that end a round score, which small collections drop, and makes -0 equal 0.
func Word(f float64) uint64 {
	b := math.Float64bits(f)
	if b&signBit != 0 {
		return -b
	}
	return b | signBit
}

// FromWord undoes Word.
func FromWord(word uint64) float64 {
	if word&signBit == 0 {
		return math.Float64frombits(-word)
	}
	return math.Float64frombits(word &^ signBit)
}
