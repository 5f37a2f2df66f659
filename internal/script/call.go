package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A call is a Go function's view of the Lua that called it. Its arguments count
// from 1, and the methods that read them raise Lua's errors for wrong ones.
type call struct {
	*lua.LState
	r *Runner
}

// native makes a Lua function of f, which pushes its results and returns their number.
func native(f func(call) int) *lua.LFunction {
	return &lua.LFunction{IsG: true, GFunction: func(l *lua.LState) int {
		return f(call{l, l.Context().(*hook).r})
	}}
}

func (c call) give(results ...lua.LValue) int {
	for _, v := range results {
		c.Push(v)
	}
	return len(results)
}

// giveBytes copies b into a string.
func (c call) giveBytes(b []byte) int {
	c.r.spend(len(b))
	return c.give(lua.LString(b))
}

// apply calls f for one result.
func (c call) apply(f lua.LValue, args ...lua.LValue) lua.LValue {
	c.Push(f)
	c.Call(c.give(args...), 1)
	result := c.Get(-1)
	c.Pop(1)
	return result
}

// maxValues is how many arguments and results Lua lets a library function have.
const maxValues = 8000

func (c call) hasRoom(n int) bool { return n <= maxValues-c.GetTop() }

func (c call) absent(n int) bool { return c.Get(n) == lua.LNil }

func (c call) value(n int) lua.LValue {
	if n > c.GetTop() {
		panic(c.argError(n, "value expected"))
	}
	return c.Get(n)
}

func (c call) text(n int) string {
	s, ok := toText(c.Get(n))
	if !ok {
		panic(c.typeError(n, "string"))
	}
	return s
}

func (c call) textOr(n int, otherwise string) string {
	if c.absent(n) {
		return otherwise
	}
	return c.text(n)
}

func (c call) number(n int) float64 {
	f, ok := toNumber(c.Get(n))
	if !ok {
		panic(c.typeError(n, "number"))
	}
	return f
}

// long and int cut a number down as C's types of those names do.
func (c call) long(n int) int { return int(truncate(c.number(n))) }
func (c call) int(n int) int  { return int(int32(c.long(n))) }

func (c call) longOr(n, otherwise int) int {
	if c.absent(n) {
		return otherwise
	}
	return c.long(n)
}

func (c call) intOr(n, otherwise int) int { return int(int32(c.longOr(n, otherwise))) }

func (c call) table(n int) *lua.LTable {
	t, ok := c.Get(n).(*lua.LTable)
	if !ok {
		panic(c.typeError(n, "table"))
	}
	return t
}

// writable is table for one that is about to change.
func (c call) writable(n int) *lua.LTable {
	t := c.table(n)
	if isFrozen(t) {
		panic(c.runtimeError(readOnly))
	}
	return t
}

func (c call) function(n int) *lua.LFunction {
	f, ok := c.Get(n).(*lua.LFunction)
	if !ok {
		panic(c.typeError(n, "function"))
	}
	return f
}

// beforeZero is what C sees of a string.
func beforeZero(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}
