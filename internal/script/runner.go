package script

import (
	"log/slog"
	"runtime"

	lua "github.com/yuin/gopher-lua"

	"github.com/laurel/laurel/internal/resp"
)

// A Host runs the commands that a script calls.
type Host interface {
	// Call runs one command and returns its reply, an error too, as RESP.
	// The arguments and the reply stay valid until the next Call.
	Call(args [][]byte, resp3 bool) (reply []byte)
}

// A Gate is a Host that knows what the script's caller may do. With any other Host, it may do everything.
type Gate interface {
	// Permits reports whether there is such a command, and whether the script's caller may run it.
	Permits(args [][]byte) (known, permitted bool)

	// MayLog reports whether redis.log writes anything.
	MayLog() bool
}

// A Runner runs scripts, one at a time. Nothing passes from one to the next
// but the place in math.random's sequence, as in Redis.
type Runner struct {
	meter
	run
	logger *slog.Logger
	random rand48

	root       *lua.LState
	threads    [maxNesting]*lua.LState // one for each depth of pcall
	keys, args input
	command    command
}

// A run is what lasts for one Run.
type run struct {
	script *Script
	host   Host
	out    *resp.Writer

	allGlobals *lua.LTable  // with KEYS and ARGV, once the script has looked in _G
	resp3      bool         // as redis.setresp chose
	json       *jsonOptions // once the script has used cjson
	nesting    int
	caught     *failure // on its way from guard to protect
	coroutines map[*lua.LState]*coroutine
	running    *coroutine
}

// NewRunner returns a Runner whose redis.log writes to logger.
func NewRunner(logger *slog.Logger) *Runner {
	return &Runner{
		meter: meter{limit: maxMemory}, logger: logger, random: firstRandom,
		root: newRoot(), keys: newInput(), args: newInput(),
	}
}

// Run runs s and writes exactly one reply to out, which is an error if s fails.
func (r *Runner) Run(s *Script, keys, args [][]byte, host Host, out *resp.Writer) {
	r.start()
	r.run = run{script: s, host: host, out: out}
	r.keys.fill(keys)
	r.args.fill(args)
	before := out.Buf
	thread := r.spareThread()
	thread.Push(runMain)
	r.nesting++
	if f := r.protect(thread); f != nil {
		out.Buf = before
		out.Error(f.reply(s.SHA))
	}
	r.finish()
}

// Stop makes the Run that is under way end soon, as if it had raised an error
// that no pcall can catch. Any goroutine may call it. A Run that starts later is not affected.
func (r *Runner) Stop(reply string) { r.stop(reply) }

// runMain includes writing the reply, which can run out of memory or be stopped like the rest.
var runMain = native(func(c call) int {
	c.r.write(c.apply(c.r.script.main), 0)
	return 0
})

func (r *Runner) finish() {
	for _, co := range r.coroutines {
		co.abandon()
	}
	r.run = run{}
	r.keys.reset()
	r.args.reset()
	if r.floor == 0 {
		return // it was too short to have left much behind
	}
	r.keys, r.args, r.command = newInput(), newInput(), command{}
	if r.peak > r.limit/32 {
		clear(r.threads[:]) // their dead frames still refer to the script's values
	}
	if r.peak > r.limit/4 {
		runtime.GC() // or the next script could take its own limit on top of this one's garbage
	}
}
