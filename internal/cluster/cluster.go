// Package cluster makes several servers one, on Raft. It is the engine's Log: the
// leader runs a write first, and its reply is held until a majority has synced it.
//
// A write goes from the ledger, in a batch, through Raft and the logStore, to every
// node's machine. The leader's machine counts it as committed, and the others apply it.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
)

const (
	// A follower calls an election after one to three of these without a word from the leader.
	electionTimeout = 500 * time.Millisecond
	// On a quiet cluster, followers learn of a commit within twice this.
	commitTimeout = 10 * time.Millisecond
)

// A Node is this server's part in a cluster.
type Node struct {
	*ledger
	config    Config
	engine    *engine.Engine
	journal   *journal.Journal
	identity  *identityFile
	log       *logStore
	snapshots *snapshots
	machine   *machine
	port      *port
	listener  net.Listener
	peers     peers
	digesting digesting
	raft      atomic.Pointer[raft.Raft] // nil while the node is no member

	resp, http string // as advertised
	lead       func(context.Context)

	following atomic.Pointer[command.Refusal]
	fault     atomic.Pointer[command.Refusal] // while it joins, or its data is unsound
	removed   atomic.Bool
	leaving   atomic.Bool
	claimant  atomic.Pointer[string] // the address of a node that takes this one for a member

	governing sync.Mutex // while a tenure starts or is handed over
	admitting sync.Mutex // while the membership changes
	checking  sync.Mutex
	duties    sync.Mutex // while lead runs
	proposing sync.WaitGroup

	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup
}

func newNode(ctx context.Context, config Config, e *engine.Engine) *Node {
	n := &Node{ledger: newLedger(), config: config, engine: e, peers: peers{byName: map[string]*peer{}}}
	n.ctx, n.stop = context.WithCancel(ctx)
	e.Store.Clock.Shared = true
	e.Store.Clock.Start()
	n.log = &logStore{unsynced: make(chan struct{}, 1), leads: func() bool {
		r := n.raft.Load()
		return r != nil && r.State() == raft.Leader
	}}
	n.identity = &identityFile{ctx: n.ctx, log: n.log}
	n.machine = &machine{
		engine: e, log: n.log, ledger: n.ledger, follower: e.NewFollower(), more: make(chan struct{}, 1), check: n.atMarker, fail: n.distrust,
	}
	n.snapshots = &snapshots{ctx: n.ctx, machine: n.machine, log: n.log, rotten: n.rotten}
	n.following.Store(&command.Refusal{Follows: true, Writes: readOnly + "Also, " + noLeader})
	return n
}

// Open loads a node's folder into the engine. The caller closes the node, and then its Journal.
func Open(ctx context.Context, config Config, o journal.Options, e *engine.Engine) (n *Node, err error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	n = newNode(context.WithoutCancel(ctx), config, e)
	defer context.AfterFunc(ctx, n.stop)()
	if n.port, err = newPort(&n.config, n.ClusterID, n.claimed); err != nil {
		return nil, err
	}
	handle(n.port, reportPath, n.serveReport)
	handle(n.port, admitPath, n.admit)
	handle(n.port, transferPath, n.transfer)
	handle(n.port, removePath, n.remove)
	handle(n.port, checkPath, n.serveCheck)
	handle(n.port, digestPath, n.serveDigest)
	handle(n.port, verdictPath, n.serveVerdict)
	if err := n.openFolder(o); err != nil {
		n.stop()
		n.port.close()
		return nil, err
	}
	if n.listener, err = n.port.bind(n.config.Listen); err != nil {
		n.stop()
		return nil, errors.Join(err, n.journal.Close())
	}
	if cause := n.identity.get().Unsound; cause != "" {
		n.fault.Store(unsound(cause))
	} else if n.snapshots.latest == nil {
		n.fault.Store(unavailable("LOADING", "this node has not joined its cluster yet"))
	}
	return n, nil
}

// ClusterID returns what tells the cluster from any other, or "" until the node belongs to one.
func (n *Node) ClusterID() string { return clusterID(n.identity.get().Founders) }

// Journal returns the node's data folder.
func (n *Node) Journal() *journal.Journal { return n.journal }

