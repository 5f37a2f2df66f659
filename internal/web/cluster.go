package web

import (
	"context"
	"net"
	"net/http"
	"slices"
	"time"
)

// A Cluster is this server's view of the one that it belongs to. No method but Dial waits for another node.
type Cluster interface {
	Leads() bool // whether this node takes writes
	Nodes() []Node

	// Dial connects to the listener that another node's Forwarded returned.
	Dial(ctx context.Context, name string) (net.Conn, error)
	Forwarded() net.Listener
}

// A Node is one server of a cluster, as the one that answers last heard of it. A server on its own is its only node.
type Node struct {
	Name     string  `json:"name" doc:"Empty on a server that is alone"`
	Address  string  `json:"address" doc:"Of its HTTP port; empty if it has not been heard from"`
	Role     string  `json:"role" enum:"leader,follower,replica,unreachable"`
	Voter    bool    `json:"voter"`
	Self     bool    `json:"self" doc:"It is the one that answers"`
	Version  string  `json:"version"`
	Term     uint64  `json:"term"`
	Position uint64  `json:"position"`
	Lag      *uint64 `json:"lag" doc:"Positions behind the leader; null if either is out of reach"`
	Problem  string  `json:"problem,omitempty" doc:"Why it serves no reads"`
}

const (
	roleLeader      = "leader"
	roleUnreachable = "unreachable"
)

func selfOf(nodes []Node) Node {
	return nodes[slices.IndexFunc(nodes, func(n Node) bool { return n.Self })]
}

// leaderOf returns the leader's name, which is empty if there is none.
func leaderOf(nodes []Node) string {
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.Role == roleLeader }); i >= 0 {
		return nodes[i].Name
	}
	return ""
}

// It names no cause, as that may name keys, and is for callers with no password.
var errUnfit = problem(http.StatusServiceUnavailable, "this node serves no reads now; try again, or ask another. /v1/server gives the cause")

func (s *Server) leads() bool { return s.config.Cluster == nil || s.config.Cluster.Leads() }

// fit reports whether the node serves reads.
func (s *Server) fit() bool {
	return s.config.Cluster == nil || selfOf(s.config.Cluster.Nodes()).Problem == ""
}

const fitnessInterval = 250 * time.Millisecond

// guardFeeds ends the streams while the node refuses reads. One that is cut off hears of no change, so they would just look quiet.
func (s *Server) guardFeeds() {
	for ; s.stopping.Err() == nil; sleep(s.stopping, fitnessInterval) {
		if !s.fit() {
			s.feeds.endAll()
		}
	}
}

func reportCluster(nodes []Node, gauge func(name, help string, v int64)) {
	self := selfOf(nodes)
	count := func(is func(Node) bool) (n int64) {
		for _, each := range nodes {
			if is(each) {
				n++
			}
		}
		return n
	}
	gauge("cluster_term", "This node's term, which grows with each election.", int64(self.Term))
	gauge("cluster_position", "How much of the log this node has applied.", int64(self.Position))
	gauge("cluster_nodes", "Nodes in the cluster.", int64(len(nodes)))
	gauge("cluster_nodes_reachable", "Nodes that answer this one, with itself.", count(func(n Node) bool { return n.Role != roleUnreachable }))
	gauge("cluster_has_leader", "1 if this node knows of a leader.", count(func(n Node) bool { return n.Role == roleLeader }))
	gauge("cluster_sound", "1 if this node serves reads: its data is loaded, trusted and fresh.", count(func(n Node) bool { return n.Self && n.Problem == "" }))
	if self.Lag != nil {
		gauge("cluster_lag", "Positions that this node is behind its leader.", int64(*self.Lag))
	}
}
