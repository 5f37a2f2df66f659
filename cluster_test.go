package laurel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func TestFollowersServeReadsAndPointToTheLeader(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	c := leader.client()
	c.expect("ZADD z 1 a", ":1")
	c.expect("SET brief 1 PX 1", "+OK")
	c.expect("WAIT 2 0", ":2")
	c.expect("ROLE", `["master"`)
	f := rest[0].caughtUp(c)
	f.expect("ZSCORE z a", `"1"`)
	f.expect("ROLE", `["slave"`)
	for _, write := range []string{"ZADD z 2 a", "DEL z", "BZPOPMIN z 0", "FLUSHALL", "SCRIPT FLUSH", "LB.CREATE b", "EVAL redis.call('del','z') 0"} {
		f.expect(write, "-READONLY You can't write against a read only replica. The leader is "+leader.name())
	}
	if got := fmt.Sprint(f.pipeline([]string{"MULTI"}, []string{"DEL", "z"}, []string{"EXEC"})); !strings.Contains(got, "EXECABORT") {
		t.Errorf("a transaction gives %s", got)
	}
	f.expect("EVAL return(redis.call('zcard','z')) 0", ":1")
	f.expect("LB.AFTER 999999 1", "-BEHIND")
	if got := f.do("INFO", "replication").Text; !strings.Contains(got, "role:slave") || !strings.Contains(got, "master_link_status:up") {
		t.Errorf("INFO gives %s", got)
	}

	watcher, events := rest[1].client(), rest[1].client()
	watcher.do("SUBSCRIBE", "+switch-master")
	events.do("CONFIG", "SET", "notify-keyspace-events", "KA")
	events.do("SUBSCRIBE", "__keyspace@0__:z")
	c.expect("ZADD z 1 b", ":1")
	if message, err := events.Receive(); err != nil || message.Items[2].Text != "zadd" {
		t.Errorf("a follower's subscriber gets %s, %v", message, err)
	}
	leader.client().expect("LB.CLUSTER TRANSFER "+rest[0].name(), "+OK")
	want := "laurel " + strings.ReplaceAll(leader.Addr()+" "+rest[0].Addr(), ":", " ")
	if message, err := watcher.Receive(); err != nil || message.Items[2].Text != want {
		t.Errorf("Sentinel's client gets %s, %v, want %s", message, err, want)
	}
	if reply, err := c.Do("PING"); err == nil {
		t.Errorf("the old leader keeps its client, and answers %s", reply)
	}
	rest[1].client().expect("SENTINEL GET-MASTER-ADDR-BY-NAME laurel", fmt.Sprintf(`["127.0.0.1" %q]`, strings.Split(rest[0].Addr(), ":")[1]))
	f.expect("ZADD z 1 c", ":1")
	all.agree()
}

func TestFollowersComeToTheSameState(t *testing.T) {
	t.Parallel()
	all := founders(t, "a", "b", "c")
	for i, n := range all {
		n.config.skew = time.Duration(i) * time.Second
	}
	leader, rest := all.up().settle()
	c := leader.client()
	c.fill("big", "m", 5000)
	c.do("LB.CREATE", "b0", boardForm)
	c.do("LB.CREATE", "loaded")
	c.expect("LB.LOAD loaded big", ":5000")
	rest[1].caughtUp(c).expect("LB.TOP loaded COUNT 1", `[[:1 "m4999" "4999"]]`)
	c.do("SET", "pieces", strings.Repeat("x", 1200<<10))
	for round := range uint64(3) {
		var clients sync.WaitGroup
		for i := range uint64(3) {
			writer, reader, rng := leader.client(), rest[i%2].client(), rand.New(rand.NewPCG(round, i))
			clients.Go(func() {
				for range 40 {
					writer.pipeline(randomWrite(rng), randomWrite(rng), randomWrite(rng), randomWrite(rng))
					reader.pipeline([]string{"LB.TOP", "b0", "WINDOW", "w"}, []string{"RANDOMKEY"}, randomWrite(rng))
				}
			})
		}
		all[round].client().expect("SAVE", "+OK")
		leader.check()
		clients.Wait()
		if round == 1 {
			rest[0].kill()
			rest[0].up()
		}
		if all.agree() != leader {
			leader, rest = all.settle()
		}
	}
}

