package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/command"
)

const (
	watchInterval = 25 * time.Millisecond
	pollInterval  = 250 * time.Millisecond
	pollTimeout   = time.Second
)

// The roles of a Member.
const (
	Leader      = "leader"
	Follower    = "follower"
	Replica     = "replica" // has no vote, by choice or until it has caught up
	Unreachable = "unreachable"
)

// A Member is a node, as this one last heard of it.
type Member struct {
	Name     string  `json:"name"`
	Role     string  `json:"role"`
	Voter    bool    `json:"voter"`
	Address  string  `json:"cluster"`
	RESP     string  `json:"resp"`
	HTTP     string  `json:"http"`
	Version  string  `json:"version"`
	Term     uint64  `json:"term"`
	Position uint64  `json:"position"`
	Lag      *uint64 `json:"lag"`               // positions behind the leader; nil if either is out of reach
	Problem  string  `json:"problem,omitempty"` // why it serves no reads
	Self     bool    `json:"self,omitempty"`

	eligible bool
}

// A report is what a node says of itself.
type report struct {
	Member
	Eligible bool // it could take over
	Nonce    string
	Founders []string
	Peers    map[string]string // as its flags have them
	Members  map[string]string
	Leader   string // its address
}

const reportPath = "/report"

func (n *Node) report() report {
	id, m := n.identity.get(), n.machine
	r := report{Nonce: id.Nonce, Founders: id.Founders, Peers: n.config.Peers, Members: id.Members}
	r.Member = Member{
		Name: id.Name, Role: Replica, Address: n.config.Address, RESP: n.resp, HTTP: n.http, Version: n.config.Version, Position: m.number.Load(),
	}
	if raftNode := n.raft.Load(); raftNode != nil {
		leader, _ := raftNode.LeaderWithID()
		_, r.Leader = splitAddress(leader)
		r.Term, r.Members = raftNode.CurrentTerm(), addresses(raftNode)
		if r.Voter = hasVote(raftNode, id.Name); r.Voter {
			r.Role = Follower
		}
	}
	if t := m.office.Load(); t != nil && t.serving.Load() {
		r.Role, r.Term = Leader, t.term
	} else {
		_, r.Problem, _ = strings.Cut(string(n.standing().Reads), " ")
	}
	r.Eligible = n.fault.Load() == nil && !m.loading.Load() && !n.leaving.Load() && !n.config.Replica && n.journal.Admit() == nil
	return r
}

func addresses(r *raft.Raft) map[string]string {
	all := map[string]string{}
	for _, s := range servers(r) {
		_, all[string(s.ID)] = splitAddress(s.Address)
	}
	return all
}

func hasVote(r *raft.Raft, name string) bool {
	return slices.ContainsFunc(servers(r), func(s raft.Server) bool { return string(s.ID) == name && s.Suffrage == raft.Voter })
}

func (n *Node) serveReport(r *http.Request, _ struct{}) (report, error) {
	if r.Header.Get(clusterHeader) != "" && r.Header.Get(nodeHeader) != "" {
		n.claimant.Store(new(r.Header.Get(fromHeader)))
	}
	return n.report(), nil
}

func (n *Node) ask(ctx context.Context, name, address string) (report, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return call[report](ctx, n.port, name, address, reportPath, struct{}{})
}

// peers is what the other nodes have reported. Raft knows who leads, but not whether that node serves yet, nor at what address.
type peers struct {
	mu     sync.Mutex
	byName map[string]*peer
	leader Member // the last that was known to serve
}

type peer struct {
	Member
	asked  time.Time
	asking bool
}

func (ps *peers) others() (all []Member) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.byName {
		all = append(all, p.Member)
	}
	return all
}

