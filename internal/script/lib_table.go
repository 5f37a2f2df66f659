package script

import (
	lua "github.com/yuin/gopher-lua"
)

var tableLibrary = library{
	"concat":   tableConcat,
	"insert":   tableInsert,
	"remove":   tableRemove,
	"sort":     tableSort,
	"maxn":     tableMaxN,
	"foreach":  tableForEach,
	"foreachi": tableForEachItem,
	"getn":     func(c call) int { return c.give(lua.LNumber(c.table(1).Len())) },
	"setn": func(c call) int {
		c.table(1)
		panic(c.errorf("'setn' is obsolete"))
	},
}

func tableConcat(c call) int {
	separator, t := c.textOr(2, ""), c.table(1)
	var b []byte
	for i, last := c.intOr(3, 1), c.intOr(4, t.Len()); i <= last; i++ {
		c.r.spend(0)
		item, ok := toText(getAt(t, i))
		if !ok {
			panic(c.errorf("invalid value (%s) at index %d in table for 'concat'", getAt(t, i).Type(), i))
		}
		if b = c.r.append(b, item); i < last {
			b = c.r.append(b, separator)
		}
	}
	return c.giveBytes(b)
}

func tableInsert(c call) int {
	t := c.writable(1)
	end := t.Len() + 1
	switch c.GetTop() {
	case 2:
		c.setAt(t, end, c.Get(2))
	case 3:
		place := c.int(2)
		for i := end; i > place; i-- {
			c.r.spend(valueBytes)
			c.setAt(t, i, getAt(t, i-1))
		}
		c.setAt(t, place, c.Get(3))
	default:
		panic(c.errorf("wrong number of arguments to 'insert'"))
	}
	return 0
}

func tableRemove(c call) int {
	t := c.table(1)
	last := t.Len()
	place := c.intOr(2, last)
	if place < 1 || place > last {
		return 0
	}
	return c.give(t.Remove(place))
}

func tableMaxN(c call) int {
	var most lua.LNumber
	for key := range c.r.entries(c.table(1)) {
		if f, ok := key.(lua.LNumber); ok {
			most = max(most, f)
		}
	}
	return c.give(most)
}

func tableForEach(c call) int {
	t, visit := c.table(1), c.function(2)
	for key, v := range c.r.entries(t) {
		if result := c.apply(visit, key, v); result != lua.LNil {
			return c.give(result)
		}
	}
	return 0
}

func tableForEachItem(c call) int {
	t, visit := c.table(1), c.function(2)
	for i := range t.Len() {
		c.r.step()
		if result := c.apply(visit, lua.LNumber(i+1), getAt(t, i+1)); result != lua.LNil {
			return c.give(result)
		}
	}
	return 0
}

func tableSort(c call) int {
	t := c.table(1)
	s := sorter{c: c}
	if !c.absent(2) {
		s.order = c.function(2)
	}
	n := t.Len()
	c.r.spend(n * valueBytes)
	s.items = make([]lua.LValue, n+2)
	for i := range s.items {
		s.items[i] = getAt(t, i)
	}
	s.sort(1, n)
	for i := 1; i <= n; i++ {
		c.setAt(t, i, s.items[i])
	}
	return 0
}

// A sorter is a quicksort on the median of three. It is not stable, so it must
// make the same moves as Lua's for a script to rank ties as it does on Redis.
type sorter struct {
	c     call
	order *lua.LFunction
	items []lua.LValue // with one more at each end, which a faulty order reaches
}

func (s *sorter) less(a, b lua.LValue) bool {
	s.c.r.spend(valueBytes)
	if s.order == nil {
		return s.c.LessThan(a, b)
	}
	return lua.LVAsBool(s.c.apply(s.order, a, b))
}

func (s *sorter) swap(i, j int) { s.items[i], s.items[j] = s.items[j], s.items[i] }

// arrange puts two items in order, and reports whether they had to move.
func (s *sorter) arrange(i, j int) bool {
	moved := s.less(s.items[j], s.items[i])
	if moved {
		s.swap(i, j)
	}
	return moved
}

func (s *sorter) sort(low, high int) {
	for low < high {
		if s.arrange(low, high); high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Only the smaller part recurses, which keeps the stack shallow.
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

func (s *sorter) partition(low, middle, high int) (split int) {
	pivot := s.items[middle]
	s.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; s.less(s.items[i], pivot); i++ {
			s.insist(i <= high)
		}
		for ; s.less(pivot, s.items[j]); j-- {
			s.insist(j >= low)
		}
		if j < i {
			s.swap(high-1, i)
			return i
		}
		s.swap(i, j)
	}
}

func (s *sorter) insist(inRange bool) {
	if !inRange {
		panic(s.c.errorf("invalid order function for sorting"))
	}
}