func TestLeaderTakesBackWhatWasNeverCommitted(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	writer, reader := leader.client(), leader.client()
	writer.expect("SET k kept", "+OK")
	writer.expect("SAVE", "+OK")
	writer.expect("SET later kept", "+OK")
	writer.expect("WAIT 2 0", ":2")
	rest[0].kill()
	rest[1].kill()
	var waiting sync.WaitGroup
	for c, args := range map[client][]string{writer: {"SET", "k", "lost"}, reader: {"GET", "later"}} {
		waiting.Go(func() {
			if reply, err := c.Do(args...); err == nil && !strings.Contains(reply.Text, "READONLY") && !strings.Contains(reply.Text, "MASTERDOWN") {
				t.Errorf("with no majority, %s gives %s", args, reply)
			}
		})
	}
	waiting.Wait()
	leader.answers("GET k", "-MASTERDOWN")
	leader.answers("LB.POSITION", "-MASTERDOWN")
	leader.answers("SET k 1", "-READONLY")
	leader.client().expect("SENTINEL GET-MASTER-ADDR-BY-NAME laurel", "*-1")

	// The others go on without it, and it then meets a log that contradicts its own.
	leader.kill()
	next, _ := rest.up().settle()
	next.client().expect("SET other 1", "+OK")
	leader.up()
	all.agree()
	leader.client().expect("MGET k later other", `["kept" "kept" "1"]`)
}

// Raft takes the leader's own copy as stored while its disk is still syncing.
func TestNothingIsShownBeforeTheLeaderHasSynced(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	rest[1].kill()
	c, follower := leader.client(), rest[0].client()
	c.expect("SET k old", "+OK")
	rest[0].caughtUp(c)
	synced := make(chan struct{})
	leader.disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Sync && strings.HasPrefix(op.Name, "segment") {
			<-synced
		}
		return nil
	})
	var answered atomic.Bool
	go func() {
		_, err := c.Do("SET", "k", "new")
		answered.Store(err == nil)
	}()
	time.Sleep(300 * time.Millisecond)
	early, shown := answered.Load(), follower.do("GET", "k").Text
	if close(synced); early || shown == "new" {
		t.Fatalf("with one copy on a disk, the write is answered: %v, and a follower shows %q", early, shown)
	}
	rest[0].answers("GET k", "new")
}

func TestNodesAreRestartedInTurn(t *testing.T) {
	all := trio(t)
	for i := range 3 {
		leader, rest := all.settle()
		leader.client().expect("INCR n", fmt.Sprint(":", i+1))
		if err := leader.Close(); err != nil {
			t.Fatal(err)
		} else if !slices.ContainsFunc(rest, func(n *node) bool { return n.node.Leads() }) {
			t.Fatal("the leader stopped before another had taken over")
		}
		leader.up()
	}
	all.agree()
}

func TestScriptOnAFollowerDoesNotHoldUpItsElection(t *testing.T) {
	leader, rest := trio(t).settle()
	reader, ended := rest[0].client(), make(chan string)
	go func() {
		reply, _ := reader.Do("EVAL", "while true do end", "0")
		ended <- reply.String()
	}()
	eventually(t, "the script runs", rest[0].engine.Store.Scripts.Used)
	leader.client().expect("SET k 1", "+OK")
	leader.client().do("LB.CLUSTER", "TRANSFER", rest[0].name())
	if reply := <-ended; !strings.Contains(reply, "could take over") {
		t.Errorf("the script gives %s", reply)
	}
	rest[0].answers("INCR k", ":2")
}

