package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

// What only the leader does for the other nodes.
const (
	admitPath    = "/admit"
	transferPath = "/transfer"
	removePath   = "/remove"
)

// An application is a node's request for a place in the cluster.
type application struct {
	Name, Address, Nonce string

	Vote  bool
	Empty bool // it has lost its data, or is about to drop it
	Known bool // it only changes its place, so it must not come back if it has been removed
}

type admission struct {
	Founders    []string
	Members     map[string]string
	Term, Index uint64 // of the change
}

func (n *Node) leading() (*raft.Raft, error) {
	if r := n.raft.Load(); r != nil && n.machine.office.Load() != nil {
		return r, nil
	}
	return nil, errNotLeader
}

func (n *Node) admit(request *http.Request, a application) (pass admission, err error) {
	ctx := request.Context()
	n.admitting.Lock()
	defer n.admitting.Unlock()
	r, err := n.leading()
	if err != nil {
		return pass, err
	} else if err := n.vet(ctx, r, a); err != nil {
		return pass, err
	}
	id, address := raft.ServerID(a.Name), raftAddress(a.Name, a.Address)
	// At a new address it may be an earlier holder of the name, without what the later one has acknowledged.
	a.Vote = a.Vote && (addresses(r)[a.Name] == a.Address || a.Name == n.config.Name)
	if !a.Vote && hasVote(r, a.Name) {
		if err := n.majorityWithout(a.Name); err != nil {
			return pass, err
		}
	}
	var change raft.IndexFuture
	if a.Vote {
		change = r.AddVoter(id, address, 0, 0)
	} else if err = await(ctx, r.DemoteVoter(id, 0, 0)); err == nil {
		change = r.AddNonvoter(id, address, 0, 0)
	}
	if err == nil {
		err = await(ctx, change)
	}
	if err != nil {
		return pass, err
	}
	n.config.Logger.Info("a node has its place", "node", a.Name, "address", a.Address, "votes", a.Vote)
	return admission{n.identity.get().Founders, addresses(r), r.CurrentTerm(), change.Index()}, nil
}

func (n *Node) vet(ctx context.Context, r *raft.Raft, a application) error {
	if there, err := n.ask(ctx, a.Name, a.Address); err != nil {
		return fmt.Errorf("the leader cannot reach it at %s: %w; check --cluster-advertise", a.Address, err)
	} else if there.Nonce != a.Nonce {
		return fmt.Errorf("another node is at %s", a.Address)
	}
	old, listed := addresses(r)[a.Name]
	if listed && old != a.Address {
		if there, err := n.ask(ctx, a.Name, old); err == nil && there.Nonce != a.Nonce {
			return fmt.Errorf("the name %s is in use by the node at %s; choose another --node", a.Name, old)
		}
	}
	switch {
	case !listed && a.Known:
		return errors.New(removed)
	case a.Empty && a.Known && hasVote(r, a.Name) && voters(r) <= 2:
		return errors.New("only one voter would be left with the data; add another first")
	}
	return nil
}

// majorityWithout guards the taking of a vote. That needs a majority of those who are left, and so does everything after it.
func (n *Node) majorityWithout(name string) error {
	left := slices.DeleteFunc(n.Members(), func(m Member) bool { return !m.Voter || m.Name == name })
	if up := len(slices.DeleteFunc(slices.Clone(left), func(m Member) bool { return m.Role == Unreachable })); up*2 <= len(left) {
		return fmt.Errorf("without %s, %d of %d voters would be up, which is no majority", name, up, len(left))
	}
	return nil
}

func voters(r *raft.Raft) int {
	return len(slices.DeleteFunc(slices.Clone(servers(r)), func(s raft.Server) bool { return s.Suffrage != raft.Voter }))
}

// askLeader has the leader do something, whichever node that is.
func askLeader[Out any](ctx context.Context, n *Node, path string, in any) (out Out, err error) {
	leader, ok := n.awaitLeader(ctx, handOverTimeout, func(Member) bool { return true })
	if !ok {
		return out, errors.New(noLeader)
	}
	return call[Out](ctx, n.port, leader.Name, leader.Address, path, in)
}

func (n *Node) awaitLeader(ctx context.Context, timeout time.Duration, wanted func(Member) bool) (Member, bool) {
	for began := time.Now(); ; {
		if leader, ok := n.Leader(); ok && wanted(leader) {
			return leader, true
		} else if time.Since(began) > timeout || !sleep(ctx, watchInterval) {
			return leader, false
		}
	}
}

func (n *Node) member(name string) (Member, error) {
	all := n.Members()
	if i := slices.IndexFunc(all, func(m Member) bool { return m.Name == name }); i >= 0 {
		return all[i], nil
	}
	return Member{}, fmt.Errorf("the cluster has no node %.64q", name)
}

// transfer makes a voter the leader, and returns once that serves.
func (n *Node) transfer(request *http.Request, name string) (struct{}, error) {
	return struct{}{}, n.transferTo(request.Context(), name)
}

func (n *Node) transferTo(ctx context.Context, name string) error {
	n.governing.Lock()
	r, err := n.leading()
	to, missing := n.member(name)
	switch {
	case err != nil || to.Self:
	case missing != nil:
		err = missing
	case !to.Voter:
		err = fmt.Errorf("%s has no vote, so it cannot lead", name)
	case !to.eligible || to.Problem != "":
		err = fmt.Errorf("%s cannot lead now: %s", name, cmp.Or(to.Problem, "it is stopping, or its disk is full"))
	default:
		err = n.handOver(ctx, r, &to)
	}
	n.governing.Unlock()
	if err != nil {
		return err
	} else if _, ok := n.awaitLeader(ctx, handOverTimeout, func(m Member) bool { return m.Name == name }); !ok {
		return fmt.Errorf("%s did not take over", name)
	}
	return nil
}

func (n *Node) remove(request *http.Request, name string) (done struct{}, err error) {
	ctx := request.Context()
	gone, err := n.member(name)
	if err != nil {
		return done, err
	}
	if err := n.majorityWithout(name); err != nil {
		return done, err
	}
	if heir := n.heir(); gone.Self && heir == nil {
		return done, errors.New("no other voter can lead now")
	} else if gone.Self {
		if err := n.transferTo(ctx, heir.Name); err != nil {
			return done, err
		}
		return askLeader[struct{}](ctx, n, removePath, name)
	}
	n.admitting.Lock()
	defer n.admitting.Unlock()
	r, err := n.leading()
	if err != nil {
		return done, err
	}
	return done, await(ctx, r.RemoveServer(raft.ServerID(name), 0, 0))
}
