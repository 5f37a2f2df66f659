package board

import (
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// A table is the standings of one period, or of one window.
type table struct {
	n           int64 // its number in its calendar
	first, last int64 // the periods that it covers
	start, end  int64

	// The first ranking has every entry, by name. The others, by dimension, have only
	// strings: a label, a key and a name. So each segment is one run of its ranking.
	rankings []ranking
	seats    *ordered.Collection // see cohort.go

	// A table with sources is stale: each of their members has yet to be mended in it.
	sources []int64
	cursor  uint64 // in the first source
}

func (d *Definition) newTable(n, first, last, start, end int64) *table {
	rows := ordered.New(ordered.Shape{Width: d.keyBytes, Whole: true})
	return &table{n: n, first: first, last: last, start: start, end: end, rankings: []ranking{{rows: rows}}}
}

func (t *table) entries() *ordered.Collection { return t.rankings[0].rows }

// visible returns the rows of a table that may be nil.
func (t *table) visible() visible { return t.rankingOf(0).visible() }

var noRanking ranking

// rankingOf returns a ranking to read, of a table that may be nil.
func (t *table) rankingOf(d dimension) *ranking {
	if t == nil || int(d) >= len(t.rankings) {
		return &noRanking
	}
	return &t.rankings[d]
}

// ranking returns a ranking to change.
func (t *table) ranking(d dimension) *ranking {
	for int(d) >= len(t.rankings) {
		t.rankings = append(t.rankings, ranking{})
	}
	return &t.rankings[d]
}

func (t *table) discard() {
	for i := range t.rankings {
		t.rankings[i].discard()
	}
	discard(&t.seats)
}

func (t *table) fork() *table {
	fork := *t
	fork.rankings, fork.sources = slices.Clone(t.rankings), slices.Clone(t.sources)
	for i := range fork.rankings {
		for _, c := range fork.rankings[i].collections() {
			*c = forkOf(*c)
		}
	}
	fork.seats = forkOf(t.seats)
	return &fork
}

func forkOf(c *ordered.Collection) *ordered.Collection {
	if c == nil {
		return nil
	}
	return c.Fork()
}

// find reads a member's entry in a table, which may be nil.
func (d *Definition) find(t *table, member []byte, e *entry) (at ordered.Place) {
	var row ordered.Row
	if t != nil {
		at = t.entries().Find(member, &row)
	}
	if at == 0 {
		*e = entry{}
	} else {
		d.load(&row, e)
	}
	return at
}
