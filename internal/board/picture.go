package board

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/laurel/laurel/internal/ordered"
)

// Picture returns the board as it stands, for Restore: its state, and a fork of
// each of its collections. They need no lock, and the caller frees them. It also tells which are History.
func (b *Board) Picture() (state []byte, forks []*ordered.Collection, history []bool) {
	c := new(coder)
	c.collection = func(each **ordered.Collection) {
		forks, history = append(forks, (*each).Fork()), append(history, c.history)
	}
	b.code(c)
	return c.state, forks, history
}

// Restore makes a board of a picture's state, and of collections that next gives in the order of its forks. It trusts them.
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
	return b, nil
}

// A coder writes a board's state or reads it, so that one walk says what that is.
type coder struct {
	state      []byte
	reading    bool
	collection func(**ordered.Collection)
	history    bool // that collection is
	err        error
}

func (b *Board) code(c *coder) {
	var given []byte
	if !c.reading {
		given = b.def.given
	}
	if codeBytes(c, &given); c.reading {
		var err error
		b.def, err = ParseShared(given)
		c.err = cmp.Or(c.err, err)
	}
	largest, trimming := int64(math.Float64bits(b.largest)), c.flag(b.trimming)
	c.ints(&b.start, &b.end, &b.closed, &b.closing, &b.publishAt, &b.tendAt, &b.frozen, &b.arrivals, &largest)
	codeBytes(c, &b.cutoff)
	codeList(c, &b.dimensions, func(name *string) { codeBytes(c, name) })
	c.collections(&b.members, &b.hidden, &b.ids.rows, &b.recent.rows, &b.imports, &b.giants)
	c.ints(&b.ids.life, &b.ids.horizon, &b.ids.sweepAt, &b.recent.life, &b.recent.horizon, &b.recent.sweepAt)
	b.periods.code(c, b.closed)
	codeList(c, &b.windows, func(s **series) { fill(s).code(c, b.closed) })
	codeList(c, &b.published, func(p **Board) { fill(p).code(c) })
	codeList(c, &b.seals, func(s *seal) {
		codeBytes(c, &s.window)
		codeBytes(c, &s.unit)
		c.ints(&s.n)
		fill(&s.copy).code(c)
	})
	if c.flag(b.loading != nil) {
		l := fill(&b.loading)
		c.collections(&l.rows)
		c.ints(&l.period, &l.at, &l.steps)
		codeList(c, &l.facts, func(fact *int64) { c.ints(fact) })
	}
	if c.reading && c.err == nil {
		b.largest, b.trimming, b.crowded = math.Float64frombits(uint64(largest)), trimming, true
		for _, s := range b.windows {
			s.window = b.def.Windows[s.name]
		}
		b.derive()
	}
}

func (s *series) code(c *coder, closed int64) {
	codeBytes(c, &s.name)
	c.ints(&s.current, &s.floor)
	codeList(c, &s.tables, func(each **table) {
		t := fill(each)
		c.ints(&t.n, &t.first, &t.last, &t.start, &t.end)
		codeList(c, &t.sources, func(source *int64) { c.ints(source) })
		c.history = t.last <= closed
		c.collections(&t.seats)
		codeList(c, &t.rankings, func(r *ranking) {
			c.ints(&r.checksum)
			c.history = t.last <= closed
			c.collections(&r.rows, &r.scores)
			c.history = false
			c.collections(&r.hidden, &r.hiddenScores)
		})
	})
}

// collections codes those that are not nil.
func (c *coder) collections(all ...**ordered.Collection) {
	for _, each := range all {
		if c.flag(*each != nil) {
			c.collection(each)
		}
	}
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
	if n := c.count(len(*list)); c.reading && n > 0 {
		*list = make([]T, n)
	}
	for i := range *list {
		code(&(*list)[i])
	}
}
