package engine

import (
	"os"
	"runtime"
	"sync"
	"time"
)

const (
	workSlice = 500 * time.Microsecond
	paceSteps = 64 // calls between looks at the clock
)

// newPacer returns a function for long work to call at every small step. Now and then it rests.
func newPacer() func() {
	steps, rested := 0, time.Now()
	return func() {
		if steps++; steps%paceSteps == 0 && time.Since(rested) > workSlice {
			rest()
			rested = time.Now()
		}
	}
}

// rest lets the requests that have arrived be served. runtime.Gosched alone does
// not make the scheduler look for them, and the shortest sleep takes a
// millisecond. Waiting for a byte to come through a pipe does, in microseconds.
func rest() {
	if e := echo(); e.err != nil {
		time.Sleep(time.Microsecond) // out of file handles
	} else if _, err := e.pipe.Write([]byte{0}); err == nil {
		<-e.heard
		runtime.Gosched()
	}
}

var echo = sync.OnceValue(func() (e struct {
	pipe  *os.File
	heard chan struct{}
	err   error
}) {
	var far *os.File
	if far, e.pipe, e.err = os.Pipe(); e.err == nil {
		e.heard = make(chan struct{})
		go func() {
			for b := make([]byte, 1); ; e.heard <- struct{}{} {
				_, _ = far.Read(b)
			}
		}()
	}
	return e
})
