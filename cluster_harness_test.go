package laurel

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

// A node is a server of a cluster in this process, on a disk in memory.
type node struct {
	*Server // nil while it is down
	t       *testing.T
	config  Config
	disk    *memfs.FS
}

// freeAddress is below the ports that the system hands out, so that nothing takes it while its node is down.
func freeAddress() string {
	for {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(20000))); err == nil {
			defer l.Close()
			return l.Addr().String()
		}
	}
}

func newNode(t *testing.T, name string) *node {
	n := &node{t: t, disk: memfs.New()}
	n.config = onDisk(n.disk)
	n.config.Cluster = Cluster{Name: name, Secret: "secret", Listen: freeAddress()}
	n.config.journal.SegmentBytes, n.config.journal.ReserveBytes = 256<<10, 512<<10
	n.config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil)).With("at", name)
	return n
}

func (n *node) name() string { return n.config.Cluster.Name }

func (n *node) up() *node {
	n.t.Helper()
	n.config.journal.FS = n.disk
	n.Server = start(n.t, n.config)
	return n
}

// kill cuts the node's power, so that it hands nothing over.
func (n *node) kill() {
	n.node.Close()
	n.disk = n.disk.Crash(rand.New(rand.NewPCG(1, 1)))
	n.Close()
	n.Server = nil
}

func (n *node) client() client { return connect(n.t, n.Server) }

func (n *node) joining(other *node) *node {
	n.config.Cluster.Join = other.config.Cluster.Listen
	return n
}

func (n *node) refused(want string) {
	n.t.Helper()
	n.config.journal.FS = n.disk
	if s, err := Start(n.t.Context(), n.config); err == nil {
		s.Close()
		n.t.Fatalf("%s started, want an error with %q", n.name(), want)
	} else if !strings.Contains(err.Error(), want) {
		n.t.Fatalf("%s gives %v, want an error with %q", n.name(), err, want)
	}
}

// answers waits until a command gets a reply that has the text.
func (n *node) answers(command, want string) {
	n.t.Helper()
	c := n.client()
	eventually(n.t, fmt.Sprintf("%s answers %s with %s", n.name(), command, want), func() bool {
		reply, err := c.Do(strings.Fields(command)...)
		if err != nil {
			c = n.client()
		}
		return err == nil && strings.Contains(reply.String(), want)
	})
}

type nodes []*node

// founders returns nodes that are yet to be started.
func founders(t *testing.T, names ...string) (all nodes) {
	peers := map[string]string{}
	for _, name := range names {
		n := newNode(t, name)
		peers[name], n.config.Cluster.Peers, all = n.config.Cluster.Listen, peers, append(all, n)
	}
	return all
}

func (all nodes) up() nodes {
	for _, n := range all {
		n.up()
	}
	return all
}

func trio(t *testing.T) nodes {
	t.Parallel()
	return founders(t, "a", "b", "c").up()
}

// settle waits until every node that is up serves, with the vote that it should have. It returns the leader and the rest.
func (all nodes) settle() (leader *node, rest nodes) {
	all[0].t.Helper()
	live := slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n.Server == nil })
	eventually(all[0].t, "the cluster settles", func() bool {
		at := slices.IndexFunc(live, func(n *node) bool { return n.node.Leads() })
		if at < 0 {
			return false
		}
		leader, rest = live[at], slices.Delete(slices.Clone(live), at, at+1)
		return !slices.ContainsFunc(live, func(viewer *node) bool {
			known, ok := viewer.node.Leader()
			return !ok || known.Name != leader.name() || slices.ContainsFunc(live, func(n *node) bool {
				return !slices.ContainsFunc(viewer.node.Members(), func(m cluster.Member) bool {
					return m.Name == n.name() && m.RESP == n.Addr() && m.Problem == "" && m.Voter != n.config.Cluster.Replica
				})
			})
		})
	})
	return leader, rest
}

func (n *node) check() (found cluster.Check) {
	n.t.Helper()
	reply := n.client().do("LB.CLUSTER", "CHECK")
	if err := json.Unmarshal([]byte(reply.Text), &found); err != nil {
		n.t.Fatalf("the check gives %s", reply)
	}
	return found
}

// agree wants every node to have the same data, and returns the leader.
func (all nodes) agree() *node {
	all[0].t.Helper()
	leader, _ := all.settle()
	found := leader.check()
	if len(found.Nodes) != len(all) || slices.ContainsFunc(found.Nodes, func(f cluster.Finding) bool { return f.Verdict != cluster.Agrees }) {
		leader.t.Fatalf("the check finds %+v", found)
	}
	return leader
}

// caughtUp returns a client of the node that sees all that another client has.
func (n *node) caughtUp(with client) client {
	n.t.Helper()
	c := n.client()
	c.expect("LB.AFTER "+with.do("LB.POSITION").Text+" 60000", "+OK")
	return c
}

// tamper runs a command on the node's data without logging it.
func (n *node) tamper(args ...string) {
	record := []byte{1, 0, byte(len(args))}
	for _, arg := range args {
		record = append(append(record, byte(len(arg))), arg...)
	}
	n.engine.Picture(func() {
		if err := n.engine.Replayer()(record); err != nil {
			n.t.Error(err)
		}
	}).Close()
}
