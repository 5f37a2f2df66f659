package cluster

import (
	"context"
	"math"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	rpcTimeout = 5 * time.Second
	rpcRetry   = 50 * time.Millisecond
)

// raftAddress has the name in it, so that a connection is refused by any other node that has come to that address.
func raftAddress(name, address string) raft.ServerAddress {
	return raft.ServerAddress(name + "@" + address)
}

func splitAddress(a raft.ServerAddress) (name, address string) {
	name, address, _ = strings.Cut(string(a), "@")
	return name, address
}

// A transport is Raft's own, with some of its traps covered.
type transport struct {
	*raft.NetworkTransport
	ctx     context.Context
	raft    atomic.Pointer[raft.Raft]
	log     *logStore
	arrived chan raft.RPC
}

func (n *Node) newTransport(ctx context.Context, logger hclog.Logger) *transport {
	t := &transport{ctx: ctx, log: n.log, arrived: make(chan raft.RPC)}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream{n.port.listen(ctx, raftPath), n.port, raftAddress(n.config.Name, n.config.Address)},
		Logger: logger, MaxPool: 3, Timeout: rpcTimeout,
		MaxRPCsInFlight: 1, // its pipeline sends one lot of entries for each commit, and so never lets a follower catch up
	})
	go t.receive()
	return t
}

// SetHeartbeatHandler turns off the fast path, which changes Raft's state while its main loop does.
func (t *transport) SetHeartbeatHandler(func(raft.RPC)) {}

func (t *transport) Consumer() <-chan raft.RPC { return t.arrived }

func (t *transport) receive() {
	for {
		select {
		case <-t.ctx.Done():
			return
		case rpc := <-t.NetworkTransport.Consumer():
			if t.log.sync(math.MaxUint64) != nil { // it may have led until now, and be about to vouch for its entries
				continue
			}
			// Raft refuses entries unless it can read the one before. But all up to a snapshot are committed, and so agree.
			if a, ok := rpc.Command.(*raft.AppendEntriesRequest); ok {
				if base, _ := t.log.bounds(); a.PrevLogEntry <= base {
					a.PrevLogEntry, a.Entries = 0, slices.DeleteFunc(a.Entries, func(e *raft.Log) bool { return e.Index <= base })
				}
			}
			select {
			case <-t.ctx.Done():
			case t.arrived <- rpc:
			}
		}
	}
}

// AppendEntries keeps trying a node that is down. Raft would back off for up to
// ten seconds, and commit nothing for that long if the node came back as another went.
func (t *transport) AppendEntries(id raft.ServerID, to raft.ServerAddress, a *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	// A follower commits as far as it is told or its log goes, even if the end of that is a dead leader's.
	a.LeaderCommitIndex = min(a.LeaderCommitIndex, a.PrevLogEntry+uint64(len(a.Entries)), t.log.syncedIndex())
	for heartbeat := a.PrevLogEntry == 0 && len(a.Entries) == 0; ; {
		err := t.NetworkTransport.AppendEntries(id, to, a, reply)
		if err == nil || heartbeat || !sleep(t.ctx, rpcRetry) || !t.leads(a.Term, to) {
			return err
		}
	}
}

func (t *transport) leads(term uint64, follower raft.ServerAddress) bool {
	r := t.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(servers(r), func(s raft.Server) bool { return s.Address == follower })
}

func servers(r *raft.Raft) []raft.Server { return r.GetConfiguration().Configuration().Servers }

// A stream is the port as Raft's StreamLayer.
type stream struct {
	*listener
	port  *port
	local raft.ServerAddress
}

func (s stream) Addr() net.Addr { return &net.UnixAddr{Name: string(s.local)} } // the one kind that may be any text

func (s stream) Accept() (net.Conn, error) {
	conn, err := s.listener.Accept()
	if err != nil {
		return nil, err
	}
	return &impatientConn{Conn: conn}, nil
}

// An impatientConn hangs up on a peer that falls silent inside a request. Raft reads a snapshot in
// its main loop, with no deadline, and so could never vote for the successor of a leader that froze meanwhile.
type impatientConn struct {
	net.Conn
	begun bool // a request has, and is not answered yet
}

func (c *impatientConn) Read(p []byte) (int, error) {
	if c.begun {
		defer time.AfterFunc(rpcTimeout, func() { c.Close() }).Stop()
	}
	c.begun = true
	return c.Conn.Read(p)
}

func (c *impatientConn) Write(p []byte) (int, error) {
	c.begun = false
	return c.Conn.Write(p)
}

func (s stream) Dial(to raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	name, address := splitAddress(to)
	conn, err := s.port.upgrade(ctx, name, address, raftPath)
	if err != nil {
		return nil, err
	}
	return closeWith(s.ctx, conn), nil
}

// await waits for one of Raft's futures, some of which are never answered if it shuts down.
func await(ctx context.Context, f raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- f.Error() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}
