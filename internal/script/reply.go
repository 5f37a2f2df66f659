package script

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/laurel/laurel/internal/number"
)

const (
	// maxReplyDepth is where Redis runs out of Lua stack in a table that contains itself.
	maxReplyDepth = 7995
	// A map or a set takes that many places on Redis's stack, to a list's one.
	keyedDepth = 4
	// replyRoom is what a Writer wants free, beside the text, to write a value without growing.
	replyRoom = 2 * number.MaxLen
)

// read converts the reply at the start of b to Lua, and returns what follows it.
func (c call) read(b []byte) (v lua.LValue, rest []byte) {
	c.r.step()
	end := bytes.IndexByte(b, '\r')
	kind, line, rest := b[0], b[1:end], b[end+2:]
	switch kind {
	case '+':
		return tagged("ok", lua.LString(line)), rest
	case '-':
		t := errorTable(withCode(string(line)))
		t.RawSetString("ignore_error_stats_update", lua.LTrue)
		return t, rest
	case '_':
		return lua.LNil, rest
	case '#':
		return lua.LBool(line[0] == 't'), rest
	case ',':
		f, _ := parseNumber(string(line))
		return tagged("double", lua.LNumber(f)), rest
	case '(':
		return tagged("big_number", lua.LString(line)), rest
	}
	whole, _ := number.ParseInt(line)
	switch n := int(whole); {
	case kind == ':':
		return lua.LNumber(whole), rest
	case n < 0:
		return lua.LFalse, rest
	case kind == '$':
		c.r.spend(n)
		return lua.LString(rest[:n]), rest[n+2:]
	case kind == '=':
		format, text, _ := strings.Cut(string(rest[:n]), ":")
		return tagged("verbatim_string", record(fields{"format": lua.LString(format), "string": lua.LString(text)})), rest[n+2:]
	case kind == '%' || kind == '~':
		return c.readKeyed(kind, n, rest)
	default:
		c.r.spend(n * valueBytes)
		list := newTable(n)
		for i := range n {
			v, rest = c.read(rest)
			c.setAt(list, i+1, v)
		}
		return list, rest
	}
}

func (c call) readKeyed(kind byte, n int, b []byte) (lua.LValue, []byte) {
	t, name := newTable(0), "set"
	if kind == '%' {
		name = "map"
	}
	for range n {
		var key lua.LValue
		v := lua.LValue(lua.LTrue)
		if key, b = c.read(b); kind == '%' {
			v, b = c.read(b)
		}
		c.set(t, key, v)
	}
	return tagged(name, t), b
}

// withCode makes sure that an error starts with a code, which any first word of several is taken for.
func withCode(text string) string {
	code, message, ok := strings.Cut(shorten(text), " ")
	if !ok {
		code, message = "ERR", code
	}
	return code + " " + strings.Trim(message, "\r\n")
}

// write converts a script's result to a reply.
func (r *Runner) write(v lua.LValue, depth int) {
	r.step()
	r.makeRoom("")
	if depth >= maxReplyDepth {
		r.out.Error("ERR reached lua stack limit")
		return
	}
	switch v := v.(type) {
	case lua.LString:
		r.out.String(r.makeRoom(string(v)))
	case lua.LNumber:
		r.out.Int(int(truncate(float64(v))))
	case lua.LBool:
		r.writeBool(bool(v))
	case *lua.LTable:
		if !r.writeTagged(v, depth) {
			r.writeList(v, depth)
		}
	default:
		r.out.Null()
	}
}

// makeRoom grows the reply under the meter's eye, for text that is about to be written.
func (r *Runner) makeRoom(text string) string {
	r.out.Buf = r.grow(r.out.Buf, len(text)+replyRoom)
	return text
}

func (r *Runner) writeBool(v bool) {
	switch {
	case !r.resp3 && !v:
		r.out.Null()
	case !r.resp3 || !r.out.RESP3:
		r.out.Flag(v)
	case v:
		r.out.Buf = append(r.out.Buf, "#t\r\n"...)
	default:
		r.out.Buf = append(r.out.Buf, "#f\r\n"...)
	}
}

func (r *Runner) writeList(t *lua.LTable, depth int) {
	n := 0
	for t.RawGetInt(n+1) != lua.LNil {
		n++
	}
	r.out.Array(n)
	for i := range n {
		r.write(t.RawGetInt(i+1), depth+1)
	}
}

// writeTagged writes a table that has one of the fields by which a script asks for another kind of reply.
func (r *Runner) writeTagged(t *lua.LTable, depth int) bool {
	if text, ok := t.RawGetString("err").(lua.LString); ok {
		r.out.Error(r.makeRoom(strings.TrimRight(shorten(string(text)), "\r\n")))
	} else if text, ok := t.RawGetString("ok").(lua.LString); ok {
		r.out.Status(r.makeRoom(shorten(string(text))))
	} else if f, ok := t.RawGetString("double").(lua.LNumber); ok {
		r.writeDouble(float64(f))
	} else if digits, ok := t.RawGetString("big_number").(lua.LString); ok {
		r.writeLine('(', strings.NewReplacer("\r", " ", "\n", " ").Replace(shorten(string(digits))))
	} else if format, text, ok := verbatim(t); ok {
		r.writeVerbatim(format, text)
	} else if pairs, ok := t.RawGetString("map").(*lua.LTable); ok {
		n, _, _ := r.shape(pairs)
		r.out.Map(n)
		for key, v := range r.entries(pairs) {
			r.write(key, depth+keyedDepth)
			r.write(v, depth+keyedDepth-1)
		}
	} else if members, ok := t.RawGetString("set").(*lua.LTable); ok {
		n, _, _ := r.shape(members)
		r.out.Set(n)
		for key := range r.entries(members) {
			r.write(key, depth+keyedDepth-1)
		}
	} else {
		return false
	}
	return true
}

func (r *Runner) writeDouble(f float64) {
	if math.IsNaN(f) {
		r.writeLine(',', "nan")
	} else {
		r.out.Float(f)
	}
}

// writeLine writes one of RESP3's single lines, which are strings in RESP2.
func (r *Runner) writeLine(kind byte, text string) {
	if r.makeRoom(text); r.out.RESP3 {
		r.out.Buf = append(append(append(r.out.Buf, kind), text...), "\r\n"...)
	} else {
		r.out.String(text)
	}
}

func verbatim(t *lua.LTable) (format, text string, ok bool) {
	if t, ok = t.RawGetString("verbatim_string").(*lua.LTable); !ok {
		return "", "", false
	}
	f, hasFormat := t.RawGetString("format").(lua.LString)
	s, hasText := t.RawGetString("string").(lua.LString)
	return string(f), string(s), hasFormat && hasText
}

func (r *Runner) writeVerbatim(format, text string) {
	if r.makeRoom(text); !r.out.RESP3 {
		r.out.String(text)
		return
	}
	const formatBytes = 3
	format = (beforeZero(format[:min(len(format), formatBytes)]) + "   ")[:formatBytes]
	r.out.Buf = fmt.Appendf(r.out.Buf, "=%d\r\n%s:", formatBytes+1+len(text), format)
	r.out.Buf = append(append(r.out.Buf, text...), "\r\n"...)
}
