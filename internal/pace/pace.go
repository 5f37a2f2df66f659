// Package pace keeps long work from holding up the requests that share its core.
package pace

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Slice is how long work goes on between rests.
	Slice = 500 * time.Microsecond

	stepsPerLook = 64 // at the clock
)

// A Pacer rests one goroutine's work after each Slice.
type Pacer struct {
	steps  int
	rested time.Time
}

// New starts a slice.
func New() *Pacer { return &Pacer{rested: time.Now()} }

// Step is for the work to call after every few microseconds, or sooner.
func (p *Pacer) Step() {
	if p.steps++; p.steps%stepsPerLook == 0 {
		p.Stride()
	}
}

// Stride is Step for work that comes in larger pieces.
func (p *Pacer) Stride() {
	if time.Since(p.rested) > Slice {
		Rest()
		p.rested = time.Now()
	}
}

var background struct {
	sync.Mutex
	Pacer
	pending atomic.Int64
}

// Later does work in the background. It does one piece
// at a time, as a request would otherwise wait for a slice of each.
func Later(work func(step func())) {
	background.pending.Add(1)
	go func() {
		defer background.pending.Add(-1)
		background.Lock()
		defer background.Unlock()
		work(background.Step)
	}()
}

// Finish waits until no work is left from Later.
func Finish() {
	for background.pending.Load() > 0 {
		time.Sleep(Slice)
	}
}

// Rest lets the requests that have arrived be served. runtime.Gosched alone does
// not make the scheduler look for them, and the shortest sleep takes a
// millisecond. Waiting for a byte to come through a pipe does, in microseconds.
func Rest() {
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
