//go:build integration

package integration

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Each client adds points under rising IDs, and fails unless its score is always the count of those.
func TestSentinelClientsFollowTheLeader(t *testing.T) {
	logging.Disable()
	t.Run("open", func(t *testing.T) {
		t.Parallel()
		followTheLeader(t, startTrio(t, ""), "", "")
	})
	t.Run("with passwords", func(t *testing.T) {
		t.Parallel()
		followTheLeader(t, startTrio(t, "for-admins", "--write-password", "for-writers", "--read-password", "for-readers"), "for-writers", "for-readers")
	})
}

func followTheLeader(t *testing.T, c *trio, password, sentinelPassword string) {
	if r := c.ask(c.settle(), "LB.CREATE", "points", `{"keep":"sum"}`); r.Text != "OK" {
		t.Fatal(r)
	}
	args := append([]string{password, sentinelPassword}, c.addresses()...)
	printed := func(p *process) func() int {
		return func() int {
			if p.exited() {
				t.Fatalf("%s ended: %s", p.cmd, p.cmd.ProcessState)
			}
			return strings.Count(p.stdout(), "\n")
		}
	}
	scores := map[string]func() int{
		"go-redis": keepAdding(t, &redis.FailoverOptions{MasterName: "laurel", SentinelAddrs: c.addresses(), Password: password, SentinelPassword: sentinelPassword}),
		"ioredis":  printed(spawn(t, nodeProgram(t, "testdata/clients/ioredis-sentinel.js", args...))),
		"redis-py": printed(spawn(t, pythonProgram("testdata/clients/redis-py-sentinel.py", args...))),
	}
	allWrite := func(when string) {
		for name, score := range scores {
			before := score()
			waitUntil(t, name+" writes "+when, func() bool { return score() > before+5 })
		}
	}
	allWrite("at first")
	leader := c.settle()
	c.kill(leader)
	allWrite("after the leader's death")
	c.start(leader)
	c.stop(c.settle())
	allWrite("after the leader has stopped")
}

func keepAdding(t *testing.T, options *redis.FailoverOptions) (score func() int) {
	client := redis.NewFailoverClient(options)
	context.AfterFunc(t.Context(), func() { client.Close() }) // or it would keep looking for the nodes as they are killed
	var points atomic.Int64
	var adding sync.WaitGroup
	adding.Go(func() {
		for rest(t.Context(), 2*time.Millisecond) {
			id := points.Load() + 1
			if row := client.Do(t.Context(), "LB.SUBMIT", "points", "go-redis", 1, "ID", id); row.Err() == nil {
				if points.Store(id); scoreIn(row, 1) != int(id) {
					t.Errorf("go-redis gets %s", row)
				}
			}
		}
	})
	t.Cleanup(adding.Wait)
	return func() int { return int(points.Load()) }
}

// takenPort reports whether anything listens on one of the example's nine.
func takenPort(first int) bool {
	for i := range 9 {
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+i))
		if err != nil {
			return true
		}
		l.Close()
	}
	return false
}

func TestClusterExample(t *testing.T) {
	program, scratch := filepath.Join(t.TempDir(), "cluster"), t.TempDir()
	must(t, exec.Command("go", "build", "-o", program, example("cluster")).Run())
	port := 10_000 + rand.IntN(20_000) // below those that the system hands out
	for takenPort(port) {
		port += 9
	}
	cmd := exec.Command(program, "--port", strconv.Itoa(port))
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	keys, err := cmd.StdinPipe()
	must(t, err)
	p := spawn(t, cmd)
	defer func() { // killing it would leave its nodes running
		_ = cmd.Process.Signal(os.Interrupt)
		<-p.done
	}()
	afterTyping := func(typed, pattern string) []string {
		_, err := io.WriteString(keys, typed)
		must(t, err)
		match := p.await(regexp.MustCompile(pattern))
		if match == nil {
			t.Fatalf("it ended after printing\n%s", p.stdout())
		}
		return match
	}
	first := afterTyping("", `Node (.) leads`)[1]
	next := afterTyping("\n", `Killed (.)\.\nNode (.) leads\. Points sent: (\d+)\. Points on the board: (\d+)\.`)
	if next[1] != first || next[2] == first || next[3] != next[4] {
		t.Errorf("it printed\n%s", p.stdout())
	}
	afterTyping("\n", "Started "+first)
	must(t, cmd.Process.Signal(os.Interrupt))
	p.wantExit(0)
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 || takenPort(port) {
		t.Errorf("it left files or nodes behind: %v, %v", left, err)
	}
}
