package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// A node that would found a cluster first listens for so long, in case one still counts it as a member.
const claimTimeout = 3 * pollInterval

// enrol founds a cluster or joins one, however long that takes. It returns false if ctx ends first.
func (n *Node) enrol(ctx context.Context) bool {
	for began, last := time.Now(), ""; ; {
		err := n.tryToEnrol(ctx, time.Since(began) > claimTimeout)
		if err == nil {
			return true
		}
		n.fault.Store(unavailable("LOADING", "this node has not joined its cluster yet: "+err.Error()))
		if err.Error() != last && time.Since(began) > 3*claimTimeout {
			last = err.Error()
			n.config.Logger.Warn("waiting to join the cluster", "reason", err)
		}
		if !sleep(ctx, 100*time.Millisecond) {
			return false
		}
	}
}

func (n *Node) tryToEnrol(ctx context.Context, unclaimed bool) error {
	id := n.identity.get()
	reports, failure := n.survey(ctx)
	nonces := []string{id.Nonce}
	for _, r := range reports {
		// It was counted as empty when they formed the cluster, and still has the same folder.
		if slices.Contains(r.Founders, id.Nonce) && id.Founders == nil {
			return n.found(r.Founders, 0)
		} else if !maps.Equal(r.Peers, n.config.Peers) && r.Founders == nil {
			failure = cmp.Or(failure, fmt.Errorf("%s has other --peers; give every founder the same list", r.Name))
		}
		nonces = append(nonces, r.Nonce)
	}
	switch {
	case slices.ContainsFunc(reports, func(r report) bool { return r.Founders != nil }):
		pass, err := n.apply(ctx, reports)
		if err != nil {
			return err
		}
		return n.join(pass)
	case failure != nil:
		return failure
	case id.Founders != nil || n.config.Join != "" || n.config.Replica:
		return errors.New("none of the nodes that it knows has the cluster's data")
	case !unclaimed:
		return errors.New("it has only just started")
	}
	return n.found(nonces, 0)
}

