package command

import (
	"bytes"
	"math"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

type operation int

const (
	union operation = iota
	intersection
	difference
)

// A combination is an operation on views of sets or sorted sets. It needs no lock.
type combination struct {
	operation
	keyspace.Type // of the result
	sources
	aggregate func(a, b float64) float64
	layout    layout
	limit     int
	ahead     ordered.Lookahead
}

type source struct {
	*ordered.View
	key      []byte
	weight   float64
	unscored bool // a set, whose members each score 1
}

// The conversion keeps the product from being fused with a sum, which would round differently on some processors.
func (src *source) score(key ordered.Key) float64 {
	if src.unscored {
		return src.weight
	}
	return float64(src.weight * scoreOf(key))
}

type sources []source

func (all sources) close() {
	for _, src := range all {
		src.Close()
	}
}

func (all sources) room() (n int) {
	for _, src := range all {
		n += src.Room()
	}
	return n
}

func (all sources) cost() (n int) {
	for _, src := range all {
		n += cost(&src.Rows, src.Len())
	}
	return n
}

// b may be NaN, which MIN and MAX then pass over.
var aggregates = map[string]func(a, b float64) float64{
	"sum": sum,
	"min": func(a, b float64) float64 {
		if b < a {
			return b
		}
		return a
	},
	"max": func(a, b float64) float64 {
		if b > a {
			return b
		}
		return a
	},
}

func sum(a, b float64) float64 { return orZero(a + b) }

func orZero(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// work returns the cost of computing it.
func (c *combination) work() int {
	if c.operation == union {
		return c.cost()
	}
	return min(c.sources[:1].cost()*len(c.sources), c.cost())
}

// A visitor takes a row of the result, and reports whether it wants more.
type visitor func(name []byte, score float64) bool

// each visits a source's rows in batches, having fetched where their names lie in some other rows.
func (c *combination) each(src *source, in []*ordered.Rows, pace func(), visit visitor) {
	var cursor ordered.Cursor
	var batch [aheadBatch]struct {
		name  []byte
		score float64
	}
	if c.Type == keyspace.Set {
		cursor.Start(&src.Rows, whole(&src.Rows), false) // a set keeps this order, and replay must give the same
	} else {
		cursor.StartAny(&src.Rows)
	}
	for n := len(batch); n == len(batch); {
		for n = 0; n < len(batch) && cursor.Next(); n++ {
			batch[n].name, batch[n].score = cursor.Name, src.score(cursor.Key)
			for _, rows := range in[:min(len(in), 2)] {
				if rows.Cold() {
					c.ahead.Name(rows, cursor.Name, false)
				}
			}
		}
		c.ahead.Fetch()
		for _, row := range batch[:n] {
			if pace(); !visit(row.name, row.score) {
				return
			}
		}
	}
}

func rowsOf(all sources) (rows []*ordered.Rows) {
	for _, src := range all {
		rows = append(rows, &src.Rows)
	}
	return rows
}

// compute returns the result, and closes the combination.
func (c *combination) compute(pace func()) *ordered.Collection {
	defer c.close()
	b := ordered.NewBuilder(c.Shape())
	form, last := uint8(formCompact), 0.0
	add := func(name []byte, score float64) bool {
		if c.Type == keyspace.Set {
			form = formWith(c.Type, form, 0, name, nil)
			score = memberScore(form, name, last)
			last = max(last, score)
		}
		key := scoreKey(orZero(score))
		if old, found := b.Add(ordered.Row{Key: key[:], Name: name}); found && c.Type == keyspace.ZSet {
			key = scoreKey(c.aggregate(scoreOf(old), orZero(score)))
			copy(old, key[:])
		}
		return true
	}
	switch c.operation {
	case union:
		built := []*ordered.Rows{b.Names()}
		b.Expect(slices.MaxFunc(c.sources, func(x, y source) int { return x.Len() - y.Len() }).Len())
		for i := range c.sources {
			if src := &c.sources[i]; c.Type == keyspace.ZSet && src.Aligned(built[0]) {
				c.each(src, nil, pace, add)
			} else {
				c.each(src, built, pace, add)
			}
		}
	case intersection:
		c.intersect(pace, add)
	case difference:
		c.subtract(pace, add)
	}
	return b.Finish(pace)
}

// count returns the size of an intersection, up to its limit, and closes the combination.
func (c *combination) count(pace func()) (n int) {
	defer c.close()
	c.intersect(pace, func([]byte, float64) bool {
		n++
		return n != c.limit
	})
	return n
}

func (c *combination) intersect(pace func(), visit visitor) {
	others := c.sources[1:]
	c.each(&c.sources[0], rowsOf(others), pace, func(name []byte, score float64) bool {
		score = orZero(score)
		for i := range others {
			var row ordered.Row
			if !others[i].Get(name, &row) {
				return true
			}
			score = c.aggregate(score, others[i].score(row.Key))
		}
		return visit(name, score)
	})
}

// subtract asks only the large sources about each row of the first. The rest it
// merges beforehand, so that many small ones cost no more than their rows.
func (c *combination) subtract(pace func(), visit visitor) {
	first, merged := &c.sources[0], ordered.NewBuilder(ordered.Shape{})
	defer merged.Discard()
	others := []*ordered.Rows{merged.Names()}
	for i := range c.sources[1:] {
		if src := &c.sources[1+i]; src.Len()*2 >= first.Len() {
			others = append(others, &src.Rows)
		} else {
			c.each(src, others[:1], pace, func(name []byte, _ float64) bool {
				merged.Add(ordered.Row{Name: name})
				return true
			})
		}
	}
	c.each(first, others, pace, func(name []byte, score float64) bool {
		return slices.ContainsFunc(others, func(r *ordered.Rows) bool { return r.Get(name, new(ordered.Row)) }) || visit(name, score)
	})
}

// absorber returns which source is the key that a union is stored in, if that
// source is large, is most of the rows, and is unchanged where the others have none. Otherwise it returns -1.
func (c *combination) absorber(key []byte) int {
	own := slices.IndexFunc(c.sources, func(src source) bool { return bytes.Equal(src.key, key) })
	if c.operation != union || own < 0 {
		return -1
	}
	// It counts rows and not their cost: the choice decides a set's order, and replay may lay pages out otherwise.
	src, rows := &c.sources[own], 0
	for _, each := range c.sources {
		rows += each.Len()
	}
	if src.weight != 1 || src.unscored != (c.Type == keyspace.Set) || src.Len() <= maxCompactIntegers ||
		2*src.Len() <= rows { // which also rules out its being there twice
		return -1
	}
	return own
}

// narrow cuts one source down to the names that the others have. It keeps its
// place among them, so scores are added in the same order.
func (c *combination) narrow(own int, pace func()) {
	whole, shared := &c.sources[own], ordered.NewBuilder(c.Shape())
	for i := range c.sources {
		if i == own {
			continue
		}
		c.each(&c.sources[i], []*ordered.Rows{&whole.Rows}, pace, func(name []byte, _ float64) bool {
			if row := new(ordered.Row); whole.Get(name, row) {
				shared.Add(*row)
			}
			return true
		})
	}
	rows := shared.Finish(pace)
	defer rows.Free()
	whole.Close()
	whole.View = rows.View()
}
