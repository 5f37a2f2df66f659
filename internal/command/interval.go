package command

import (
	"bytes"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// A measure is what the ends of an interval are given in.
type measure int

const (
	unmeasured measure = iota // ZRANGE leaves it to an option
	byRank
	byScore
	byName
)

// An interval is part of a sorted set, as a command gives it.
type interval struct {
	measure
	ranks  [2]int    // the first and the last; negative ones count from the end
	scores [2]uint64 // the first score word inside, and the first past it
	names  [2][]byte // as they were sent
}

func (v *interval) parse(m measure, low, high []byte) (err error) {
	v.measure = m
	for i, arg := range [2][]byte{low, high} {
		switch m {
		case byScore:
			digits, open := bytes.CutPrefix(arg, []byte("("))
			score, ok := number.ParseBound(digits)
			if !ok {
				return Error("ERR min or max is not a float")
			}
			if v.scores[i] = number.Word(score); open == (i == 0) {
				v.scores[i]++
			}
		case byName:
			if v.names[i] = arg; len(arg) == 0 || arg[0] != '(' && arg[0] != '[' && !isOpenEnd(arg) {
				return Error("ERR min or max not valid string range item")
			}
		default:
			if v.ranks[i], err = parseInt(arg); err != nil {
				return err
			}
		}
	}
	return nil
}

func isOpenEnd(arg []byte) bool {
	return (arg[0] == '-' || arg[0] == '+') && (len(arg) == 1 || arg[1] == 0)
}

// span returns the ascending ranks that the interval covers. Only ranks depend on the direction.
func (v *interval) span(rows *ordered.Rows, d direction) (s ordered.Span) {
	n := rows.Len()
	switch {
	case n == 0:
	case v.measure == byScore:
		low, high := wordKey(v.scores[0]), wordKey(v.scores[1])
		s = ordered.Span{From: rows.Seek(low[:]), To: rows.Seek(high[:])}
	case v.measure == byName:
		s = ordered.Span{From: seekName(rows, v.names[0], '('), To: seekName(rows, v.names[1], '[')}
	default:
		s = rankSpan(v.ranks[0], v.ranks[1], n, d)
	}
	if s.Len() == 0 {
		return ordered.Span{}
	}
	return s
}

func rankSpan(first, last, n int, d direction) ordered.Span {
	if first < 0 {
		first = max(first+n, 0)
	}
	if last < 0 {
		last += n
	}
	from, to := min(first, n), max(min(last, n-1)+1, 0)
	if d == descending {
		from, to = n-to, n-from
	}
	return ordered.Span{From: from, To: to}
}

// seekName counts the rows before a name, and that name's too if its bracket is
// the given one. Names are in order only among equal scores, so it takes the first row's.
func seekName(rows *ordered.Rows, end []byte, past byte) int {
	switch end[0] {
	case '-':
		return 0
	case '+':
		return rows.Len()
	}
	key := wordKey(rows.At(0).Key.Word())
	bound := append(append(make([]byte, 0, 64), key[:]...), end[1:]...)
	if end[0] == past {
		bound = append(bound, 0)
	}
	return rows.Seek(bound)
}

// window skips offset rows of a span from one end, and keeps count of the rest, or all if that is negative.
func window(s ordered.Span, d direction, offset, count int) ordered.Span {
	if offset < 0 || offset >= s.Len() {
		return ordered.Span{}
	}
	if count < 0 || count > s.Len()-offset {
		count = s.Len() - offset
	}
	if d == descending {
		return ordered.Span{From: s.To - offset - count, To: s.To - offset}
	}
	return ordered.Span{From: s.From + offset, To: s.From + offset + count}
}
