package script

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

var coroutineLibrary = library{
	"create":  func(c call) int { return c.give(c.newCoroutine()) },
	"resume":  coroutineResume,
	"wrap":    coroutineWrap,
	"yield":   coroutineYield,
	"status":  func(c call) int { return c.give(lua.LString(c.r.status(c.thread(1)))) },
	"running": coroutineRunning,
}

// A coroutine runs on one of Go's, because gopher-lua's own lose values and
// mistake a yield for a return. Values pass both ways on top of its thread.
type coroutine struct {
	thread  *lua.LState
	active  bool // it is running, or waits for one that it resumed
	failure *failure

	proceed func() (struct{}, bool)
	yield   func(struct{}) bool
	abandon func()
}

func (c call) newCoroutine() *lua.LState {
	body, ok := c.Get(1).(*lua.LFunction)
	if !ok || body.IsG {
		panic(c.argError(1, "Lua function expected"))
	}
	r := c.r
	r.spend(threadBytes)
	co := &coroutine{thread: r.newThread()}
	co.thread.Push(body)
	co.proceed, co.abandon = iter.Pull(func(yield func(struct{}) bool) {
		co.yield = yield
		co.failure = r.protect(co.thread)
	})
	if r.coroutines == nil {
		r.coroutines = map[*lua.LState]*coroutine{}
	}
	r.coroutines[co.thread] = co
	return co.thread
}

func (c call) thread(n int) *lua.LState {
	thread, ok := c.Get(n).(*lua.LState)
	if !ok {
		panic(c.argError(n, "coroutine expected"))
	}
	return thread
}

func (r *Runner) status(thread *lua.LState) string {
	switch co := r.coroutines[thread]; {
	case co == nil:
		return "dead"
	case co == r.running:
		return "running"
	case co.active:
		return "normal"
	}
	return "suspended"
}

// resume replaces the top n values with those that the coroutine yields or returns.
func (c call) resume(thread *lua.LState, n int) *failure {
	r := c.r
	if status := r.status(thread); status != "suspended" {
		return failWith("cannot resume " + status + " coroutine")
	}
	if r.nesting == maxNesting {
		return failWith(tooNested)
	}
	c.XMoveTo(thread, n)
	co, outer := r.coroutines[thread], r.running
	r.running, r.nesting, co.active = co, r.nesting+1, true
	_, alive := co.proceed()
	r.running, r.nesting, co.active = outer, r.nesting-1, false
	if !alive {
		delete(r.coroutines, thread)
	}
	r.passStop(co.failure)
	thread.XMoveTo(c.LState, thread.GetTop())
	return co.failure
}

func coroutineResume(c call) int {
	if f := c.resume(c.thread(1), c.GetTop()-1); f != nil {
		return c.give(lua.LFalse, f.value)
	}
	c.Replace(1, lua.LTrue)
	return c.GetTop()
}

func coroutineWrap(c call) int {
	thread := c.newCoroutine()
	return c.give(native(func(c call) int {
		f := c.resume(thread, c.GetTop())
		if f == nil {
			return c.GetTop()
		}
		if message, ok := toText(f.value); ok {
			panic(c.errorAt(1, message))
		}
		panic(&failure{value: f.value})
	}))
}

func coroutineYield(c call) int {
	co := c.r.running
	if co == nil || co.thread != c.LState {
		panic(failWith("attempt to yield across metamethod/C-call boundary"))
	}
	if !co.yield(struct{}{}) {
		panic(failWith("the script has ended"))
	}
	return c.GetTop()
}

func coroutineRunning(c call) int {
	if c.r.running == nil {
		return c.give(lua.LNil)
	}
	return c.give(c.r.running.thread)
}
