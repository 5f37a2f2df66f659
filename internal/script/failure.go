package script

import (
	"fmt"
	"runtime/debug"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const stackOverflow = "stack overflow"

// A failure is a Lua error. Go functions raise one by panicking with it, and protect catches it.
type failure struct {
	value lua.LValue
	chunk *chunk // of the Lua that was running, if any was
	line  int
}

func failWith(message string) *failure { return &failure{value: lua.LString(message)} }

// replyError is an error that reaches the client as it is, with no place before it.
func replyError(reply string) *failure { return &failure{value: errorTable(reply)} }

func errorTable(reply string) *lua.LTable { return tagged("err", lua.LString(reply)) }

// errorText returns the reply that a table stands for, if it stands for an error.
func errorText(v lua.LValue) (string, bool) {
	t, ok := v.(*lua.LTable)
	if !ok {
		return "", false
	}
	return toText(t.RawGetString("err"))
}

// reply words a failure that nothing caught.
func (f *failure) reply(sha string) string {
	text, ok := errorText(f.value)
	switch {
	case ok:
	case f.value.Type() == lua.LTTable:
		text = "ERR unknown error"
	default:
		text = "ERR " + display(f.value)
	}
	if f.chunk == nil {
		return shorten(text)
	}
	return fmt.Sprintf("%s script: %s, on %s:%d.", shorten(text), sha, shorten(f.chunk.source), f.line)
}

// shorten cuts a script's text down for an error or a status, which is copied where no meter sees.
func shorten(text string) string {
	const maxLineBytes = 1 << 20
	return beforeZero(text[:min(len(text), maxLineBytes)])
}

// frame returns the function that is level calls above the running one, and its line.
func (c call) frame(level int) (f *lua.LFunction, line int) {
	info, ok := c.GetStack(level)
	if !ok {
		return nil, 0
	}
	v, _ := c.GetInfo("fl", info, nil)
	f, _ = v.(*lua.LFunction)
	return f, info.CurrentLine
}

// caller is frame as a script counts, passing over operators. The chunk is nil unless the function is Lua.
func (c call) caller(level int) (*chunk, site) {
	for i := min(level, 1); ; i++ {
		f, line := c.frame(i)
		switch {
		case f == nil:
			return nil, site{}
		case f.Env == operatorMark:
		case level > 1:
			level--
		case f.IsG:
			return nil, site{}
		default:
			return chunkOf(f), chunkOf(f).site(line)
		}
	}
}

func (c call) errorAt(level int, message string) *failure {
	c.r.spend(len(message))
	if ch, s := c.caller(level); ch != nil {
		message = fmt.Sprintf("%s:%d: %s", ch.name(), s.line, message)
	}
	return failWith(message)
}

// errorf blames the line that called the running function.
func (c call) errorf(format string, args ...any) *failure {
	return c.errorAt(1, fmt.Sprintf(format, args...))
}

// runtimeError blames the running line. Inside a library function there is none.
func (c call) runtimeError(message string) *failure { return c.errorAt(0, message) }

func (c call) operandError(verb string, v lua.LValue, operand int) *failure {
	_, s := c.caller(0)
	what := "a " + v.Type().String() + " value"
	if from := s.operand(operand); from.kind != "" {
		what = fmt.Sprintf("%s '%s' (%s)", from.kind, from.name, what)
	}
	return c.runtimeError("attempt to " + verb + " " + what)
}

func (c call) argError(n int, problem string) *failure {
	_, s := c.caller(1)
	callee := s.operand(0)
	switch callee.kind {
	case "":
		callee.name = "?"
	case "method":
		if n--; n == 0 {
			return c.errorf("calling '%s' on bad self (%s)", callee.name, problem)
		}
	}
	return c.errorf("bad argument #%d to '%s' (%s)", n, callee.name, problem)
}

func (c call) typeError(n int, want string) *failure {
	got := "no value"
	if n <= c.GetTop() {
		got = c.Get(n).Type().String()
	}
	return c.argError(n, want+" expected, got "+got)
}

// explain turns any panic into a failure, while the Lua stack is still as it was.
func (c call) explain(p any) *failure {
	var f *failure
	switch p := p.(type) {
	case *failure:
		f = p
	case *lua.ApiError:
		_, message, _ := strings.Cut(p.Object.String(), " ") // what comes before is its idea of the place
		f = c.translate(message)
	default:
		f = c.fault(p)
	}
	if f.chunk == nil {
		// Redis looks no further than the caller of a library function.
		for level := range 2 {
			if ch, s := c.caller(level); ch != nil {
				return &failure{f.value, ch, s.line}
			}
		}
	}
	return f
}

// fault handles a panic that is no Lua error. All but one are bugs, here or in
// the Host, and a script must not catch one and carry on with a command half done.
func (c call) fault(p any) *failure {
	if p == "lua callstack overflow" {
		return c.runtimeError(stackOverflow)
	}
	c.r.logger.Error("a script met an internal error", "script", c.r.script.SHA, "panic", p, "stack", string(debug.Stack()))
	c.r.stop("ERR Script stopped by an internal error; see the server's log")
	return c.r.stopFailure()
}

// translate gives Lua's words for an error of the interpreter's own. Wrong
// operands can only be tables here, since other values have primitiveHandlers.
func (c call) translate(message string) *failure {
	switch {
	case message == "attempt to call a non-function object":
		return c.operandError("call", operatorMark, 0)
	case message == "__unm undefined", strings.HasPrefix(message, "cannot perform"):
		return c.operandError("perform arithmetic on", operatorMark, 0)
	case message == "registry overflow":
		message = stackOverflow
	}
	if types, ok := strings.CutPrefix(message, "attempt to compare "); ok {
		if a, b, _ := strings.Cut(types, " with "); a == b {
			message = "attempt to compare two " + a + " values"
		}
	}
	return c.runtimeError(strings.Replace(message, "too many recursions", "loop", 1))
}