// Start takes the node's part, given where its clients' ports listen. It runs lead whenever the node leads, until it ceases to.
func (n *Node) Start(resp, http string, lead func(context.Context)) {
	n.resp, n.http = n.config.advertised(resp, http)
	n.lead = lead
	n.work.Go(func() { _ = n.port.server.Serve(n.listener) }) // until it is closed
	n.work.Go(func() { n.machine.run(n.ctx) })
	n.work.Go(func() { n.log.keepSynced(n.ctx) })
	n.work.Go(n.run)
}

func (n *Node) run() {
	if n.snapshots.current() == nil {
		if !n.enrol(n.ctx) {
			return
		}
		n.fault.Store(nil)
	}
	for n.ctx.Err() == nil {
		pass, err := n.runRaft()
		if pass != nil {
			if err = n.join(*pass); err == nil {
				n.fault.Store(nil)
			}
		}
		if err != nil {
			n.config.Logger.Error("cannot take part in the cluster, and will try again", "error", err)
			sleep(n.ctx, time.Second)
		}
	}
}

// runRaft runs until the node stops, or has leave to start again with no data.
func (n *Node) runRaft() (*admission, error) {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	c := raft.DefaultConfig()
	c.LocalID, c.ShutdownOnRemove, c.NoSnapshotRestoreOnStart, c.NoLegacyTelemetry = raft.ServerID(n.config.Name), false, true, true
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout, c.CommitTimeout = electionTimeout, electionTimeout, electionTimeout, commitTimeout
	c.SnapshotThreshold = math.MaxUint64 // Save is called by the log's bytes instead
	// Raft warns at every missed heartbeat. What an operator needs is logged here, once.
	c.Logger = hclog.FromStandardLogger(slog.NewLogLogger(n.config.Logger.Handler(), slog.LevelDebug), &hclog.LoggerOptions{Name: "raft", Level: hclog.Info})
	t := n.newTransport(ctx, c.Logger)
	r, err := raft.NewRaft(c, n.machine, n.log, n.identity, n.snapshots, t)
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.raft.Store(r)
	n.raft.Store(r)
	var loops sync.WaitGroup
	loops.Go(func() { n.govern(ctx, r) })
	loops.Go(func() { n.watch(ctx, r) })
	pass := n.keepPlace(ctx, r)

	n.raft.Store(nil)
	stopped := r.Shutdown()
	err = t.Close()
	cancel()
	loops.Wait()
	if t := n.machine.office.Load(); t != nil {
		n.machine.deposeIf(t)
	}
	return pass, errors.Join(err, stopped.Error())
}

// Save takes a snapshot of all that the node has applied.
func (n *Node) Save() error {
	r := n.raft.Load()
	if r == nil || n.fault.Load() != nil {
		return errors.New("this node does not have the cluster's data yet")
	} else if err := await(n.ctx, r.Snapshot()); !errors.Is(err, raft.ErrNothingNewToSnapshot) {
		return err
	}
	return nil
}

// Leave hands over if the node leads, and keeps it from leading again.
func (n *Node) Leave() {
	n.leaving.Store(true)
	if n.machine.office.Load() == nil {
		return
	}
	for began := time.Now(); n.heir() != nil && time.Since(began) < 2*handOverTimeout && sleep(n.ctx, watchInterval); {
		if leader, ok := n.Leader(); ok && !leader.Self {
			n.announce()
			return
		}
	}
}

// Close stops the node.
func (n *Node) Close() {
	n.stop()
	n.port.close()
	n.listener.Close() // in case it never started
	n.work.Wait()
	n.proposing.Wait()
	n.machine.follower.Close()
}

// Forwarded returns a listener for the connections that other nodes make with Dial.
func (n *Node) Forwarded() net.Listener { return n.port.listen(n.ctx, forwardPath) }

// Dial connects to another node's Forwarded listener.
func (n *Node) Dial(ctx context.Context, name string) (net.Conn, error) {
	to, err := n.member(name)
	if err != nil {
		return nil, err
	}
	return n.port.upgrade(ctx, name, to.Address, forwardPath)
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep reports whether it lasted, and ctx did not end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
