package script

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// maxHandlerChain ends a cycle of __index or __newindex tables.
const maxHandlerChain = 100

// The rewriter calls these in place of the interpreter's own instructions.
var (
	opGet      = operator(func(c call) int { return c.give(c.index(c.Get(1), c.Get(2))) })
	opSet      = operator(assign)
	opLength   = operator(length)
	opConcat   = operator(concat)
	opModulo   = arithmetic("__mod", modulo)
	opPower    = arithmetic("__pow", power)
	opBound    = operator(loopBound)
	opBuilder  = operator(builder)
	opNumbered = operator(numbered)
	opInputs   = operator(func(c call) int { return c.give(c.r.keys.table, c.r.args.table) })
	opPass     = operator(func(c call) int { return c.GetTop() })
	opReadOnly = operator(func(c call) int { panic(c.errorf(readOnly)) })
)

// operatorMark is the environment of operators, by which errors know to look past them.
var operatorMark = newTable(0)

func operator(f func(call) int) *lua.LFunction {
	op := native(f)
	op.Env = operatorMark
	return op
}

// primitiveHandlers returns a metatable for values other than tables. It takes
// over from the interpreter's conversions of strings, and from its errors.
func primitiveHandlers() *lua.LTable {
	cannotIndex := operator(func(c call) int {
		_, s := c.caller(1)
		panic(c.operandError("index", c.Get(1), len(s.operands)-1))
	})
	return record(fields{
		"__index":    cannotIndex,
		"__newindex": cannotIndex,
		"__call":     operator(func(c call) int { panic(c.operandError("call", c.Get(1), 0)) }),
		"__add":      arithmetic("__add", func(x, y float64) float64 { return x + y }),
		"__sub":      arithmetic("__sub", func(x, y float64) float64 { return x - y }),
		"__mul":      arithmetic("__mul", func(x, y float64) float64 { return x * y }),
		"__div":      arithmetic("__div", func(x, y float64) float64 { return x / y }),
		"__unm": operator(func(c call) int {
			x, ok := toNumber(c.Get(1))
			if !ok {
				panic(c.operandError("perform arithmetic on", c.Get(1), 0))
			}
			return c.give(lua.LNumber(-x))
		}),
	})
}

// handler returns what a script has set for an event, in the metatable of the first value that has it.
func handler(event string, values ...lua.LValue) lua.LValue {
	for _, v := range values {
		if t, ok := v.(*lua.LTable); ok && t.Metatable != lua.LNil {
			if h := t.Metatable.(*lua.LTable).RawGetString(event); h != lua.LNil {
				return h
			}
		}
	}
	return lua.LNil
}

func arithmetic(event string, op func(x, y float64) float64) *lua.LFunction {
	return operator(func(c call) int {
		a, b := c.Get(1), c.Get(2)
		x, xOK := toNumber(a)
		y, yOK := toNumber(b)
		if xOK && yOK {
			return c.give(lua.LNumber(op(x, y)))
		}
		if h := handler(event, a, b); h != lua.LNil {
			return c.give(c.apply(h, a, b))
		}
		if xOK {
			panic(c.operandError("perform arithmetic on", b, 1))
		}
		panic(c.operandError("perform arithmetic on", a, 0))
	})
}

// modulo rounds the product, which some processors would otherwise fuse with the subtraction.
func modulo(x, y float64) float64 { return x - float64(math.Floor(x/y)*y) }

func (c call) index(object, key lua.LValue) lua.LValue {
	for range maxHandlerChain {
		if t, ok := object.(*lua.LTable); ok {
			if v := get(t, key); v != lua.LNil {
				return v
			}
		}
		switch h := c.GetMetaField(object, "__index"); h.Type() {
		case lua.LTNil:
			return lua.LNil
		case lua.LTFunction:
			return c.apply(h, object, key)
		default:
			object = h
		}
	}
	panic(c.errorf("loop in gettable"))
}

func assign(c call) int {
	object, key, value := c.Get(1), c.Get(2), c.Get(3)
	for range maxHandlerChain {
		h := c.GetMetaField(object, "__newindex")
		if t, ok := object.(*lua.LTable); ok && (h == lua.LNil || get(t, key) != lua.LNil) {
			c.set(t, key, value)
			return 0
		}
		if h.Type() == lua.LTFunction {
			c.apply(h, object, key, value)
			return 0
		}
		object = h
	}
	panic(c.errorf("loop in settable"))
}

// length ignores __len, which Lua 5.1 does not honour for tables.
func length(c call) int {
	switch v := c.Get(1).(type) {
	case lua.LString:
		return c.give(lua.LNumber(len(v)))
	case *lua.LTable:
		return c.give(lua.LNumber(v.Len()))
	}
	panic(c.operandError("get length of", c.Get(1), 0))
}

// concat works from the right, and joins each run of strings and numbers at once.
func concat(c call) int {
	for last := c.GetTop(); last > 1; {
		a, b := c.Get(last-1), c.Get(last)
		first := last - 1
		if isText(a) && isText(b) {
			for first > 1 && isText(c.Get(first-1)) {
				first--
			}
			c.Replace(first, c.join(first, last))
		} else {
			h := handler("__concat", a, b)
			switch {
			case h != lua.LNil:
				c.Replace(first, c.apply(h, a, b))
			case isText(a):
				panic(c.operandError("concatenate", b, last-1))
			default:
				panic(c.operandError("concatenate", a, first-1))
			}
		}
		last = first
	}
	return c.give(c.Get(1))
}

func (c call) join(first, last int) lua.LValue {
	parts, size := make([]string, 0, 8), 0
	for i := first; i <= last; i++ {
		s, _ := toText(c.Get(i))
		parts, size = append(parts, s), size+len(s)
	}
	c.r.spend(size)
	return lua.LString(strings.Join(parts, ""))
}

func loopBound(c call) int {
	f, ok := toNumber(c.Get(1))
	if !ok {
		panic(c.errorf("'for' %s must be a number", c.Get(2).String()))
	}
	return c.give(lua.LNumber(f))
}

// builder returns a function that adds keys and values to a new table and
// returns itself. Given no arguments, it returns the table.
func builder(c call) int {
	t := newTable(0)
	var add *lua.LFunction
	add = operator(func(c call) int {
		if c.GetTop() == 0 {
			return c.give(t)
		}
		for i := 1; i < c.GetTop(); i += 2 {
			c.set(t, c.Get(i), c.Get(i+1))
		}
		return c.give(add)
	})
	return c.give(add)
}

// numbered turns n, a, b into n, a, n+1, b, n+2. The odd one keeps a builder from taking the call for its last.
func numbered(c call) int {
	key, top := c.Get(1).(lua.LNumber), c.GetTop()
	for i := 2; i <= top; i++ {
		c.give(key, c.Get(i))
		key++
	}
	c.Push(key)
	return c.GetTop() - top
}
