package command

import (
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/script"
)

const (
	maxScriptTime = 30 * time.Second
	watchInterval = 5 * time.Millisecond

	// Readers' scripts are never logged, and are all forgotten when they pass
	// this. Clients load a script again when they are told NOSCRIPT.
	maxReadersScriptBytes = 1 << 20
	scriptOverhead        = 1 << 10 // what each counts for, besides its source
)

// Scripts are those that have been loaded, and the one that is running. A script
// holds every stripe, so the stripes' locks guard the loaded ones and the runner.
type Scripts struct {
	loaded       map[string]*script.Script
	readers      map[string]*script.Script // those that only readers have loaded, and only they see
	readersBytes int
	runner       *script.Runner
	settings     *Settings
	logger       *slog.Logger
	used         atomic.Bool
	wrote        atomic.Bool // the running one has

	mu      sync.Mutex
	started time.Duration // since epoch; zero while none is running
	timer   *time.Timer   // set at the first of a stream of scripts, and not for each
	armed   bool
	busy    chan struct{} // closed while one has run for so long that others are refused
	isBusy  atomic.Bool
}

func (sc *Scripts) init(settings *Settings, logger *slog.Logger) {
	sc.loaded, sc.settings, sc.logger, sc.busy = map[string]*script.Script{}, settings, logger, make(chan struct{})
	sc.readers = map[string]*script.Script{}
	sc.timer = time.AfterFunc(time.Hour, sc.watch)
	sc.timer.Stop()
}

// Used reports whether a script may be what holds a lock.
func (sc *Scripts) Used() bool { return sc.used.Load() }

// Busy reports whether a script has run for so long that other commands are refused.
func (sc *Scripts) Busy() bool { return sc.isBusy.Load() }

// WhenBusy returns a channel that is closed once Busy is true.
func (sc *Scripts) WhenBusy() <-chan struct{} {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.busy
}

func (sc *Scripts) begin() {
	sc.wrote.Store(false)
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.runner == nil {
		sc.runner = script.NewRunner(sc.logger)
	}
	if sc.started = time.Since(epoch); !sc.armed {
		sc.armed = true
		sc.timer.Reset(watchInterval)
	}
}

func (sc *Scripts) end() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.started = 0; sc.isBusy.Load() {
		sc.busy = make(chan struct{})
		sc.isBusy.Store(false)
	}
}

func (sc *Scripts) watch() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.armed = sc.started != 0; !sc.armed {
		return
	}
	sc.timer.Reset(watchInterval)
	took, threshold := time.Since(epoch)-sc.started, sc.settings.busyMillis.Load()
	if threshold > 0 && took.Milliseconds() >= threshold && !sc.isBusy.Swap(true) {
		close(sc.busy)
	}
	if took > maxScriptTime {
		sc.runner.Stop("ERR the script was stopped after 30 s, the longest that one may run")
	}
}

// Stop ends the running script as if it had raised that error, and reports whether there was one.
func (sc *Scripts) Stop(reply string) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.started != 0 {
		sc.runner.Stop(reply)
	}
	return sc.started != 0
}

// compiled is what came of compiling a script ahead.
type compiled struct {
	sha    string
	script *script.Script
	err    error
}

func (sc *Scripts) find(name []byte, by Role) *script.Script {
	if loaded := sc.loaded[string(name)]; loaded != nil || by != RoleReader {
		return loaded
	}
	return sc.readers[string(name)]
}

func (sc *Scripts) load(body []byte, ahead compiled, by Role) (loaded *script.Script, isNew bool, err error) {
	sc.used.Store(true)
	name := sha(body)
	if loaded = sc.find([]byte(name), by); loaded != nil {
		return loaded, false, nil
	}
	if ahead.sha != name {
		ahead.script, ahead.err = script.Compile(body)
	}
	if ahead.err != nil {
		return nil, false, ahead.err
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if by != RoleReader {
		sc.loaded[name] = ahead.script
		return ahead.script, true, nil
	}
	cost := len(body) + scriptOverhead
	if sc.readersBytes += cost; sc.readersBytes > maxReadersScriptBytes {
		clear(sc.readers)
		sc.readersBytes = cost
	}
	sc.readers[name] = ahead.script
	return ahead.script, true, nil
}

func (sc *Scripts) flush() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	clear(sc.loaded)
	clear(sc.readers)
	sc.readersBytes = 0
}

// has needs no stripe, as changes to the loaded scripts also take mu.
func (sc *Scripts) has(name string, by Role) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.find([]byte(name), by) != nil
}

// Picture returns a function that writes the scripts that are loaded now. Every stripe is locked.
func (sc *Scripts) Picture() func(io.Writer) error {
	var bodies [][]byte
	for _, loaded := range sc.loaded {
		bodies = append(bodies, loaded.Body)
	}
	return func(w io.Writer) error {
		err := binary.Write(w, binary.LittleEndian, uint32(len(bodies)))
		for i := 0; i < len(bodies) && err == nil; i++ {
			_, err = w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(bodies[i]))), bodies[i]...))
		}
		return err
	}
}

// Restore loads what a Picture wrote.
func (sc *Scripts) Restore(r io.Reader) error {
	var count, length uint32
	err := binary.Read(r, binary.LittleEndian, &count)
	for ; count > 0 && err == nil; count-- {
		if err = binary.Read(r, binary.LittleEndian, &length); err == nil {
			body := make([]byte, length)
			_, short := io.ReadFull(r, body)
			_, _, err = sc.load(body, compiled{}, RoleAdmin)
			err = errors.Join(short, err)
		}
	}
	return err
}
