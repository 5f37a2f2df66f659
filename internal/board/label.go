package board

import (
	"bytes"
	"iter"
)

// A dimension is known by a number from 1, which a board never uses again. So a
// dimension can be removed without a visit to the rows that name it.
type dimension uint8

const lastDimension = 255

// A label is a segment's value, written so that it sorts as the value does
// whatever follows it: a zero ends it, and a one goes before any zero or one, which is raised.
type label []byte

func (m *Moment) label(value []byte) label {
	l := m.room(2*len(value) + 1)
	for _, c := range value {
		if c <= 1 {
			l, c = append(l, 1), c+1
		}
		l = append(l, c)
	}
	return append(l, 0)
}

func (l label) appendValue(b []byte) []byte {
	for i := 0; l[i] != 0; i++ {
		if l[i] == 1 {
			i++
			b = append(b, l[i]-1)
		} else {
			b = append(b, l[i])
		}
	}
	return b
}

// labelAt returns the label that some bytes start with.
func labelAt(b []byte) label { return b[:bytes.IndexByte(b, 0)+1] }

// labels are a member's segments: for each, its dimension and its label.
type labels []byte

func (ls labels) all() iter.Seq2[dimension, label] {
	return func(yield func(dimension, label) bool) {
		for rest := ls; len(rest) > 0; {
			l := labelAt(rest[1:])
			if !yield(dimension(rest[0]), l) {
				return
			}
			rest = rest[1+len(l):]
		}
	}
}

// in returns the label in a dimension, or nil.
func (ls labels) in(d dimension) label {
	for each, l := range ls.all() {
		if each == d {
			return l
		}
	}
	return nil
}

// with returns the labels with one of them replaced, in order of dimension.
func (ls labels) with(m *Moment, d dimension, l label) labels {
	before, after := 0, 0
	for each, old := range ls.all() {
		if each < d {
			before += 1 + len(old)
		}
		if each <= d {
			after += 1 + len(old)
		}
	}
	b := append(m.room(len(ls)+1+len(l)), ls[:before]...)
	return append(append(append(b, byte(d)), l...), ls[after:]...)
}
