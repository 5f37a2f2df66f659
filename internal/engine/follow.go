package engine

import (
	"iter"
	"sync"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

// A Follower applies another node's records while the engine serves reads. It is for one goroutine.
type Follower struct {
	engine   *Engine
	replayer *command.Replayer
	heavy    sync.WaitGroup
}

// NewFollower returns a Follower for the engine.
func (e *Engine) NewFollower() *Follower {
	return &Follower{engine: e, replayer: e.Store.NewReplayer(true)}
}

// Apply applies durable records, and calls applied before any command can see them.
// Heavy work keeps the records' bytes, and goes on behind a promise, as it did on the leader.
func (f *Follower) Apply(records iter.Seq[[]byte], applied func()) error {
	e := f.engine
	f.replayer.Foresee(records, func(work func()) {
		e.lock(keyspace.AllStripes)
		defer e.unlock(keyspace.AllStripes)
		work()
	}, pace.New().Step)
	e.lock(keyspace.AllStripes)
	defer e.unlock(keyspace.AllStripes)
	for record := range records {
		r := f.replayer
		now, err := r.Replay(record)
		if err != nil {
			return err
		}
		e.Store.Clock.Advance(now)
		e.Store.Clock.Log(now)
		if r.Outbox.Deliver(0); r.Unfinished() {
			f.replayer = e.Store.NewReplayer(true)
			f.heavy.Go(func() { r.Finish(pace.New().Step) })
		}
	}
	applied()
	return nil
}

// Close waits for the heavy work.
func (f *Follower) Close() { f.heavy.Wait() }

// Pause waits for the turns under way, and calls do before any other begins.
// The log must already be refusing writes. Later reads wait for none of the earlier ones.
func (e *Engine) Pause(do func()) {
	e.lock(keyspace.AllStripes)
	defer e.unlock(keyspace.AllStripes)
	for i := range e.stripes {
		e.stripes[i].position = 0
	}
	do()
}

// Empty frees all the data. The log must be refusing all use of it.
func (e *Engine) Empty() {
	e.Pause(func() {
		s := e.Store.NewSession()
		s.Begin(0, keyspace.AllStripes, nil)
		s.Empty()
		s.Outbox.Deliver(0)
	})
}

// Publish sends a message that waits for no write.
func (e *Engine) Publish(channel, message string) {
	var out hub.Outbox
	e.Store.Hub.Publish(&out, hub.Channel, []byte(channel), []byte(message))
	out.Deliver(0)
}
