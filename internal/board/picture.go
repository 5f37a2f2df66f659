package board

import (
	"encoding/binary"
	"math"

	"github.com/laurel/laurel/internal/ordered"
)

// Picture returns the board as it stands, for Restore: its state, and a view of
// each of its collections. They need no lock, and the caller closes them.
func (b *Board) Picture() (state []byte, views []*ordered.View) {
	c := &coder{collection: func(c **ordered.Collection) { views = append(views, (*c).View()) }}
	b.code(c)
	return c.state, views
}

// Restore makes a board of a picture's state, and of collections that next gives in the order of its views. It trusts them.
func Restore(state []byte, next func() (*ordered.Collection, error)) (*Board, error) {
	b, c := new(Board), &coder{state: state, reading: true}
	c.collection = func(into **ordered.Collection) {
		if c.err == nil {
			*into, c.err = next()
		}
	}
	if b.code(c); c.err != nil {
		return nil, c.err
	}
	b.listDimensions()
	for s, t := range b.tables() {
		if len(t.sources) > 0 {
			b.stale = append(b.stale, staleTable{s, t})
		}
	}
	b.crowded = true // until a write has looked
	return b, nil
}

// A coder writes a board's state or reads it, so that one walk says what that is.
type coder struct {
	state      []byte
	reading    bool
	collection func(**ordered.Collection)
	err        error
}

func (b *Board) code(c *coder) {
	var given []byte
	if !c.reading {
		given = b.def.given
	}
	if codeBytes(c, &given); c.reading {
		if b.def, c.err = Parse(given); c.err != nil {
			return
		}
	}
	largest, trimming := int64(math.Float64bits(b.largest)), c.flag(b.trimming)
	c.ints(&b.start, &b.end, &b.closed, &b.closing, &b.due, &b.arrivals, &largest)
	b.largest, b.trimming = math.Float64frombits(uint64(largest)), trimming
	codeBytes(c, &b.cutoff)
	codeList(c, &b.dimensions, func(name *string) { codeBytes(c, name) })
	for _, each := range []**ordered.Collection{&b.members, &b.ids, &b.recent} {
		c.collection(each)
	}
	b.periods.code(c)
	codeList(c, &b.windows, func(s **series) {
		fill(s).code(c)
		(*s).window = b.def.Windows[(*s).name]
	})
}

func (s *series) code(c *coder) {
	codeBytes(c, &s.name)
	c.ints(&s.current, &s.floor)
	codeList(c, &s.tables, func(each **table) {
		t := fill(each)
		c.ints(&t.n, &t.first, &t.last, &t.start, &t.end)
		codeList(c, &t.sources, func(source *int64) { c.ints(source) })
		codeList(c, &t.rankings, func(r *ranking) {
			for _, each := range []**ordered.Collection{&r.rows, &r.scores} {
				if c.flag(*each != nil) {
					c.collection(each)
				}
			}
		})
	})
}

func fill[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func (c *coder) ints(values ...*int64) {
	for _, v := range values {
		if c.reading {
			var n int
			*v, n = binary.Varint(c.state)
			c.state = c.state[n:]
		} else {
			c.state = binary.AppendVarint(c.state, *v)
		}
	}
}

func (c *coder) count(n int) int {
	v := int64(n)
	c.ints(&v)
	return int(v)
}

func (c *coder) flag(on bool) bool {
	if on {
		return c.count(1) == 1
	}
	return c.count(0) == 1
}

func codeBytes[T string | []byte](c *coder, b *T) {
	if n := c.count(len(*b)); c.reading {
		*b, c.state = T(string(c.state[:n])), c.state[n:]
	} else {
		c.state = append(c.state, *b...)
	}
}

func codeList[T any](c *coder, list *[]T, code func(*T)) {
	if n := c.count(len(*list)); c.reading {
		*list = make([]T, n)
	}
	for i := range *list {
		code(&(*list)[i])
	}
}
