//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

// A node is a member of a cluster, which keeps its addresses and its folder from one process to the next.
type node struct {
	*server
	index  int
	folder string
	args   []string
	ended  bool // by the test
}

// A trio is three voters, which reach each other only through a switchboard that the test controls.
type trio struct {
	t     *testing.T
	nodes []*node
	*switchboard
	password string // the admin's
}

func startTrio(t *testing.T, password string, more ...string) *trio {
	t.Helper()
	c := &trio{t: t, switchboard: newSwitchboard(t), password: password}
	if password != "" {
		more = append(more, "--password", password)
	}
	var peers []string
	for i, name := range []string{"a", "b", "c"} {
		front := listenOn(t, hostOf(i))
		free := freeAddresses(t, hostOf(i), 3)
		go c.relay(front, i, free[0])
		n := &node{server: &server{name: name, addr: free[1]}, index: i, folder: t.TempDir()}
		n.args = append([]string{"--node", name, "--data", n.folder, "--cluster-listen", free[0], "--listen", n.addr, "--http", free[2]}, more...)
		c.nodes, peers = append(c.nodes, n), append(peers, name+"="+front.Addr().String())
	}
	for _, n := range c.nodes {
		n.args = append(n.args, "--cluster-secret", "secret", "--peers", strings.Join(peers, ","))
	}
	c.start(c.nodes...)
	return c
}

func listenOn(t *testing.T, host string) net.Listener {
	l, err := net.Listen("tcp", host+":0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func freeAddresses(t *testing.T, host string, count int) (free []string) {
	for range count {
		free = append(free, host+":"+unusedPort(t))
	}
	return free
}

func (c *trio) start(nodes ...*node) {
	c.t.Helper()
	for _, n := range nodes {
		n.process, n.ended = spawn(c.t, exec.Command(laurelBinary(c.t), append([]string{"serve"}, n.args...)...)), false
	}
	for _, n := range nodes {
		if n.await(laurelReady) == nil {
			c.t.Fatalf("%s did not start:\n%s", n.name, n.stderr())
		}
	}
}

func (c *trio) kill(nodes ...*node) {
	c.t.Helper()
	c.wantSound()
	for _, n := range nodes {
		n.ended = true
		must(c.t, n.cmd.Process.Kill())
	}
	for _, n := range nodes {
		<-n.done
	}
}

func (c *trio) stop(n *node) {
	c.t.Helper()
	n.ended = true
	n.stop()
	c.wantSound()
}

// A node that repairs itself would hide the fault that made it need to.
var unsound = regexp.MustCompile(`.*(not sound|damaged|not the same|panic).*`)

func (c *trio) wantSound() {
	c.t.Helper()
	for _, n := range c.nodes {
		if line := unsound.FindString(n.stderr()); line != "" {
			c.t.Fatalf("%s logged: %s", n.name, line)
		} else if n.exited() && !n.ended {
			c.t.Fatalf("%s ended by itself: %s", n.name, n.cmd.ProcessState)
		}
	}
}

func (c *trio) addresses() (all []string) {
	for _, n := range c.nodes {
		all = append(all, n.addr)
	}
	return all
}

func (c *trio) others(n *node) []*node {
	return slices.Delete(slices.Clone(c.nodes), n.index, n.index+1)
}

// ask runs one command on a connection of its own. A failure of that comes back as an error reply.
func (c *trio) ask(n *node, args ...string) reply {
	conn, err := testclient.Dial(n.addr)
	var r reply
	if err == nil {
		defer conn.Close()
		if c.password != "" {
			_, _ = conn.Do("AUTH", c.password) // the command fails if this does
		}
		r, err = conn.Do(args...)
	}
	if err != nil {
		return reply{Kind: testclient.Error, Text: err.Error()}
	}
	return r
}

// settle waits until all three vote, serve and know the same leader, which it returns.
func (c *trio) settle() *node {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		c.wantSound()
		var views []string
		leaders := map[int]int{}
		for _, n := range c.nodes {
			type member struct{ Role, Problem string }
			var members []member
			status := c.ask(n, "LB.CLUSTER", "STATUS").Text
			views = append(views, status)
			if json.Unmarshal([]byte(status), &members) == nil && len(members) == len(c.nodes) &&
				!slices.ContainsFunc(members, func(m member) bool { return m.Problem != "" || m.Role != "leader" && m.Role != "follower" }) {
				leaders[slices.IndexFunc(members, func(m member) bool { return m.Role == "leader" })]++
			}
		}
		for _, n := range c.nodes {
			if leaders[n.index] == len(c.nodes) {
				return n
			}
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("the cluster does not settle:\n%s", strings.Join(views, "\n"))
		}
	}
}

// wantAgreement has the cluster compare its nodes' data.
func (c *trio) wantAgreement() {
	c.t.Helper()
	var text string
	var found struct{ Nodes []struct{ Digest string } }
	waitUntil(c.t, "a check reaches every node", func() bool {
		text, found.Nodes = c.ask(c.settle(), "LB.CLUSTER", "CHECK").Text, nil
		return json.Unmarshal([]byte(text), &found) == nil && strings.Count(text, `"digest"`) == len(c.nodes)
	})
	if len(slices.Compact(found.Nodes)) != 1 {
		c.t.Fatalf("the nodes differ: %s", text)
	}
	c.wantSound()
}

func hostOf(index int) string { return fmt.Sprint("127.0.0.", 11+index) }
