package script

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"
)

// maxDataDepth bounds the Go stack that JSON and MessagePack take, whatever depth a script allows.
const maxDataDepth = 8000

var jsonNull = &lua.LUserData{}

// jsonOptions are the settings of one cjson table.
type jsonOptions struct {
	encodeDepth, decodeDepth int
	precision                int
	// A list is too sparse if its last key is above both sparseSafe and sparseRatio times its count.
	sparseRatio, sparseSafe int

	sparseAsObject, keepBuffer, encodeInvalid, decodeInvalid jsonSwitch
}

// A jsonSwitch is "on" or "off". That for encoding infinities and NaN may also be "null".
type jsonSwitch string

var defaultJSON = jsonOptions{
	encodeDepth: 1000, decodeDepth: 1000, precision: printDigits, sparseRatio: 2, sparseSafe: 10,
	sparseAsObject: "off", keepBuffer: "on", encodeInvalid: "off", decodeInvalid: "on",
}

func (r *Runner) jsonOptions() *jsonOptions {
	if r.json == nil {
		r.json = new(defaultJSON)
	}
	return r.json
}

func jsonTable(options func(*Runner) *jsonOptions) *lua.LTable {
	setter := func(most int, set func(call, *jsonOptions) int) func(call) int {
		return func(c call) int {
			if c.GetTop() > most {
				panic(c.argError(most+1, "found too many arguments"))
			}
			c.SetTop(most)
			return set(c, options(c.r))
		}
	}
	converter := func(convert func(call, *jsonOptions) int) func(call) int {
		return func(c call) int {
			if c.GetTop() != 1 {
				panic(c.argError(1, "expected 1 argument"))
			}
			return convert(c, options(c.r))
		}
	}
	return library{
		"encode":                  converter(jsonEncode),
		"decode":                  converter(jsonDecode),
		"encode_max_depth":        setter(1, func(c call, o *jsonOptions) int { return c.setInt(1, &o.encodeDepth, 1, math.MaxInt32) }),
		"decode_max_depth":        setter(1, func(c call, o *jsonOptions) int { return c.setInt(1, &o.decodeDepth, 1, math.MaxInt32) }),
		"encode_number_precision": setter(1, func(c call, o *jsonOptions) int { return c.setInt(1, &o.precision, 1, printDigits) }),
		"encode_keep_buffer":      setter(1, func(c call, o *jsonOptions) int { return c.setSwitch(&o.keepBuffer, false) }),
		"encode_invalid_numbers":  setter(1, func(c call, o *jsonOptions) int { return c.setSwitch(&o.encodeInvalid, true) }),
		"decode_invalid_numbers":  setter(1, func(c call, o *jsonOptions) int { return c.setSwitch(&o.decodeInvalid, false) }),
		"encode_sparse_array": setter(3, func(c call, o *jsonOptions) int {
			return c.setSwitch(&o.sparseAsObject, false) +
				c.setInt(2, &o.sparseRatio, 0, math.MaxInt32) + c.setInt(3, &o.sparseSafe, 0, math.MaxInt32)
		}),
		"new": func(c call) int {
			c.r.spend(8 * stepBytes)
			own := new(defaultJSON)
			return c.give(jsonTable(func(*Runner) *jsonOptions { return own }))
		},
	}.table(fields{"null": jsonNull, "_NAME": lua.LString("cjson"), "_VERSION": lua.LString("2.1.0")})
}

// setInt and setSwitch change a setting if there is an argument for it, and give its value.
func (c call) setInt(n int, setting *int, least, most int) int {
	v := c.intOr(n, *setting)
	if v < least || v > most {
		panic(c.argError(1, fmt.Sprintf("expected integer between %d and %d", least, most)))
	}
	*setting = v
	return c.give(lua.LNumber(v))
}

func (c call) setSwitch(setting *jsonSwitch, mayBeNull bool) int {
	switch c.Get(1) {
	case lua.LNil:
	case lua.LTrue:
		*setting = "on"
	case lua.LFalse:
		*setting = "off"
	default:
		word := c.text(1)
		if word != "on" && word != "off" && (word != "null" || !mayBeNull) {
			panic(c.argError(1, "invalid option '"+word+"'"))
		}
		*setting = jsonSwitch(word)
	}
	if *setting == "null" {
		return c.give(lua.LString(*setting))
	}
	return c.give(lua.LBool(*setting == "on"))
}

var jsonEscapes = func() [256]string {
	escapes := [256]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`, 0x7f: `\u007f`}
	for b := range ' ' {
		if escapes[b] == "" {
			escapes[b] = fmt.Sprintf(`\u%04x`, b)
		}
	}
	return escapes
}()

type jsonEncoder struct {
	*jsonOptions
	c   call
	out []byte
}

func jsonEncode(c call, options *jsonOptions) int {
	e := jsonEncoder{jsonOptions: options, c: c}
	e.value(c.Get(1), 1)
	return c.giveBytes(e.out)
}

func (e *jsonEncoder) put(s string) { e.out = e.c.r.append(e.out, s) }

func (e *jsonEncoder) refusal(v lua.LValue, reason string) *failure {
	return e.c.errorf("Cannot serialise %s: %s", v.Type(), reason)
}

func (e *jsonEncoder) value(v lua.LValue, depth int) {
	e.c.r.spend(valueBytes)
	switch v := v.(type) {
	case lua.LString:
		e.out = e.c.r.quote(e.out, string(v), &jsonEscapes)
	case lua.LNumber:
		e.number(v)
	case lua.LBool:
		e.put(v.String())
	case *lua.LNilType, *lua.LUserData:
		e.put("null")
	case *lua.LTable:
		e.table(v, depth)
	default:
		panic(e.refusal(v, "type not supported"))
	}
}

func (e *jsonEncoder) number(v lua.LNumber) {
	switch f := float64(v); {
	case !isFinite(f) && e.encodeInvalid == "off":
		panic(e.refusal(v, "must not be NaN or Inf"))
	case !isFinite(f) && e.encodeInvalid == "null":
		e.put("null")
	case math.IsNaN(f):
		e.put("nan")
	default:
		e.put(formatNumber(f, e.precision))
	}
}

func (e *jsonEncoder) table(t *lua.LTable, depth int) {
	if depth > min(e.encodeDepth, maxDataDepth) {
		panic(e.c.errorf("Cannot serialise, excessive nesting (%d)", depth))
	}
	count, last, isList := e.c.r.shape(t)
	if isList && e.sparseRatio > 0 && last > count*e.sparseRatio && last > e.sparseSafe {
		if isList = false; e.sparseAsObject == "off" {
			panic(e.refusal(t, "excessively sparse array"))
		}
	}
	if !isList || count == 0 {
		e.object(t, depth)
		return
	}
	separator := "["
	for i := range last {
		e.put(separator)
		e.value(getAt(t, i+1), depth+1)
		separator = ","
	}
	e.put("]")
}

func (e *jsonEncoder) object(t *lua.LTable, depth int) {
	e.put("{")
	separator := ""
	for key, v := range e.c.r.entries(t) {
		e.put(separator)
		switch key := key.(type) {
		case lua.LString:
			e.value(key, depth)
		case lua.LNumber:
			e.put(`"`)
			e.number(key)
			e.put(`"`)
		default:
			panic(e.refusal(key, "table key must be a number or string"))
		}
		e.put(":")
		e.value(v, depth+1)
		separator = ","
	}
	e.put("}")
}
