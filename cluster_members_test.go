package laurel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func TestLoneServerGrowsIntoAClusterAndBack(t *testing.T) {
	t.Parallel()
	a := newNode(t, "a")
	clustered := a.config.Cluster
	a.config.Cluster = Cluster{}
	c := a.up().client()
	c.fill("z", "m", 60000)
	c.expect("SENTINEL MASTERS", "-ERR this server is not in a cluster")
	token := c.do("LB.POSITION").Text
	a.disk = a.disk.Kill()
	a.config.Cluster = clustered
	a.config.Cluster.Join = freeAddress()
	a.refused("holds a lone server's data")
	a.config.Cluster.Join, a.config.Cluster.Peers = "", map[string]string{"a": clustered.Listen}
	all := nodes{a.up(), newNode(t, "b").joining(a).up()}
	all = append(all, newNode(t, "c").joining(all[1]).up(), newNode(t, "far").joining(a))
	all[3].config.Cluster.Replica = true
	all[3].up()
	all.agree()
	far := all[3].client()
	far.expect("LB.AFTER "+token+" 0", "+OK")
	far.expect("ZCARD z", ":60000")
	far.expect("LB.CLUSTER TRANSFER far", "-ERR far has no vote")
	far.expect("LB.CLUSTER REMOVE nobody", `-ERR the cluster has no node "nobody"`)
	twin := newNode(t, "b").joining(a).up()
	twin.answers("GET k", "the name b is in use")
	twin.Close()

	// Its flags name only itself, but with an empty disk it must not found a second cluster.
	a.kill()
	a.disk = memfs.New()
	a.up()
	leader := all.agree()
	far.expect("LB.CLUSTER REMOVE "+leader.name(), "+OK")
	leader.answers("ZCARD z", "has been removed")
	all = slices.DeleteFunc(all, func(n *node) bool { return n == leader })
	leader = all.agree()
	leader.client().expect("SET last 1", "+OK")

	for _, n := range all {
		n.kill()
	}
	leader.config.Cluster.Name, leader.config.Cluster.Peers = "other", nil
	leader.refused("; start it with --node")
	leader.config.Cluster = Cluster{}
	leader.refused("belongs to a node of a cluster")
	if _, err := cluster.Detach(leader.config.journalOptions(), leader.config.Logger); err != nil {
		t.Fatal(err)
	}
	leader.up().client().expect("EXISTS z last", ":2")
}

func TestNodeThatLostItsDataDoesNotVote(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	behind, wiped := rest[0], rest[1]
	behind.kill()
	leader.client().expect("SET k answered", "+OK")
	leader.kill()
	wiped.kill()
	wiped.disk = memfs.New()
	rest.up()
	wiped.answers("GET k", "a majority of its voters must be up")
	for began := time.Now(); time.Since(began) < 2*time.Second; time.Sleep(10 * time.Millisecond) {
		if behind.node.Leads() || wiped.node.Leads() {
			t.Fatal("a node without the answered write leads")
		}
	}
	leader.up()
	all.agree()
	wiped.client().expect("GET k", `"answered"`)
}

func (n *node) damage(prefix string) {
	n.t.Helper()
	folder, err := n.disk.Lock(n.config.Data)
	if err != nil {
		n.t.Fatal(err)
	}
	defer folder.Close()
	names, _ := folder.List()
	f, err := folder.Open(names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })])
	if err == nil {
		_, err = f.WriteAt([]byte("rot"), 30)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		n.t.Fatal(err)
	}
}

func TestDamagedNodeIsRepaired(t *testing.T) {
	all := trio(t)
	for i, file := range []string{"stream", "segment", "manifest", "identity"} {
		leader, rest := all.settle()
		leader.client().expect("INCR n", fmt.Sprint(":", i+1))
		rest[0].kill()
		rest[0].damage(file)
		rest[0].up()
		all.agree()
	}
}

