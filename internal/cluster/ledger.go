package cluster

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

var errUnknown = errors.New("this node has ceased to lead, and cannot tell whether the write was kept")

// A ledger gathers the leader's records in batches, and knows which are committed. A
// position is a batch's place in it. None is used twice, so one that is lost stays lost.
type ledger struct {
	lost    atomic.Uint64 // the positions up to this are given up
	durable atomic.Uint64
	wanted  chan struct{} // there may be something to propose

	mu       sync.Mutex
	position uint64 // of the open batch
	open     batch
	closed   []batch
	written  uint64        // the highest position that has records
	waiters  int           // for the open batch
	expected int           // waiters that make it worth proposing at once; see gather
	advanced chan struct{} // closed when lost or durable changes
}

func newLedger() *ledger {
	return &ledger{position: 1, wanted: make(chan struct{}, 1), advanced: make(chan struct{})}
}

// Append is part of engine.Log, as are Confirm, Holds, Wait and Hurry.
func (l *ledger) Append(record []byte) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.add(record); l.written != l.position {
		l.written = l.position
		nudge(l.wanted)
	}
	return l.position
}

// Confirm returns the open batch. A majority that commits it still followed this leader after the read.
func (l *ledger) Confirm() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.position
}

func (l *ledger) Holds(position uint64) bool {
	return position == 0 || position <= l.durable.Load() && position > l.lost.Load()
}

func (l *ledger) Wait(position uint64) error {
	for first := true; ; first = false {
		l.mu.Lock()
		if first && position == l.position {
			if l.waiters++; l.waiters == 1 || l.waiters == l.expected {
				nudge(l.wanted)
			}
		}
		advanced := l.advanced
		l.mu.Unlock()
		if l.Holds(position) {
			return nil
		} else if position <= l.lost.Load() {
			return errUnknown
		}
		<-advanced
	}
}

func (l *ledger) Hurry(position uint64) error { return l.Wait(position) }

// cut ends the open batch, so that a picture taken now falls between two.
func (l *ledger) cut(m *marker) (position uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open.marker = m
	l.close()
	nudge(l.wanted)
	return l.position - 1
}

func (l *ledger) close() {
	l.closed, l.position, l.waiters = append(l.closed, l.open), l.position+1, 0
	l.open = batch{records: make([]byte, 0, min(len(l.open.records), maxPieceBytes))}
}

// A leader with so many clients waiting holds a batch back, for no longer than this after a commit.
const (
	minGathered = 4
	maxGather   = time.Millisecond
)

// gather waits for the clients that a commit has just answered. Each entry costs every node a sync,
// and those who come back first would otherwise split the rest into small batches for good.
func (l *ledger) gather(answered int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expected = l.waiters + answered; l.expected < minGathered {
		return
	}
	for deadline, late := time.After(maxGather), false; !late && l.waiters < l.expected; l.mu.Lock() {
		l.mu.Unlock()
		select {
		case <-l.wanted:
		case <-deadline:
			late = true
		}
	}
	nudge(l.wanted)
}

// take returns the batches to propose, the position of the last, and how many wait for that.
func (l *ledger) take() (batches []batch, last uint64, waiters int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waiters = l.waiters; waiters > 0 || l.written == l.position {
		l.close()
	}
	batches, l.closed = l.closed, nil
	return batches, l.position - 1, waiters
}

// commit makes the next batch durable, and returns its position.
func (l *ledger) commit() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.announce()
	return l.durable.Add(1)
}

// abandon gives up all that is not committed, and reports whether any of it had changed the data.
func (l *ledger) abandon() (dirty bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dirty = l.written > l.durable.Load()
	l.lost.Store(l.position)
	l.durable.Store(l.position)
	l.position, l.open, l.closed, l.waiters = l.position+1, batch{}, nil, 0
	l.announce()
	return dirty
}

func (l *ledger) announce() {
	close(l.advanced)
	l.advanced = make(chan struct{})
}
