package board

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/number"
)

// A score is stored as eight bytes for each field, such that a better score has
// lower bytes. So comparing scores is comparing bytes, and the best row is the first.
const (
	fieldBytes = 8
	signBit    = 1 << 63
)

// A field's word is a number that rises with its value.
func (f *Field) word(stored []byte) uint64 { return f.turn(binary.BigEndian.Uint64(stored)) }

func (f *Field) store(b []byte, word uint64) []byte {
	return binary.BigEndian.AppendUint64(b, f.turn(word))
}

func (f *Field) turn(word uint64) uint64 {
	if f.Order == desc {
		return ^word
	}
	return word
}

func (f *Field) exact(stored []byte) int64 { return int64(f.word(stored) ^ signBit) }

// approximate returns a float's value, or an exact one's without its point.
func (f *Field) approximate(stored []byte) float64 {
	if f.Type == float {
		return number.FromWord(f.word(stored))
	}
	return float64(f.exact(stored))
}

func (f *Field) less(a, b []byte) bool { return f.word(a) < f.word(b) }

func (f *Field) parse(b, text []byte) ([]byte, error) {
	if f.Type == float {
		v, ok := number.ParseFloat(text)
		if !ok || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%.64q is not a finite number, as the field %.64q needs", text, f.Name)
		}
		return f.store(b, number.Word(v)), nil
	}
	switch v, err := number.ParseScaled(text, f.Decimals); {
	case err == nil:
		return f.store(b, uint64(v)^signBit), nil
	case errors.Is(err, number.ErrInexact):
		return nil, fmt.Errorf("%.64q %w: the field %.64q has %d; round it to that", text, err, f.Name, f.Decimals)
	case errors.Is(err, number.ErrRange):
		return nil, fmt.Errorf("%.64q %w: the field %.64q holds up to %s either way", text, err, f.Name, number.AppendScaled(nil, math.MaxInt64, f.Decimals))
	default:
		return nil, fmt.Errorf("%.64q %w; write the field %.64q like %s", text, err, f.Name, number.AppendScaled(nil, 8312, f.Decimals))
	}
}

func (f *Field) print(b, stored []byte) []byte {
	if f.Type == float {
		return appendFloat(b, f.approximate(stored))
	}
	return number.AppendScaled(b, f.exact(stored), f.Decimals)
}

func appendFloat(b []byte, v float64) []byte {
	b = slices.Grow(b, number.MaxLen)
	return b[:len(b)+number.PutFloat(b[len(b):cap(b)], v)]
}

// parse reads a score's fields. One that fades is not yet in its stored form.
func (d *Definition) parse(m *Moment, text []byte) (score []byte, err error) {
	if n := bytes.Count(text, []byte(",")) + 1; n != len(d.Fields) {
		return nil, refuse(badScore, "%.64q has %d field(s), and the board %d; join a score's fields with commas, and put none within a number", text, n, len(d.Fields))
	}
	score = m.room(d.scoreBytes)
	for i := range d.Fields {
		part := text
		if i < len(d.Fields)-1 {
			part, text, _ = bytes.Cut(text, []byte(","))
		}
		if score, err = d.Fields[i].parse(score, part); err != nil {
			return nil, refuse(badScore, "%v", err)
		}
	}
	if d.fades() && d.Fields[0].approximate(score) <= 0 {
		return nil, refuse(badScore, "%.64q is not above zero, as a score that fades must be", text)
	}
	return score, nil
}

// AppendScore appends a score's text, as it stands at a time.
func (d *Definition) AppendScore(b, score []byte, now int64) []byte {
	if d.fades() {
		return d.printFaded(b, score, now)
	}
	b = d.Fields[0].print(b, score)
	for i := 1; i < len(d.Fields); i++ {
		b = d.Fields[i].print(append(b, ','), score[i*fieldBytes:])
	}
	return b
}

// Whole returns a score's value, if the board's scores are plain whole numbers, which are quicker to print.
func (d *Definition) Whole(score []byte) (v int64, ok bool) { return d.Fields[0].exact(score), d.whole }

func (d *Definition) hasFloat() bool {
	return slices.ContainsFunc(d.Fields, func(f Field) bool { return f.Type == float })
}

// add returns total + weight × part, field by field. A nil total is zero. Exact
// fields wrap around, so a sum that fits comes out right in any order.
func (d *Definition) add(m *Moment, total, part []byte, weight int64) []byte {
	out := m.room(d.scoreBytes)
	for i := range d.Fields {
		f, at := &d.Fields[i], i*fieldBytes
		if f.Type == float {
			v := float64(float64(weight) * f.approximate(part[at:])) // rounded here, so that no processor fuses it with the sum
			if total != nil {
				v += f.approximate(total[at:])
			}
			out = f.store(out, number.Word(v))
			continue
		}
		v := weight * f.exact(part[at:])
		if total != nil {
			v += f.exact(total[at:])
		}
		out = f.store(out, uint64(v)^signBit)
	}
	return out
}