// survey asks every node that this one has heard of. Besides the answers, it returns why one is missing.
func (n *Node) survey(ctx context.Context) (reports []report, failure error) {
	names := map[string]string{n.config.Join: ""} // by address
	if claimant := n.claimant.Load(); claimant != nil {
		names[*claimant] = ""
	}
	for _, known := range []map[string]string{n.identity.get().Members, n.config.Peers} {
		for name, address := range known {
			names[address] = name
		}
	}
	maps.DeleteFunc(names, func(address, name string) bool {
		return address == "" || address == n.config.Address || name == n.config.Name
	})
	addresses := slices.Sorted(maps.Keys(names))
	all, errs := make([]report, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, address := range addresses {
		asking.Go(func() { all[i], errs[i] = n.ask(ctx, names[address], address) })
	}
	asking.Wait()
	for i, err := range errs {
		if err == nil {
			reports = append(reports, all[i])
		} else if failure == nil || errors.Is(err, errWrongSecret) {
			failure = fmt.Errorf("%s: %w", addresses[i], err)
		}
	}
	return reports, failure
}

// found starts the cluster's log. Each founder does so for itself, and alike.
func (n *Node) found(founders []string, number uint64) error {
	meta := raft.SnapshotMeta{Version: raft.SnapshotVersionMax, ID: "latest", Index: 1, Term: 1, ConfigurationIndex: 1}
	for _, name := range slices.Sorted(maps.Keys(n.config.Peers)) {
		meta.Configuration.Servers = append(meta.Configuration.Servers, raft.Server{ID: raft.ServerID(name), Address: raftAddress(name, n.config.Peers[name])})
	}
	err := n.identity.change(func(id *identity) {
		id.Founders, id.Members, id.Numbers = founders, n.config.Peers, map[string]uint64{termKey: meta.Term}
		id.Unproven = len(founders) == 1 && n.engine.Store.Keys.Len() == 0
	})
	if err == nil {
		err = n.snapshots.begin(meta, number)
	}
	if err == nil {
		n.config.Logger.Info("formed a cluster", "nodes", len(founders))
	}
	return err
}

// claimed is called when another cluster counts this node as its own. If the node began empty and
// alone, it has lost its folder while the others were out of reach, and must not lead beside them.
func (n *Node) claimed(from string) {
	why := "this node founded a new cluster on an empty folder, but is a member of the older one at " + from +
		"; empty its folder and start it with --join, or stop that cluster and restart this node"
	if n.identity.get().Unproven && n.fault.CompareAndSwap(nil, unavailable("MASTERDOWN", why)) {
		n.config.Logger.Error("this node stops serving", "cause", why)
	}
}

// apply asks the leader to count this node as a member without a vote.
func (n *Node) apply(ctx context.Context, reports []report) (pass admission, err error) {
	err = errors.New("the cluster has no leader; a majority of its voters must be up, with their data")
	for _, r := range reports {
		if r.Leader != "" && r.Leader != n.config.Address {
			return n.request(ctx, r.Leader, application{Empty: true})
		}
	}
	return pass, err
}

func (n *Node) request(ctx context.Context, leader string, a application) (admission, error) {
	ctx, cancel := context.WithTimeout(ctx, rpcTimeout)
	defer cancel()
	a.Name, a.Address, a.Nonce = n.config.Name, n.config.Address, n.identity.get().Nonce
	return call[admission](ctx, n.port, "", leader, admitPath, a)
}

// join drops whatever the node has, now that the cluster no longer counts on it. Raft is not running.
func (n *Node) join(pass admission) error {
	err := n.identity.change(func(id *identity) {
		// With the term, a leader that has been replaced cannot take it for a voter either.
		id.Founders, id.Members, id.VoteAfter = pass.Founders, pass.Members, pass.Index
		id.Numbers = with(id.Numbers, termKey, max(pass.Term, id.Numbers[termKey]))
	})
	if err != nil {
		return err
	}
	m := n.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	m.empty()
	if err := n.snapshots.begin(raft.SnapshotMeta{}, 0); err != nil {
		return err
	}
	m.committed.Store(0)
	m.loading.Store(false)
	m.broken = false
	n.config.Logger.Info("joined the cluster, and has no vote until it has caught up")
	return n.identity.change(func(id *identity) { id.Unsound = "" })
}

// keepPlace asks the leader for the vote and the address that the node should have. It
// returns when ctx ends, or once it may replace data that cannot be trusted.
func (n *Node) keepPlace(ctx context.Context, r *raft.Raft) *admission {
	for last := ""; sleep(ctx, pollInterval); {
		id := n.identity.get()
		vote := !n.config.Replica && (hasVote(r, id.Name) || n.machine.applied.Load() >= id.VoteAfter && n.machine.fresh(time.Second))
		address, listed := addresses(r)[id.Name]
		settled := !listed || n.removed.Load() || address == n.config.Address && vote == hasVote(r, id.Name)
		leader, ok := n.Leader()
		if !ok || id.Unsound == "" && settled {
			continue
		}
		pass, err := n.request(ctx, leader.Address, application{Vote: vote && id.Unsound == "", Empty: id.Unsound != "", Known: true})
		if err == nil && id.Unsound != "" {
			return &pass
		} else if err != nil && err.Error() != last {
			last = err.Error()
			n.config.Logger.Warn("the leader did not change this node's place", "error", err)
		}
	}
	return nil
}

// distrust stops the node from serving until its data has been replaced.
func (n *Node) distrust(cause error) {
	if n.fault.Swap(unsound(cause.Error())) == nil {
		n.config.Logger.Error("this node's data is not sound, so it stops serving, and will load the leader's", "cause", cause)
	}
	n.identity.insist(func(id *identity) { id.Unsound = cause.Error() })
}

// rotten is distrust, unless too few others could take over. What is left of its data is then the best that there is.
func (n *Node) rotten(cause error) {
	if r := n.raft.Load(); r != nil && (voters(r) > 2 || !hasVote(r, n.config.Name)) {
		n.distrust(cause)
	} else {
		n.config.Logger.Error("this node's snapshot is damaged, and the cluster has too few voters to replace it", "error", cause)
	}
}