func TestPeriodEndsOnceAcrossAFailover(t *testing.T) {
	for name, skews := range map[string][2]time.Duration{"next clock ahead": {0, 5 * time.Minute}, "next clock behind": {5 * time.Minute, 0}, "alike": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The day ends, by the slowest clock, a few seconds from now.
			end := time.Now().Add(3 * time.Second)
			midnight := end.Truncate(24 * time.Hour).Add(24 * time.Hour)
			all := founders(t, "a", "b", "c")
			for i, n := range all {
				n.config.skew = midnight.Sub(end) + skews[min(i, 1)]
			}
			leader, _ := all.up().settle()
			leader.client().expect("LB.CLUSTER TRANSFER a", "+OK")
			all.settle()
			c := all[0].client()
			c.expect(`LB.CREATE b {"period":{"every":"day"},"windows":{"w":{"last":2,"combine":"sum"}}}`, "+OK")
			day := midnight.Add(-time.Hour).UTC().Format(time.DateOnly)
			c.expect(fmt.Sprint("LB.SUBMIT b ann 5 BACKFILL AT ", midnight.Add(-time.Hour).UnixMilli()), "[")
			want := c.do("LB.PERIODS", "b").String()
			for _, n := range all[1:] {
				// A follower's clock ends nothing.
				if got := n.caughtUp(c).do("LB.PERIODS", "b").String(); got != want && got != c.do("LB.PERIODS", "b").String() {
					t.Errorf("%s has the periods %s, and the leader %s", n.name(), got, want)
				}
			}
			time.Sleep(time.Until(end) - 300*time.Millisecond)
			all[0].kill()
			next, _ := all.settle()
			time.Sleep(time.Until(end))
			c = next.client()
			c.expect("LB.SUBMIT b bob 7", "[")
			all[0].up()
			all.agree()
			for _, n := range all {
				f := n.caughtUp(next.client())
				f.expect("LB.TOP b PERIOD "+day, `[[:1 "ann" "5"]]`)
				f.expect("LB.TOP b", `[[:1 "bob" "7"]]`)
				f.expect("LB.TOP b WINDOW w", `[[:1 "bob" "7"] [:2 "ann" "5"]]`)
			}
		})
	}
}

func TestAlteredNodeIsFoundAndRepaired(t *testing.T) {
	all := trio(t)
	for _, leads := range []bool{false, true} {
		leader, rest := all.settle()
		c, victim := leader.client(), rest[0]
		if leads {
			victim = leader
		}
		c.fill("z", "m", 300)
		c.do("SET", "k", "sound")
		victim.caughtUp(c)
		victim.tamper("ZADD", "z", "0.5", "m7")
		victim.tamper("SET", "extra", "1")
		victim.client().expect("SAVE", "+OK")
		for _, f := range rest[1].check().Nodes {
			if guilty := f.Name == victim.name(); guilty != (f.Verdict == cluster.Differs) || guilty && !slices.Equal(f.Keys, []string{`0 "extra"`, `0 "z"`}) {
				t.Fatalf("%s was altered, and the check finds %+v", victim.name(), f)
			}
		}
		eventually(t, "it is repaired", func() bool {
			c := victim.client()
			defer c.Close()
			reply, err := c.Do("ZSCORE", "z", "m7")
			if reply.Text == "0.5" {
				t.Fatal("it goes on serving")
			}
			return err == nil && reply.Text == "7"
		})
		all.agree()
	}

	// With no majority to go by, nothing is thrown away.
	leader, rest := all.settle()
	rest[0].tamper("SET", "k", "one")
	rest[1].tamper("SET", "k", "other")
	for _, f := range leader.check().Nodes {
		if f.Verdict != cluster.Undecided {
			t.Errorf("all three differ, and the check finds %+v", f)
		}
	}
	rest[0].client().expect("GET k", `"one"`)
}