func TestLastCopyIsNeverThrownAway(t *testing.T) {
	t.Parallel()
	a := founders(t, "a").up()[0]
	a.answers("SET k 1", "+OK")
	a.kill()
	a.damage("stream")
	before := a.disk.Used()
	a.refused("The cluster cannot replace it")
	if a.disk.Used() != before {
		t.Error("the folder has changed")
	}
}

func TestStrangersAreRefused(t *testing.T) {
	t.Parallel()
	ours, theirs := founders(t, "a", "b").up(), founders(t, "b")
	clustered := theirs[0].config.Cluster
	theirs[0].config.Cluster = Cluster{}
	theirs[0].up().client().expect("SET whose theirs", "+OK")
	theirs[0].Close()
	theirs[0].config.Cluster = clustered
	theirs.up().settle()
	ours.settle()
	guest := newNode(t, "c").joining(ours[0])
	guest.config.Cluster.Secret = "another"
	guest.refused("it has another secret")

	// A node of the same name and secret comes to b's address.
	ours[1].kill()
	theirs[0].kill()
	theirs[0].config.Cluster = ours[1].config.Cluster
	theirs[0].up()
	ours[0].answers("LB.CLUSTER STATUS", "it belongs to another cluster")
	ours[0].answers("SET k 1", "-READONLY")
	theirs[0].answers("GET whose", "theirs")
}

func TestFirstNodeThatLostItsFolderGivesWay(t *testing.T) {
	t.Parallel()
	a := founders(t, "a").up()[0]
	b := newNode(t, "b").joining(a).up()
	nodes{a, b}.settle()
	b.kill()
	a.kill()
	a.disk = memfs.New()
	a.up().answers("SET k 1", "+OK") // nothing tells it from a new cluster
	b.up()
	a.answers("GET k", "is a member of the older one")
	a.answers("SET k 2", "-READONLY")
}

func TestVoteThatTheMajorityNeedsIsKept(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	rest[1].kill()
	leader.answers("LB.CLUSTER STATUS", "it does not answer")
	rest[0].Close()
	rest[0].config.Cluster.Replica = true
	rest[0].up()
	for began := time.Now(); time.Since(began) < time.Second; time.Sleep(10 * time.Millisecond) {
		leader.answers("SET k 1", "+OK")
	}
	rest[1].up()
	all.agree()
}

func TestBadClusterSettingsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"cannot run with --fsync everysec": func(c *Config) { c.Fsync = FsyncEverySec },
		"need --node":                      func(c *Config) { c.Cluster.Name = "" },
		"needs a secret":                   func(c *Config) { c.Cluster.Secret = "" },
		"at least 16":                      func(c *Config) { c.Cluster.Listen = ":7379" },
		"must list this node":              func(c *Config) { c.Cluster.Peers = map[string]string{"b": "127.0.0.1:1"} },
		"needs --peers":                    func(c *Config) { c.Cluster.Peers = nil },
		"but not both":                     func(c *Config) { c.Cluster.Join = "127.0.0.1:1" },
		"cannot name a node":               func(c *Config) { c.Cluster.Peers["b@"] = "127.0.0.1:1" },
		"both have the address":            func(c *Config) { c.Cluster.Peers["b"] = c.Cluster.Listen },
		"that the other nodes can reach":   func(c *Config) { c.Cluster.Peers["b"] = "127.0.0.1:99999" },
		"--advertise is \"http://a\"":      func(c *Config) { c.Cluster.Advertise = "http://a" },
		"--advertise is \"a:b:c\"":         func(c *Config) { c.Cluster.Advertise = "a:b:c" },
		"--advertise is \"0.0.0.0\"":       func(c *Config) { c.Cluster.Advertise = "0.0.0.0" },
		"needs a host and port":            func(c *Config) { c.Cluster.Peers["b"] = "7380" },
	} {
		n := founders(t, "a")[0]
		change(&n.config)
		n.refused(want)
	}
}
