package script

import (
	"context"
	"log/slog"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/laurel/laurel/internal/number"
)

var redisLibrary = library{
	"call":          func(c call) int { return redisCall(c, true) },
	"pcall":         func(c call) int { return redisCall(c, false) },
	"acl_check_cmd": redisCheckCommand,
	"error_reply": replyMaker(func(text string) lua.LValue {
		return errorTable(withCode(strings.TrimPrefix(text, "-")))
	}),
	"status_reply":       replyMaker(func(text string) lua.LValue { return tagged("ok", lua.LString(text)) }),
	"sha1hex":            redisSHA1,
	"log":                redisLog,
	"setresp":            redisSetResp,
	"set_repl":           redisSetRepl,
	"replicate_commands": func(c call) int { return c.give(lua.LTrue) },
	// These two answer as they do when Redis's debugger is off.
	"breakpoint": func(c call) int { return c.give(lua.LFalse) },
	"debug":      func(call) int { return 0 },
}

const replicateAll = 3

var redisConstants = fields{
	"REDIS_VERSION":     lua.LString("7.2.4"),
	"REDIS_VERSION_NUM": lua.LNumber(0x07_02_04),
	"LOG_DEBUG":         lua.LNumber(0),
	"LOG_VERBOSE":       lua.LNumber(1),
	"LOG_NOTICE":        lua.LNumber(2),
	"LOG_WARNING":       lua.LNumber(3),
	"REPL_NONE":         lua.LNumber(0),
	"REPL_AOF":          lua.LNumber(1),
	"REPL_SLAVE":        lua.LNumber(2),
	"REPL_REPLICA":      lua.LNumber(2),
	"REPL_ALL":          lua.LNumber(replicateAll),
}

// logLevels is indexed by the LOG_ constants.
var logLevels = [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}

// A command holds the arguments for the Host, in memory that the next one uses again.
type command struct {
	args  [][]byte
	bytes []byte
}

// command returns the call's arguments as a command, or else an error reply.
func (c call) command() (args [][]byte, problem string) {
	if c.GetTop() == 0 {
		return nil, "ERR Please specify at least one argument for this redis lib call"
	}
	size := 0
	for i := range c.GetTop() {
		s, _ := c.Get(i + 1).(lua.LString)
		size += max(len(s), number.MaxLen)
	}
	args, b := c.r.command.args[:0], c.r.grow(c.r.command.bytes[:0], size)
	for i := range c.GetTop() {
		start := len(b)
		switch v := c.Get(i + 1).(type) {
		case lua.LString:
			b = append(b, v...)
		case lua.LNumber:
			b = b[:start+putArgument(b[start:cap(b)], float64(v))]
		default:
			return nil, "ERR Lua redis lib command arguments must be strings or integers"
		}
		args = append(args, b[start:len(b):len(b)])
	}
	c.r.command = command{args, b}
	return args, ""
}

// putArgument prints a number with all its digits, where tostring keeps fourteen.
func putArgument(b []byte, f float64) int {
	switch {
	case math.IsNaN(f):
		return copy(b, nonFinite(f))
	case f == 0:
		return copy(b, "0")
	}
	return number.PutFloat(b, f)
}

func redisCall(c call, raises bool) int {
	args, problem := c.command()
	var result lua.LValue
	failed := true
	if problem == "" {
		reply := c.r.host.Call(args, c.r.resp3)
		result, _ = c.read(reply)
		failed = reply[0] == '-'
	} else {
		result = errorTable(problem)
	}
	if failed && raises {
		panic(&failure{value: result})
	}
	return c.give(result)
}

func redisCheckCommand(c call) int {
	args, problem := c.command()
	if problem != "" {
		panic(replyError(problem))
	}
	known, permitted := true, true
	if gate, ok := c.r.host.(Gate); ok {
		known, permitted = gate.Permits(args)
	}
	if !known {
		panic(replyError("ERR Invalid command passed to redis.acl_check_cmd()"))
	}
	return c.give(lua.LBool(permitted))
}

func replyMaker(build func(text string) lua.LValue) func(call) int {
	return func(c call) int {
		text, ok := c.Get(1).(lua.LString)
		if !ok || c.GetTop() != 1 {
			return c.give(errorTable("ERR wrong number or type of arguments"))
		}
		c.r.spend(len(text))
		return c.give(build(string(text)))
	}
}

func redisSHA1(c call) int {
	if c.GetTop() != 1 {
		panic(replyError("ERR wrong number of arguments"))
	}
	text, _ := toText(c.Get(1))
	return c.give(lua.LString(digest(c.r.append(nil, text))))
}

func redisLog(c call) int {
	const maxLogBytes = 1024 // as in Redis
	if c.GetTop() < 2 {
		panic(replyError("ERR redis.log() requires two arguments or more."))
	}
	if _, ok := toNumber(c.Get(1)); !ok {
		panic(replyError("ERR First argument must be a number (log level)."))
	}
	level := c.int(1)
	if level < 0 || level >= len(logLevels) {
		panic(replyError("ERR Invalid debug level."))
	}
	var line []byte
	for i := 2; i <= c.GetTop() && len(line) < maxLogBytes; i++ {
		if word, ok := toText(c.Get(i)); ok {
			line = append(append(line, word[:min(len(word), maxLogBytes-len(line))]...), ' ')
		}
	}
	if gate, ok := c.r.host.(Gate); !ok || gate.MayLog() {
		c.r.logger.Log(context.Background(), logLevels[level], strings.TrimSuffix(string(line), " "), "script", c.r.script.SHA)
	}
	return 0
}

// setting returns the one argument of a function that changes a setting.
func (c call) setting(function string) int64 {
	if c.GetTop() != 1 {
		panic(replyError("ERR redis." + function + "() requires one argument."))
	}
	f, _ := toNumber(c.Get(1))
	return truncate(f)
}

func redisSetResp(c call) int {
	version := c.setting("setresp")
	if version != 2 && version != 3 {
		panic(replyError("ERR RESP version must be 2 or 3."))
	}
	c.r.resp3 = version == 3
	return 0
}

// redisSetRepl only checks its argument. A write left out of the log would be lost in a crash.
func redisSetRepl(c call) int {
	if c.setting("set_repl")&^replicateAll != 0 {
		panic(replyError("ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE."))
	}
	return 0
}
