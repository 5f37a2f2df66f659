package script

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var baseLibrary = library{
	"assert":         baseAssert,
	"error":          baseError,
	"pcall":          basePcall,
	"xpcall":         baseXpcall,
	"type":           func(c call) int { return c.give(lua.LString(c.value(1).Type().String())) },
	"tostring":       baseToString,
	"tonumber":       baseToNumber,
	"select":         baseSelect,
	"unpack":         baseUnpack,
	"next":           baseNext,
	"pairs":          func(c call) int { return c.give(nextEntry, c.table(1), lua.LNil) },
	"ipairs":         func(c call) int { return c.give(nextItem, c.table(1), lua.LNumber(0)) },
	"rawequal":       func(c call) int { return c.give(lua.LBool(c.value(1) == c.value(2))) },
	"rawget":         func(c call) int { return c.give(get(c.r.contents(c.table(1)), c.value(2))) },
	"rawset":         baseRawSet,
	"getmetatable":   baseGetMetatable,
	"setmetatable":   baseSetMetatable,
	"loadstring":     func(c call) int { return c.load(c.text(1), c.textOr(2, c.text(1))) },
	"load":           baseLoad,
	"collectgarbage": baseCollectGarbage,
	"gcinfo":         func(c call) int { return c.give(lua.LNumber(c.r.used() >> 10)) },
}

var (
	nextEntry = native(baseNext)
	nextItem  = native(func(c call) int {
		i := c.int(2) + 1
		if v := getAt(c.table(1), i); v != lua.LNil {
			return c.give(lua.LNumber(i), v)
		}
		return 0
	})
)

func baseAssert(c call) int {
	if lua.LVIsFalse(c.value(1)) {
		panic(c.errorAt(1, beforeZero(c.textOr(2, "assertion failed!"))))
	}
	return c.GetTop()
}

func baseError(c call) int {
	level := c.intOr(2, 1)
	if message, ok := toText(c.Get(1)); ok && level > 0 {
		panic(c.errorAt(level, message))
	}
	panic(&failure{value: c.Get(1)})
}

func basePcall(c call) int {
	c.value(1)
	c.Insert(lua.LTrue, 1)
	f := c.try(c.GetTop() - 2)
	if f == nil {
		return c.GetTop()
	}
	// Redis's errors became tables in version 7, and its pcall hides that from older scripts.
	if text, ok := errorText(f.value); ok {
		return c.give(lua.LFalse, lua.LString(text))
	}
	return c.give(lua.LFalse, f.value)
}

// baseXpcall calls the handler after the stack has unwound, which only a debug library could tell.
func baseXpcall(c call) int {
	handler, body := c.value(2), c.Get(1)
	c.SetTop(0)
	c.give(lua.LTrue, body)
	f := c.try(0)
	if f == nil {
		return c.GetTop()
	}
	c.give(handler, f.value)
	if c.try(1) != nil {
		return c.give(lua.LFalse, lua.LString("error in error handling"))
	}
	return c.give(lua.LFalse, c.Get(2))
}

func baseToString(c call) int {
	v := c.value(1)
	if h := handler("__tostring", v); h != lua.LNil {
		return c.give(c.apply(h, v))
	}
	return c.give(lua.LString(display(v)))
}

func baseToNumber(c call) int {
	var f float64
	var ok bool
	if base := c.intOr(2, 10); base == 10 {
		f, ok = toNumber(c.value(1))
	} else {
		text := c.text(1)
		if base < 2 || base > 36 {
			panic(c.argError(2, "base out of range"))
		}
		f, ok = parseInBase(text, base)
	}
	if !ok {
		return c.give(lua.LNil)
	}
	return c.give(lua.LNumber(f))
}

// parseInBase is C's strtoul, in which a negative number wraps around.
func parseInBase(text string, base int) (float64, bool) {
	digits, sign := cutSign(trimSpace(beforeZero(text)))
	if base == 16 && len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		digits = digits[2:]
	}
	v, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrRange) {
		return math.MaxUint64, true
	}
	if sign < 0 {
		v = -v
	}
	return float64(v), err == nil
}

func baseSelect(c call) int {
	top := c.GetTop()
	if s, ok := c.Get(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return c.give(lua.LNumber(top - 1))
	}
	i := min(c.int(1), top)
	if i < 0 {
		i += top
	}
	if i < 1 {
		panic(c.argError(1, "index out of range"))
	}
	return top - i
}

func baseUnpack(c call) int {
	t := c.table(1)
	first, last := c.intOr(2, 1), c.intOr(3, t.Len())
	n := max(last-first+1, 0)
	if !c.hasRoom(n) {
		panic(c.errorf("too many results to unpack"))
	}
	c.r.spend(n * valueBytes)
	for i := range n {
		c.Push(getAt(t, first+i))
	}
	return n
}

func baseNext(c call) int {
	key, v := next(c.r.contents(c.table(1)), c.Get(2))
	if key == lua.LNil {
		return c.give(lua.LNil)
	}
	return c.give(key, v)
}

func baseRawSet(c call) int {
	t, key, v := c.table(1), c.value(2), c.value(3)
	c.set(c.writable(1), key, v)
	return c.give(t)
}

func baseGetMetatable(c call) int {
	switch v := c.value(1).(type) {
	case lua.LString:
		return c.give(stringMetaFace)
	case *lua.LTable:
		if v == globalsFace {
			return c.give(globalsMetaFace)
		}
		if !isFrozen(v) {
			return c.give(c.GetMetatable(v))
		}
	}
	return c.give(lua.LNil)
}

func baseSetMetatable(c call) int {
	t, meta := c.table(1), c.Get(2)
	if c.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		panic(c.argError(2, "nil or table expected"))
	}
	if handler("__metatable", t) != lua.LNil {
		panic(c.errorf("cannot change a protected metatable"))
	}
	c.writable(1).Metatable = meta
	return c.give(t)
}

func (c call) load(text, source string) int {
	const treeBytesPerByte = 100
	c.r.spend(min(len(text), maxSourceBytes) * treeBytesPerByte)
	main, err := compile(text, source)
	if err != nil {
		return c.give(lua.LNil, lua.LString(err.Error()))
	}
	return c.give(main)
}

func baseLoad(c call) int {
	reader, source := c.function(1), c.textOr(2, "=(load)")
	var text []byte
	for len(text) <= maxSourceBytes {
		c.SetTop(0)
		c.Push(reader)
		if f := c.try(0); f != nil {
			return c.give(lua.LNil, f.value)
		}
		piece, ok := toText(c.Get(1))
		if !ok && !c.absent(1) {
			return c.give(lua.LNil, c.errorf("reader function must return a string").value)
		}
		if piece == "" {
			break
		}
		text = append(text, piece[:min(len(piece), maxSourceBytes+1)]...)
	}
	return c.load(string(text), source)
}

// baseCollectGarbage leaves Go's collector alone, since it serves the whole server.
func baseCollectGarbage(c call) int {
	const defaultPace = 200
	switch option := c.textOr(1, "collect"); option {
	case "collect", "stop", "restart":
		return c.give(lua.LNumber(0))
	case "count":
		return c.give(lua.LNumber(c.r.used()) / 1024)
	case "step":
		return c.give(lua.LTrue)
	case "setpause", "setstepmul":
		return c.give(lua.LNumber(defaultPace))
	default:
		panic(c.argError(1, "invalid option '"+option+"'"))
	}
}
