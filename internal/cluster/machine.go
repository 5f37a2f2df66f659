package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
)

// A machine keeps the engine's data in step with the committed log.
//
// Raft only tells it how far that goes. A goroutine of its own reads the entries, since
// Raft stops answering heartbeats if its state machine is slow, as a large union would make it.
type machine struct {
	engine *engine.Engine
	log    *logStore
	ledger *ledger
	check  func(*marker) // is called at a marker, before any later record
	fail   func(error)   // the data can no longer be trusted

	committed atomic.Uint64          // an index
	applied   atomic.Uint64          // an index
	number    atomic.Uint64          // of the last batch applied
	shown     atomic.Uint64          // that number before the data was last emptied
	loading   atomic.Bool            // the data is not what the log says
	office    atomic.Pointer[tenure] // the tenure, for those who do not lock
	more      chan struct{}
	freshness

	mu       sync.Mutex // held while an entry is applied, and while leading starts or ends
	follower *engine.Follower
	term     uint64 // of the last entry applied
	partial  []byte // the pieces so far of the next batch
	tenure   *tenure
	broken   bool
}

// A mark is a place between two batches.
type mark struct{ Index, Number uint64 }

// Apply, StoreConfiguration, Restore and Snapshot make the machine Raft's FSM.
func (m *machine) Apply(e *raft.Log) any {
	m.commit(e.Index)
	return nil
}

func (m *machine) StoreConfiguration(index uint64, _ raft.Configuration) { m.commit(index) }

func (m *machine) Restore(io.ReadCloser) error {
	nudge(m.more)
	return nil
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) { return persister{}, nil }

func (m *machine) commit(index uint64) {
	for was := m.committed.Load(); index > was && !m.committed.CompareAndSwap(was, index); {
		was = m.committed.Load()
	}
	nudge(m.more)
}

func (m *machine) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.more:
			for ctx.Err() == nil && m.step() {
				continue
			}
		}
	}
}

// step does the next thing that is to be done, and reports whether there was one.
func (m *machine) step() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	switch base, _ := m.log.bounds(); {
	case m.broken:
		return false
	case m.loading.Load() || m.applied.Load() < base:
		err = m.reload()
	case m.applied.Load() < m.committed.Load():
		err = m.applyNext()
	default:
		return false
	}
	if errors.Is(err, errStopped) {
		return false
	}
	// An entry is gone only if a snapshot has just come in its place.
	if m.broken = err != nil && !errors.Is(err, raft.ErrLogNotFound); m.broken {
		m.loading.Store(true)
		m.fail(err)
	}
	return true
}

var errStopped = errors.New("the journal takes no more")

func (m *machine) applyNext() error {
	var e raft.Log
	if next := m.applied.Load() + 1; m.log.sync(next) != nil {
		return errStopped
	} else if err := m.log.GetLog(next, &e); err != nil {
		return err
	}
	if m.term = e.Term; m.tenure != nil && m.tenure.term != e.Term {
		m.depose()
		return nil // it may have to reload first
	}
	if e.Type == raft.LogCommand {
		if err := m.take(decodePiece(e.Data), &e); err != nil {
			return fmt.Errorf("applying entry %d: %w", e.Index, err)
		}
	}
	m.applied.Store(e.Index)
	return nil
}

// take drops a piece that a leader proposed too late, or after one that was lost. Every node decides alike.
func (m *machine) take(p piece, e *raft.Log) error {
	if p.Term != e.Term || p.Number != m.number.Load()+1 {
		return nil
	} else if m.tenure != nil { // the leader has run its own
		if p.ends() {
			m.number.Store(p.Number)
			m.tenure.committed(m.ledger.commit(), mark{e.Index, p.Number})
		}
		return nil
	}
	switch {
	case p.Offset == 0:
		m.partial = p.data[:len(p.data):len(p.data)]
	case p.Offset == uint64(len(m.partial)):
		m.partial = append(m.partial, p.data...)
	default:
		return nil
	}
	if !p.ends() {
		return nil
	}
	b, err := p.decodeBatch(m.partial)
	if m.partial = nil; err != nil {
		return err
	} else if len(b.records) == 0 && b.marker == nil {
		m.number.Store(p.Number)
		return nil
	}
	if err = m.follower.Apply(b.each, func() { m.number.Store(p.Number) }); err == nil && b.marker != nil {
		m.check(b.marker)
	}
	return err
}

// reload replaces the data with the snapshot's. The entries after it are then applied again.
func (m *machine) reload() error {
	m.empty()
	err := m.log.journal.ReadSnapshot(m.restore)
	if err == nil {
		m.loading.Store(false)
	}
	return err
}

func (m *machine) empty() {
	m.depose()
	m.loading.Store(true)
	m.engine.Empty()
	m.shown.Store(max(m.shown.Load(), m.number.Load()))
	m.moveTo(mark{})
	m.expire()
}

func (m *machine) restore(r *journal.SnapshotReader) error {
	note, err := decodeNote(r.Note)
	if err != nil {
		return err
	}
	m.moveTo(note.Mark)
	return m.engine.Restore(r)
}

func (m *machine) moveTo(at mark) {
	m.applied.Store(at.Index)
	m.number.Store(at.Number)
	m.partial, m.term = nil, 0
}

// lockAt locks the machine once it has applied a committed index, and is between two batches.
func (m *machine) lockAt(ctx context.Context, index uint64, whole bool) error {
	const patience = 10 * time.Second // for a batch's last piece, which a leader that has died never sends
	m.commit(index)
	for since := time.Now(); time.Since(since) < patience; {
		m.mu.Lock()
		reached, broken := m.applied.Load() >= index && !m.loading.Load(), m.broken
		if reached && (!whole || m.partial == nil) {
			return nil
		} else if m.mu.Unlock(); broken {
			return errors.New("the data is being replaced")
		} else if !reached {
			since = time.Now()
		}
		if !sleep(ctx, time.Millisecond) {
			return ctx.Err()
		}
	}
	return errors.New("a large write is only partly committed")
}
