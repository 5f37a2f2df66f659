package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
)

// A tenure is one spell as leader, in which the engine runs writes before Raft has them.
type tenure struct {
	term    uint64
	serving atomic.Bool // false while it hands over
	ctx     context.Context
	end     context.CancelFunc

	snapshot *awaitedMark // guarded by the machine's lock
}

// An awaitedMark is where a snapshot of uncommitted data will turn out to lie.
type awaitedMark struct {
	position uint64
	found    chan mark // closed if it never does
}

func (t *tenure) committed(position uint64, at mark) {
	if s := t.snapshot; s != nil && s.position == position {
		s.found <- at
		t.snapshot = nil
	}
}

// markHere returns where the data will stand in the log. The machine and every stripe are locked.
func (m *machine) markHere() <-chan mark {
	found := make(chan mark, 1)
	if m.tenure == nil {
		found <- mark{m.applied.Load(), m.number.Load()}
	} else {
		m.tenure.snapshot = &awaitedMark{m.ledger.cut(nil), found}
	}
	return found
}

// takeOver starts to serve, once all that earlier leaders committed has been applied.
func (n *Node) takeOver(ctx context.Context, r *raft.Raft) {
	// Not as a tenure ends: Raft may keep the proposer waiting while it installs a snapshot, which may need the machine's lock.
	n.proposing.Wait()
	m, term := n.machine, r.CurrentTerm()
	barrier := r.Barrier(0)
	if await(ctx, barrier) != nil || m.catchUp(ctx, barrier.(raft.IndexFuture).Index()) != nil {
		return
	}
	defer m.mu.Unlock()
	if m.term != term || n.fault.Load() != nil {
		return
	}
	t := &tenure{term: term}
	t.ctx, t.end = context.WithCancel(ctx)
	m.tenure, m.partial = t, nil
	m.ledger.cut(nil) // an empty batch, which makes the followers drop an earlier leader's unfinished one
	number := m.number.Load()
	n.proposing.Go(func() { m.propose(t, r, number) })
	t.serving.Store(true)
	m.office.Store(t)
	n.work.Go(func() { n.checkRegularly(t.ctx) })
	n.work.Go(func() {
		n.duties.Lock()
		defer n.duties.Unlock()
		n.lead(t.ctx)
	})
}

// catchUp is lockAt for a node that the whole cluster waits for. A long script, which here can only be reading, gives way.
func (m *machine) catchUp(ctx context.Context, index uint64) error {
	var stopping sync.WaitGroup
	defer stopping.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopping.Go(func() {
		for sleep(ctx, electionTimeout) {
			m.engine.Store.Scripts.Stop("ERR the script was stopped, so that this node could take over as the leader; run it again")
		}
	})
	return m.lockAt(ctx, index, false)
}

// propose sends what has gathered, waits for its commit, and so on. It needs no
// answer from Raft: a proposal fails only as the term ends, and then so does the tenure.
func (m *machine) propose(t *tenure, r *raft.Raft, number uint64) {
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-m.ledger.wanted:
		}
		runtime.Gosched() // so that those whom the last commit woke get into this batch
		batches, last, waiters := m.ledger.take()
		for _, b := range batches {
			number++
			for entry := range b.pieces(t.term, number) {
				if t.ctx.Err() == nil {
					r.Apply(entry, 0)
				}
			}
		}
		if len(batches) > 0 && m.ledger.Wait(last) == nil {
			m.ledger.gather(waiters)
		}
	}
}

// depose ends a tenure, if there is one, with no knowing what became of its last batches. The machine is locked.
func (m *machine) depose() {
	if m.tenure == nil {
		return
	}
	wasLoading := m.loading.Swap(true)
	m.leaveOffice()
	m.engine.Store.Scripts.Stop("ERR this node has ceased to lead")
	dirty := false
	m.engine.Pause(func() { dirty = m.ledger.abandon() })
	m.engine.Store.Dismiss(false)
	m.expire()
	m.loading.Store(dirty || wasLoading)
	nudge(m.more)
}

func (m *machine) leaveOffice() {
	t := m.tenure
	m.tenure = nil
	m.office.Store(nil)
	if t.end(); t.snapshot != nil {
		close(t.snapshot.found)
	}
}

// resign ends a tenure with all its writes answered, so that nothing has to be reloaded.
func (m *machine) resign() {
	t := m.office.Load()
	if t == nil {
		return
	}
	m.sight(sighting{time.Now(), 0}, &m.number)
	m.engine.Store.Dismiss(true)
	t.serving.Store(false)
	m.engine.Pause(func() {})
	m.mu.Lock()
	var last uint64
	if m.tenure == t {
		last = m.ledger.cut(nil)
	}
	m.mu.Unlock()
	giveUp := time.AfterFunc(handOverTimeout, func() { m.deposeIf(t) })
	defer giveUp.Stop()
	_ = m.ledger.Wait(last) // it fails only if the tenure has ended
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tenure != t {
		return
	} else if m.ledger.Confirm() != last+1 { // a snapshot or a check has begun meanwhile
		m.depose()
		return
	}
	m.leaveOffice()
	m.engine.Store.Dismiss(true) // those who came meanwhile
}

func (m *machine) deposeIf(t *tenure) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tenure == t {
		m.depose()
	}
}

const handOverTimeout = 3 * time.Second

// govern starts and ends tenures as Raft's elections go, until ctx ends.
func (n *Node) govern(ctx context.Context, r *raft.Raft) {
	for tick := time.Tick(watchInterval); ctx.Err() == nil; {
		n.governing.Lock()
		t, elected := n.machine.office.Load(), r.State() == raft.Leader
		sound := n.fault.Load() == nil
		switch heir := n.heir(); {
		case t != nil && (!elected || !sound || r.CurrentTerm() != t.term):
			n.machine.deposeIf(t)
		case elected && heir != nil && (!sound || n.leaving.Load() || n.config.Replica || n.journal.Admit() != nil):
			_ = n.handOver(ctx, r, heir) // it is tried again
		case elected && t == nil && sound:
			n.takeOver(ctx, r)
		}
		n.governing.Unlock()
		select {
		case <-ctx.Done():
		case <-r.LeaderCh():
		case <-tick:
		}
	}
}

// heir returns the voter that is best placed to lead in this node's stead, if any is fit.
func (n *Node) heir() (best *Member) {
	for _, p := range n.peers.others() {
		if p.Voter && p.eligible && (best == nil || p.Position > best.Position) {
			best = &p
		}
	}
	return best
}

// handOver makes another voter the leader. The caller holds n.governing.
func (n *Node) handOver(ctx context.Context, r *raft.Raft, to *Member) error {
	n.machine.resign()
	if err := await(ctx, r.LeadershipTransferToServer(raft.ServerID(to.Name), raftAddress(to.Name, to.Address))); err != nil {
		return fmt.Errorf("%s did not take over: %w", to.Name, err)
	}
	return nil
}

var errNotLeader = errors.New("this node has ceased to lead; try again")
