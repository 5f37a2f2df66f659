package command

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
)

const (
	lcsCellBytes  = 4
	lcsCellsInRow = 32 // take about as long as a row of a collection
)

// A run is a stretch of a common subsequence that is unbroken in both strings.
type run struct{ a, b, length int }

func lcs(s *Session, args [][]byte) (err error) {
	var strings [2][]byte
	wrongType := false
	for i := range strings {
		s.keysAhead(args[1:3], i, 1)
		e := s.find(args[1+i])
		strings[i], wrongType = bytes.Clone(e.Bytes), wrongType || e.exists() && e.Type != keyspace.String
	}
	if wrongType {
		return Error("ERR The specified keys must contain string values")
	}
	var indexes, lengthOnly, withLengths bool
	least := 0
	for i := 3; i < len(args); i++ {
		switch {
		case Is(args[i], "idx"):
			indexes = true
		case Is(args[i], "len"):
			lengthOnly = true
		case Is(args[i], "withmatchlen"):
			withLengths = true
		case Is(args[i], "minmatchlen") && i+1 < len(args):
			i++
			if least, err = parseInt(args[i]); err != nil {
				return err
			}
		default:
			return ErrSyntax
		}
	}
	a, b := strings[0], strings[1]
	cells := (len(a) + 1) * (len(b) + 1)
	if indexes && lengthOnly {
		return Error("ERR If you want both the length and indexes, please just use IDX.")
	} else if cells*lcsCellBytes > resp.MaxValueBytes {
		return Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}
	s.do(cells/lcsCellsInRow, func() {
		done := s.borrow(cells * lcsCellBytes)
		runs, common := commonRuns(a, b, s.breathe)
		done()
		switch {
		case lengthOnly:
			s.Out.Int(len(common))
		case indexes:
			s.writeRuns(runs, least, withLengths, len(common))
		default:
			s.Out.Bulk(common)
		}
	})
	return nil
}

// commonRuns returns a longest common subsequence, and its runs from the last to the first.
func commonRuns(a, b []byte, pace func()) (runs []run, common []byte) {
	width := len(b) + 1
	longest := make([]uint32, (len(a)+1)*width)
	for i := range a {
		above, row := longest[i*width:][:width], longest[(i+1)*width:][:width]
		for j := range b {
			if row[j+1] = max(above[j+1], row[j]); a[i] == b[j] {
				row[j+1] = above[j] + 1
			}
			if j%lcsCellsInRow == 0 {
				pace()
			}
		}
	}
	common = make([]byte, longest[len(longest)-1])
	for i, j, left := len(a), len(b), len(common); i > 0 && j > 0; {
		switch last := len(runs) - 1; {
		case a[i-1] == b[j-1]:
			if last < 0 || runs[last].a != i || runs[last].b != j {
				runs, last = append(runs, run{}), last+1
			}
			i, j, left = i-1, j-1, left-1
			runs[last], common[left] = run{i, j, runs[last].length + 1}, a[i]
		case longest[(i-1)*width+j] > longest[i*width+j-1]:
			i--
		default:
			j--
		}
	}
	return runs, common
}

func (s *Session) writeRuns(runs []run, least int, withLengths bool, total int) {
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.length < least })
	s.Out.Map(2)
	s.Out.String("matches")
	s.Out.Array(len(runs))
	for _, r := range runs {
		if withLengths {
			s.Out.Array(3)
		} else {
			s.Out.Pair()
		}
		for _, start := range []int{r.a, r.b} {
			s.Out.Pair()
			s.Out.Int(start)
			s.Out.Int(start + r.length - 1)
		}
		if withLengths {
			s.Out.Int(r.length)
		}
	}
	s.Out.String("len")
	s.Out.Int(total)
}
