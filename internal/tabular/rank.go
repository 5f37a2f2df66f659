package tabular

import (
	"bytes"
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"github.com/laurel/laurel/internal/number"
)

func isRank(name string) bool { return SameName(name, "rank") }

// A trend has the first lines which show that less is better, and that more is.
type trend struct{ asc, desc int }

// add takes the sign of a worse row's score less a better row's.
func (t *trend) add(sign, line int) {
	if sign > 0 {
		t.asc = cmp.Or(t.asc, line)
	} else if sign < 0 {
		t.desc = cmp.Or(t.desc, line)
	}
}

func (t *trend) mixed() bool { return t.asc != 0 && t.desc != 0 }

// A ranking learns the order of a score's fields from the ranks of neighbouring rows.
type ranking struct {
	rank   int64
	score  []byte
	trends []trend // of each field
}

func (k *ranking) add(written, score []byte, line int) {
	rank, ok := number.ParseInt(bytes.Trim(written, `"#=.stndrh `)) // as in =2, 2. and 2nd
	if !ok {
		return
	}
	if k.score != nil && rank != k.rank {
		ours, theirs := score, k.score
		for i, sign := 0, 0; i < len(k.trends) && sign == 0; i++ {
			var a, b []byte
			a, ours, _ = bytes.Cut(ours, []byte(","))
			b, theirs, _ = bytes.Cut(theirs, []byte(","))
			sign = compareNumbers(a, b)
			k.trends[i].add(sign*cmp.Compare(rank, k.rank), line)
		}
	}
	k.rank, k.score = rank, append(k.score[:0], score...)
}

// orders returns asc or desc for each field that the ranks settle, and the first field that they do not follow, or -1.
func (k *ranking) orders() (orders []string, mixed int) {
	orders, mixed = make([]string, len(k.trends)), slices.IndexFunc(k.trends, func(t trend) bool { return t.mixed() })
	for i, t := range k.trends {
		switch {
		case i == mixed:
			return orders, mixed
		case t.asc != 0:
			orders[i] = "asc"
		case t.desc != 0:
			orders[i] = "desc"
		}
	}
	return orders, mixed
}

// compareNumbers is exact, though two numbers be one double.
func compareNumbers(a, b []byte) int {
	if bytes.Equal(a, b) {
		return 0
	}
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	var p, q big.Rat
	if x != y || p.UnmarshalText(a) != nil || q.UnmarshalText(b) != nil {
		return cmp.Compare(x, y)
	}
	return p.Cmp(&q)
}
