// Command cluster runs three Laurel nodes on this machine, and a client that writes
// to them, so that you can kill the leader and watch another take over.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const tips = `
A client is adding points to the board "coins". Try, in another terminal:

  redis-cli -p %[1]d LB.TOP coins
  redis-cli -p %[1]d SENTINEL GET-MASTER-ADDR-BY-NAME laurel
  redis-cli -p %[1]d LB.CLUSTER STATUS
  redis-cli -p %[1]d LB.CLUSTER TRANSFER b

Press Enter to kill the leader, and again to bring it back. Ctrl-C stops all and deletes the data.

`

func main() {
	port := flag.Int("port", 7001, "the first of the nine ports that it takes")
	flag.Parse()
	logging.Disable()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := run(ctx, *port); ctx.Err() == nil {
		log.Fatal(err)
	}
	stop()
}

func run(ctx context.Context, port int) error {
	folder, err := os.MkdirTemp("", "laurel-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fmt.Println("Building Laurel…")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", folder, "github.com/laurel/laurel/cmd/laurel").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	nodes := plan(folder, port)
	var addrs []string
	for _, n := range nodes {
		if err := n.start(); err != nil {
			return err
		}
		defer n.kill()
		addrs = append(addrs, n.addr)
		fmt.Printf("Node %s: Redis clients at %s, console at http://%s\n", n.name, n.addr, n.http)
	}
	fmt.Printf(tips, port)

	// Every node is also a sentinel, so this is the set-up for Redis with Sentinel.
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "laurel", SentinelAddrs: addrs})
	defer client.Close()
	return play(ctx, client, nodes)
}

// play adds a point ten times a second, and kills or restarts a node at each Enter.
func play(ctx context.Context, client *redis.Client, nodes []*node) error {
	enter := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			enter <- struct{}{}
		}
	}()
	var leader, dead *node
	for sent := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-enter:
			if dead != nil {
				if err := dead.start(); err != nil {
					return err
				}
				fmt.Printf("Started %s again.\n", dead.name)
				dead = nil
			} else if leader != nil {
				leader.kill()
				fmt.Printf("Killed %s.\n", leader.name)
				leader, dead = nil, leader
			}
		case <-time.After(100 * time.Millisecond):
			score, name, err := addPoint(ctx, client, sent+1)
			if err != nil {
				continue // it may have counted, so it is sent again under the same ID
			}
			sent++
			if now := nodes[slices.IndexFunc(nodes, func(n *node) bool { return n.name == name })]; now != leader {
				leader = now
				fmt.Printf("Node %s leads. Points sent: %d. Points on the board: %v.\n", name, sent, score)
			}
		}
	}
}

// addPoint returns the new score, and the name of the node that took it.
func addPoint(ctx context.Context, client *redis.Client, id int) (score any, node string, err error) {
	if id == 1 {
		if err := client.Do(ctx, "LB.CREATE", "coins", `{"keep":"sum"}`).Err(); err != nil {
			return nil, "", err
		}
	}
	row, err := client.Do(ctx, "LB.SUBMIT", "coins", "ada", 1, "ID", id).Slice()
	if err != nil {
		return nil, "", err
	}
	info := client.InfoMap(ctx, "replication")
	return row[1], info.Item("Replication", "node"), info.Err()
}

type node struct {
	name, addr, http string
	folder           string
	flags, env       []string
	process          *exec.Cmd
}

func plan(folder string, port int) (nodes []*node) {
	at := func(offset int) string { return fmt.Sprint("127.0.0.1:", port+offset) }
	peers := fmt.Sprintf("a=%s,b=%s,c=%s", at(6), at(7), at(8))
	// Your own settings, such as LAUREL_MIRROR, are not meant for these nodes.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "LAUREL_") })
	env = append(env, "LAUREL_CLUSTER_SECRET="+rand.Text())
	for i, name := range []string{"a", "b", "c"} {
		n := &node{name: name, addr: at(i), http: at(3 + i), folder: folder, env: env}
		n.flags = []string{"serve", "--node", name, "--peers", peers, "--data", filepath.Join(folder, name), "--listen", n.addr, "--http", n.http}
		nodes = append(nodes, n)
	}
	return nodes
}

// start returns once the node listens, which is when it first prints.
func (n *node) start() error {
	var logged strings.Builder
	n.process = exec.Command(filepath.Join(n.folder, "laurel"), n.flags...)
	n.process.Env, n.process.Stderr = n.env, &logged
	out, err := n.process.StdoutPipe()
	if err != nil {
		return err
	} else if err := n.process.Start(); err != nil {
		return err
	} else if !bufio.NewScanner(out).Scan() {
		n.kill()
		return fmt.Errorf("node %s did not start; --port chooses other ports\n%s", n.name, &logged)
	}
	return nil
}

func (n *node) kill() {
	_ = n.process.Process.Kill() // it may be dead already
	_ = n.process.Wait()
}