// Members returns all the nodes, in order of name.
func (n *Node) Members() []Member {
	self := n.report().Member
	self.Self = true
	all := append(n.peers.others(), self)
	slices.SortFunc(all, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	// One that has been cut off or paused may not know yet that it has been replaced.
	latest := self.Term
	for _, m := range all {
		if m.Role == Leader {
			latest = max(latest, m.Term)
		}
	}
	for i := range all {
		if all[i].Role == Leader && all[i].Term < latest {
			all[i].Role = Follower
		}
	}
	leader := slices.IndexFunc(all, func(m Member) bool { return m.Role == Leader })
	for i, m := range all {
		if leader >= 0 && m.Role != Unreachable { // they were heard at different moments, so one may seem ahead
			all[i].Lag = new(max(all[leader].Position, m.Position) - m.Position)
		}
	}
	return all
}

// Leader returns the node that takes writes. If none is known to, it returns the last that did, and false.
func (n *Node) Leader() (Member, bool) {
	all := n.Members()
	if i := slices.IndexFunc(all, func(m Member) bool { return m.Role == Leader }); i >= 0 {
		return all[i], true
	}
	n.peers.mu.Lock()
	defer n.peers.mu.Unlock()
	return n.peers.leader, false
}

// watch keeps up with the other nodes until ctx ends.
func (n *Node) watch(ctx context.Context, r *raft.Raft) {
	var polls sync.WaitGroup
	defer polls.Wait()
	outgrown := sync.OnceFunc(func() {
		n.config.Logger.Warn("--peers names only this node, so it could found a second cluster if its folder were lost; start it with --join from now on")
	})
	for sleep(ctx, watchInterval) {
		members := addresses(r)
		if known := n.identity.get().Members; len(members) == 0 {
			members = known // until its first snapshot
		} else if !maps.Equal(members, known) {
			_ = n.identity.change(func(id *identity) { id.Members, id.Unproven = members, id.Unproven && len(members) == 1 }) // it is tried again
		}
		if len(members) > 1 && len(n.config.Peers) == 1 {
			outgrown()
		}
		for _, p := range n.due(r, members) {
			polls.Go(func() { n.poll(ctx, p) })
		}
		n.announce()
	}
}

// due returns the peers that it is time to ask.
func (n *Node) due(r *raft.Raft, members map[string]string) (due []Member) {
	ps := &n.peers
	_, elected := r.LeaderWithID()
	fresh := n.machine.fresh(n.config.MaxStaleness / 2)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	maps.DeleteFunc(ps.byName, func(name string, p *peer) bool { return members[name] != p.Address })
	for name, address := range members {
		if name == n.config.Name {
			continue
		} else if ps.byName[name] == nil {
			ps.byName[name] = &peer{Member: Member{Name: name, Address: address, Role: Unreachable}}
		}
		p := ps.byName[name]
		p.Voter = hasVote(r, name)
		if urgent := name == string(elected) && (p.Role != Leader || !fresh); !p.asking && (urgent || time.Since(p.asked) >= pollInterval) {
			p.asking, p.asked, due = true, time.Now(), append(due, p.Member)
		}
	}
	return due
}

func (n *Node) poll(ctx context.Context, was Member) {
	at := time.Now()
	r, err := n.ask(ctx, was.Name, was.Address)
	now := r.Member
	if now.Address, now.Voter, now.eligible = was.Address, was.Voter, r.Eligible; err != nil {
		now = was
		now.Role, now.Problem, now.eligible = Unreachable, err.Error(), false
		if _, refused := errors.AsType[refusal](err); !refused && !errors.Is(err, errWrongSecret) {
			now.Problem = "it does not answer"
		}
		if now.Problem != was.Problem && ctx.Err() == nil {
			n.config.Logger.Warn("cannot reach a node", "node", was.Name, "address", was.Address, "error", err)
		}
	} else if raftNode := n.raft.Load(); r.Role == Leader && raftNode != nil && r.Term >= raftNode.CurrentTerm() {
		_, listed := r.Members[n.config.Name]
		n.removed.Store(!listed)
		n.machine.sight(sighting{at, r.Position}, &n.machine.number)
	}
	n.peers.mu.Lock()
	defer n.peers.mu.Unlock()
	if p := n.peers.byName[was.Name]; p != nil && p.Address == was.Address {
		p.Member, p.asking = now, false
	}
}

// announce tells of a new leader: in the log, in the refusal of writes, and to Sentinel's clients.
func (n *Node) announce() {
	leader, ok := n.Leader()
	n.peers.mu.Lock()
	was := n.peers.leader
	n.peers.leader = leader
	n.peers.mu.Unlock()
	reply := readOnly + "Also, " + noLeader
	if ok {
		reply = fmt.Sprintf("%sThe leader is %s, at %s.", readOnly, leader.Name, leader.RESP)
	}
	if string(n.following.Load().Writes) != reply {
		n.following.Store(&command.Refusal{Follows: true, Writes: command.Error(reply)})
	}
	if !ok || leader.Name == was.Name && leader.Term == was.Term {
		return
	}
	n.config.Logger.Info("the cluster has a leader", "node", leader.Name, "term", leader.Term)
	if was.RESP != "" && was.RESP != leader.RESP {
		n.engine.Publish(command.LeaderChannel, strings.Join(slices.Concat([]string{masterName}, hostAndPort(was.RESP), hostAndPort(leader.RESP)), " "))
	}
}

func hostAndPort(address string) []string {
	host, port, _ := net.SplitHostPort(address)
	return []string{host, port}
}
