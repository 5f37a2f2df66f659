package script

import (
	"context"

	lua "github.com/yuin/gopher-lua"
)

// Each pcall and each coroutine has a thread, which is a Lua stack, to itself.
// On an error gopher-lua cuts every closure on the stack loose from the variables
// that it shares, so those that outlive the error must be on another.

const (
	maxNesting = 200 // of pcalls and coroutines, as in Lua

	// Lua allows this many calls. Through a metamethod each takes Go stack too,
	// so threads beyond the first few get less, and all together cannot overflow it.
	maxFrames      = 20_000
	deepThreads    = 4
	maxInnerFrames = 1000

	minRegisters = 256
	maxRegisters = 1 << 18 // a dozen for each of maxFrames
	registerStep = 8 << 10
	threadBytes  = 64 << 10 // about what a new one allocates
)

// A hook is the one way into the interpreter's loop, which asks its context for
// Done before each instruction. Unlike a real context, it costs a run nothing to set up.
type hook struct {
	context.Context
	r *Runner
}

func (h *hook) Done() <-chan struct{} {
	h.r.step()
	return nil
}

// newRoot returns the state from which threads get the metatables of primitive values.
func newRoot() *lua.LState {
	root := lua.NewState(lua.Options{
		SkipOpenLibs:        true,
		MinimizeStackMemory: true,
		RegistrySize:        minRegisters,
		RegistryMaxSize:     maxRegisters,
		RegistryGrowStep:    registerStep,
	})
	for _, v := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), opPass, root} {
		root.SetMetatable(v, primitiveMeta)
	}
	root.SetMetatable(lua.LString(""), stringMeta)
	root.G.MainThread = root // or it would keep the first thread, and all that that refers to
	return root
}

func (r *Runner) newThread() *lua.LState {
	r.root.Options.CallStackSize = maxFrames
	if r.nesting >= deepThreads {
		r.root.Options.CallStackSize = maxInnerFrames
	}
	thread, _ := r.root.NewThread()
	thread.SetContext(&hook{context.Background(), r})
	return thread
}

// spareThread returns an empty thread that no call is using.
func (r *Runner) spareThread() *lua.LState {
	if r.threads[r.nesting] == nil {
		r.threads[r.nesting] = r.newThread()
	}
	r.threads[r.nesting].SetTop(0)
	return r.threads[r.nesting]
}

const tooNested = "C stack overflow"

// try calls the function that lies under the top n values, and replaces them all with its results or nothing.
func (c call) try(n int) *failure {
	if c.r.nesting == maxNesting {
		c.Pop(n + 1)
		return failWith(tooNested)
	}
	thread := c.r.spareThread()
	c.XMoveTo(thread, n+1)
	c.r.nesting++
	f := c.r.protect(thread)
	c.r.nesting--
	c.r.passStop(f)
	thread.XMoveTo(c.LState, thread.GetTop())
	return f
}

// passStop raises a failure again if the script has been stopped, which it must not survive.
func (r *Runner) passStop(f *failure) {
	if f != nil && r.stopped.Load() != nil {
		panic(f)
	}
}

// protect calls the function at the bottom of a thread with the values above it, and leaves its results there.
func (r *Runner) protect(thread *lua.LState) *failure {
	thread.Insert(guard, 1)
	if thread.PCall(thread.GetTop()-1, lua.MultRet, nil) == nil {
		return nil
	}
	f := r.caught
	r.caught = nil
	if f == nil { // explaining it ran into a stop
		f = r.stopFailure()
	}
	return f
}

// unwinding has a trace so that PCall will not make one, in time that is the square of the depth.
var unwinding = &lua.ApiError{Object: lua.LNil, StackTrace: "none"}

var guard = native(func(c call) int {
	defer func() {
		if p := recover(); p != nil {
			c.Panic = func(*lua.LState) { panic(unwinding) }
			defer c.Error(lua.LNil, 0) // which gives closures their own copies of the variables that are going
			c.r.caught = c.explain(p)
		}
	}()
	c.Call(c.GetTop()-1, lua.MultRet)
	return c.GetTop()
})
