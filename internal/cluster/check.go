package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	checkPath   = "/check"
	verdictPath = "/verdict"

	// Differing keys are named from this many buckets, and no more than so many of them.
	maxNamedBuckets = 8
	maxNamedKeys    = 20
)

// A Check is the outcome of comparing the nodes.
type Check struct {
	Position uint64    `json:"position"`
	Keys     int       `json:"keys"`
	Nodes    []Finding `json:"nodes"`
}

// A Finding is what a check found of one node.
type Finding struct {
	Name    string   `json:"name"`
	Verdict string   `json:"verdict"`
	Digest  string   `json:"digest,omitempty"`
	Keys    []string `json:"keys,omitempty"` // some in which it differs, quoted, after their databases
}

// The verdicts.
const (
	Agrees    = "agrees"
	Differs   = "differs"   // from the majority, and so is repaired
	Undecided = "undecided" // there is no majority to go by, and nothing is changed
	Unchecked = "unchecked" // it is down, or far behind
)

func (n *Node) checkRegularly(ctx context.Context) {
	for sleep(ctx, n.config.CheckEvery) {
		if _, err := n.check(ctx); err != nil && ctx.Err() == nil {
			n.config.Logger.Warn("the nodes could not be compared", "error", err)
		}
	}
}

func (n *Node) serveCheck(r *http.Request, _ struct{}) (Check, error) { return n.check(r.Context()) }

// check compares every node's data as of one place in the log, and has those that differ repaired.
func (n *Node) check(ctx context.Context) (c Check, err error) {
	if !n.checking.TryLock() {
		return c, errors.New("a check is under way; try again when it has ended")
	}
	defer n.checking.Unlock()
	members := n.Members()
	digests, err := n.gather(ctx, members, nil)
	if err != nil {
		return c, err
	}
	own := digests[n.config.Name]
	standard, decided := majority(members, digests)
	var buckets []int
	for _, m := range members {
		f := Finding{Name: m.Name, Verdict: Unchecked}
		if d := digests[m.Name]; d != nil {
			differing := d.differences(digests[standard])
			if f.Digest, f.Verdict = d.String(), Agrees; !decided && slices.ContainsFunc(slices.Collect(maps.Values(digests)), d.differsFrom) {
				f.Verdict = Undecided
			} else if len(differing) > 0 {
				f.Verdict = Differs
			}
			buckets = append(buckets, differing[:min(len(differing), maxNamedBuckets)]...)
		}
		c.Nodes = append(c.Nodes, f)
	}
	if c.Position, c.Keys = own.Number, digests[standard].Count; len(buckets) > 0 {
		n.nameKeys(ctx, members, buckets, standard, &c)
		n.pronounce(members, &c)
	}
	return c, nil
}

// majority returns a node whose digest most of the voters share, and most of those that answered. Without one it returns any.
func majority(members []Member, digests map[string]*digest) (name string, ok bool) {
	for _, candidate := range members {
		if d := digests[candidate.Name]; d != nil {
			var voters, votes, same int
			for _, m := range members {
				agrees := digests[m.Name] != nil && !d.differsFrom(digests[m.Name])
				voters, votes, same = voters+count(m.Voter), votes+count(m.Voter && agrees), same+count(agrees)
			}
			if name = candidate.Name; 2*votes > voters && 2*same > len(digests) {
				return name, true
			}
		}
	}
	return name, false
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// gather logs a marker, and waits for the digests of all the nodes that come to it.
func (n *Node) gather(ctx context.Context, members []Member, buckets []int) (map[string]*digest, error) {
	m := &marker{ID: rand.Uint64(), Buckets: buckets}
	position := n.mark(m)
	if position == 0 || n.Wait(position) != nil {
		return nil, errNotLeader
	}
	number, digests := n.Durable(), map[string]*digest{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, member := range members {
		asking.Go(func() {
			if d := n.awaitDigest(ctx, member, digestRequest{m.ID, number}); d != nil {
				mu.Lock()
				defer mu.Unlock()
				digests[member.Name], d.Number = d, number
			}
		})
	}
	if asking.Wait(); ctx.Err() != nil || digests[n.config.Name] == nil || !n.Leads() {
		return nil, errNotLeader
	}
	return digests, nil
}

func (n *Node) awaitDigest(ctx context.Context, m Member, request digestRequest) *digest {
	for wait := time.Millisecond; sleep(ctx, wait); wait = min(2*wait, pollInterval) {
		asking, cancel := context.WithTimeout(ctx, rpcTimeout)
		d, err := call[*digest](asking, n.port, m.Name, m.Address, digestPath, request)
		if cancel(); err != nil || d != nil {
			return d
		}
	}
	return nil
}

// nameKeys looks again at the buckets that differ, key by key. A key that has since been written anew is not found.
func (n *Node) nameKeys(ctx context.Context, members []Member, buckets []int, standard string, c *Check) {
	digests, _ := n.gather(ctx, members, buckets) // the verdicts stand without the names
	for i, f := range c.Nodes {
		if d, sound := digests[f.Name], digests[standard]; d != nil && sound != nil {
			keys := slices.Sorted(maps.Keys(d.Keys))
			keys = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(keys, maps.Keys(sound.Keys)))))
			keys = slices.DeleteFunc(keys, func(key string) bool { return d.Keys[key] == sound.Keys[key] })
			c.Nodes[i].Keys = keys[:min(len(keys), maxNamedKeys)]
		}
	}
}

// pronounce tells the nodes that differ. It goes on if whoever asked for the check has left.
func (n *Node) pronounce(members []Member, c *Check) {
	for i, f := range c.Nodes {
		if f.Verdict != Differs && f.Verdict != Undecided {
			continue
		}
		n.config.Logger.Error("the nodes' data is not the same", "node", f.Name, "verdict", f.Verdict, "digest", f.Digest, "keys", f.Keys)
		if f.Verdict == Differs {
			ctx, cancel := context.WithTimeout(n.ctx, rpcTimeout)
			if _, err := call[struct{}](ctx, n.port, f.Name, members[i].Address, verdictPath, f); err != nil {
				n.config.Logger.Error("cannot tell a node that its data differs; the next check will", "node", f.Name, "error", err)
			}
			cancel()
		}
	}
}

func (n *Node) serveVerdict(_ *http.Request, f Finding) (done struct{}, err error) {
	if n.raft.Load() != nil {
		n.distrust(fmt.Errorf("a check found that it differs from the majority's, in these keys at least: %s", strings.Join(f.Keys, ", ")))
	}
	return done, nil
}
