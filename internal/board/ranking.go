package board

import (
	"sort"

	"github.com/laurel/laurel/internal/ordered"
)

// A ranking is rows in order, the best first. Hiding a member leaves its row where
// it is, so that a closed period is never rewritten, and reads subtract it.
// Each collection is nil until it is needed.
type ranking struct {
	rows   *ordered.Collection
	hidden *ordered.Collection // those of the rows, as strings

	// Where ranks are dense: each label and score once, and those that only hidden rows have.
	scores, hiddenScores *ordered.Collection

	checksum int64 // see mirror.go
}

func (r *ranking) collections() [4]**ordered.Collection {
	return [...]**ordered.Collection{&r.rows, &r.hidden, &r.scores, &r.hiddenScores}
}

func (r *ranking) discard() {
	for _, c := range r.collections() {
		discard(c)
	}
	r.checksum = 0
}

func discard(c **ordered.Collection) {
	if *c != nil {
		(*c).Discard()
		*c = nil
	}
}

var noRows ordered.Rows

func rowsOf(c *ordered.Collection) *ordered.Rows {
	if c == nil {
		return &noRows
	}
	return &c.Rows
}

// replace changes one of a collection's strings for another. Either may be nil.
func replace(c **ordered.Collection, old, s []byte) {
	if *c == nil {
		*c = ordered.New(ordered.Strings)
	}
	switch {
	case old == nil:
		(*c).Insert(s)
	case s == nil:
		(*c).Remove(old)
	default:
		(*c).Replace(old, s)
	}
}

// recount makes the distinct scores right about one label and score, whatever they said before.
func (r *ranking) recount(score []byte) {
	rows := r.rows.Prefixed(score).Len()
	hold(&r.scores, score, rows > 0)
	hold(&r.hiddenScores, score, rows > 0 && rowsOf(r.hidden).Prefixed(score).Len() == rows)
}

func hold(c **ordered.Collection, s []byte, wanted bool) {
	if held := rowsOf(*c).Prefixed(s).Len() > 0; held && !wanted {
		replace(c, s, nil)
	} else if wanted && !held {
		replace(c, nil, s)
	}
}

// visible is some rows less the hidden ones among them. It is read like ordered.Rows.
type visible struct{ all, hidden *ordered.Rows }

func (r *ranking) visible() visible       { return visible{rowsOf(r.rows), rowsOf(r.hidden)} }
func (r *ranking) visibleScores() visible { return visible{rowsOf(r.scores), rowsOf(r.hiddenScores)} }

func (v visible) Len() int { return v.all.Len() - v.hidden.Len() }

func (v visible) Seek(bound []byte) int {
	if v.hidden.Len() == 0 {
		return v.all.Seek(bound)
	}
	return v.all.Seek(bound) - v.hidden.Seek(bound)
}

func (v visible) SeekPast(prefix []byte) int {
	if v.hidden.Len() == 0 {
		return v.all.SeekPast(prefix)
	}
	return v.all.SeekPast(prefix) - v.hidden.SeekPast(prefix)
}

func (v visible) At(rank int) ordered.Row { return v.all.At(v.run(rank).From) }

// rankAt returns how many rows come before one that is not hidden.
func (v visible) rankAt(m *Moment, at ordered.Place, key, name []byte) int {
	if v.hidden.Len() == 0 {
		return v.all.RankAt(at)
	}
	return v.all.RankAt(at) - v.hidden.Seek(m.join(key, name, nil))
}

// run returns where among all the rows the one with a rank lies, and those after it up to a hidden one.
func (v visible) run(rank int) ordered.Span {
	if v.hidden.Len() == 0 {
		return ordered.Span{From: rank, To: v.all.Len()}
	}
	end := v.all.Len()
	passed := sort.Search(v.hidden.Len(), func(i int) bool {
		at := v.all.Seek(v.hidden.At(i).Name)
		if at-i > rank {
			end = at
		}
		return at-i > rank
	})
	return ordered.Span{From: rank + passed, To: end}
}
