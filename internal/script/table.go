package script

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
)

// gopher-lua keeps every positive whole key in a table's array, so that
// t[50000000] = true takes 800 MB and makes #t fifty million. The functions
// here put a key in the array only if it is at most one past the end, and keep
// the others in the hash, as far keys, until the array reaches them.

// A farKey is a positive whole number, in a type that gopher-lua takes for any other key.
type farKey int

func (k farKey) String() string     { return strconv.Itoa(int(k)) }
func (farKey) Type() lua.LValueType { return lua.LTUserData }

// removed is the value of a far key that was set to nil, from which next must still be able to go on.
var removed lua.LValue = farKey(0)

const (
	valueBytes = 16
	// An array grows by a quarter, beside its old self. One this long has that checked for at each multiple.
	longArray = 1 << 16
)

type fields map[string]lua.LValue

// newTable has room for a list. gopher-lua's own reserves 32 fields as well, and has no use for its receiver.
func newTable(room int) *lua.LTable { return (*lua.LState).CreateTable(nil, room, 0) }

// tagged returns a table with one field, such as {ok = "OK"}.
func tagged(name string, v lua.LValue) *lua.LTable {
	t := (*lua.LState).CreateTable(nil, 0, 1)
	t.RawSetString(name, v)
	return t
}

func position(key lua.LValue) (int, bool) {
	f, _ := key.(lua.LNumber)
	return int(f), f >= 1 && lua.LNumber(int(f)) == f
}

func get(t *lua.LTable, key lua.LValue) lua.LValue {
	if i, ok := position(key); ok {
		return getAt(t, i)
	}
	return t.RawGet(key)
}

func getAt(t *lua.LTable, i int) lua.LValue {
	if i < 1 {
		return t.RawGetH(lua.LNumber(i))
	}
	if v := t.RawGetInt(i); v != lua.LNil {
		return v
	}
	if v := t.RawGetH(farKey(i)); v != removed {
		return v
	}
	return lua.LNil
}

func (c call) set(t *lua.LTable, key, v lua.LValue) {
	if i, ok := position(key); ok {
		c.setAt(t, i, v)
		return
	}
	if key == lua.LNil {
		panic(c.runtimeError("table index is nil"))
	}
	if f, _ := key.(lua.LNumber); math.IsNaN(float64(f)) {
		panic(c.runtimeError("table index is NaN"))
	}
	t.RawSet(key, v)
}

func (c call) setAt(t *lua.LTable, i int, v lua.LValue) {
	switch n := t.Len(); {
	case i < 1 || i < n || i == n && v != lua.LNil:
		t.RawSetInt(i, v)
	case i == n:
		// Len searches back over nils, so leaving them would make a stack slow to empty.
		t.RawSetInt(i, v)
		for range n - t.Len() {
			t.Remove(0)
		}
	case v == lua.LNil:
		if t.RawGetH(farKey(i)) != lua.LNil {
			t.RawSetH(farKey(i), removed)
		}
	case i > n+1:
		t.RawSetH(farKey(i), v)
	default:
		for ; v != lua.LNil; i, v = i+1, getAt(t, i+1) {
			if i%longArray == 0 {
				c.r.spend(i * valueBytes * 5 / 4)
			}
			t.RawSetInt(i, v)
			if t.RawGetH(farKey(i)) != lua.LNil {
				t.RawSetH(farKey(i), lua.LNil)
			}
		}
	}
}

// next returns the entry after key: the array's in order, then the others as they were added.
func next(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	if i, ok := position(key); ok && t.RawGetInt(i) == lua.LNil {
		switch n := t.Len(); {
		case t.RawGetH(farKey(i)) != lua.LNil:
			key = farKey(i)
		case n == 0:
			key = lua.LNil
		case i > n: // the array has shrunk behind the key
			key = lua.LNumber(n)
		}
	}
	key, v := t.Next(key)
	for v == removed {
		key, v = t.Next(key)
	}
	if far, ok := key.(farKey); ok {
		key = lua.LNumber(far)
	}
	return key, v
}

// entries ranges over what a script sees in a table.
func (r *Runner) entries(t *lua.LTable) func(func(key, v lua.LValue) bool) {
	t = r.contents(t)
	return func(yield func(key, v lua.LValue) bool) {
		for key, v := next(t, lua.LNil); key != lua.LNil && yield(key, v); key, v = next(t, key) {
			r.step()
		}
	}
}

// shape counts a table's entries. If every key is a position, it is a list, and last is the highest.
func (r *Runner) shape(t *lua.LTable) (count, last int, isList bool) {
	isList = true
	for key := range r.entries(t) {
		i, ok := position(key)
		count, last, isList = count+1, max(last, i), isList && ok
	}
	return count, last, isList
}
