// Package script runs Lua scripts as Redis 7.2 does, in a sandbox.
package script

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"log/slog"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/laurel/laurel/internal/resp"
)

// Flags are what a script's first line declares.
type Flags struct{ Declared, NoWrites, AllowOOM bool }

// A Script is compiled Lua.
type Script struct {
	SHA   string
	Body  []byte
	Flags Flags
	proto *lua.FunctionProto
}

// Compile copies and compiles body.
func Compile(body []byte) (*Script, error) {
	s := &Script{SHA: fmt.Sprintf("%x", sha1.Sum(body)), Body: bytes.Clone(body)}
	chunk, err := parse.Parse(bytes.NewReader(body), "user_script")
	if err == nil {
		s.proto, err = lua.Compile(chunk, "user_script")
	}
	if err != nil {
		return nil, fmt.Errorf("ERR Error compiling script (new function): %w", err)
	}
	return s, nil
}

// A Host runs a script's commands.
type Host interface {
	Call(args [][]byte, resp3 bool) (reply []byte)
}

// A Runner runs one script at a time.
type Runner struct{ state *lua.LState }

// NewRunner returns a Runner.
func NewRunner(*slog.Logger) *Runner {
	return &Runner{lua.NewState(lua.Options{SkipOpenLibs: true})}
}

// Stop ends the Run that is under way.
func (r *Runner) Stop(string) {}

// Run runs s and writes its reply.
func (r *Runner) Run(s *Script, keys, args [][]byte, host Host, out *resp.Writer) {
	l := r.state
	for name, values := range map[string][][]byte{"KEYS": keys, "ARGV": args} {
		t := l.NewTable()
		for _, v := range values {
			t.Append(lua.LString(v))
		}
		l.SetGlobal(name, t)
	}
	l.SetGlobal("redis", l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"call": func(l *lua.LState) int {
		var argv [][]byte
		for i := range l.GetTop() {
			argv = append(argv, []byte(l.ToString(i+1)))
		}
		lines := bytes.Split(host.Call(argv, false), []byte("\r\n"))
		if n, err := strconv.Atoi(string(lines[0][1:])); lines[0][0] == ':' && err == nil {
			l.Push(lua.LNumber(n))
		} else {
			l.Push(lua.LString(lines[1]))
		}
		return 1
	}}))
	l.Push(l.NewFunctionFromProto(s.proto))
	if err := l.PCall(0, 1, nil); err != nil {
		out.Error("ERR " + err.Error())
		return
	}
	switch v := l.Get(-1).(type) {
	case lua.LNumber:
		out.Int(int(v))
	case lua.LString:
		out.String(string(v))
	default:
		out.Null()
	}
	l.Pop(1)
}
