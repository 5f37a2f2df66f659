package laurel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/page"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func startLimited(t *testing.T, limits server.Limits) *Server {
	config := onDisk(memfs.New())
	config.limits, config.limits.Handshake = limits, time.Minute
	return start(t, config)
}

func (c client) reports(field string) bool { return strings.Contains(c.do("INFO").Text, field+"\r\n") }

func TestConnectionsPastTheLimitAreRefused(t *testing.T) {
	s := startLimited(t, server.Limits{Connections: 2, UnsentBytes: 1 << 20, Stall: time.Minute})
	first, second := connect(t, s), connect(t, s)
	first.expect("PING", "+PONG")
	second.expect("PING", "+PONG")
	if reply, err := connect(t, s).Receive(); err != nil || reply.Text != "ERR max number of clients reached" {
		t.Fatalf("the third got %v, %v", reply, err)
	}
	second.Close()
	eventually(t, "its place is free", func() bool { return first.reports("connected_clients:1") })
	connect(t, s).expect("PING", "+PONG")
}

func TestAPipelineWrittenBeforeAnyReadDoesNotDeadlock(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	text := strings.Repeat("x", 10_000)
	for _, reply := range c.pipeline(slices.Repeat([][]string{{"ECHO", text}}, 5000)...) {
		if reply.Text != text {
			t.Fatalf("got %.50v", reply)
		}
	}
}

func TestAClientThatDoesNotReadWaitsAndIsThenDropped(t *testing.T) {
	s := startLimited(t, server.Limits{Connections: 9, UnsentBytes: 1 << 20, Stall: 100 * time.Millisecond})
	other, deaf := connect(t, s), connect(t, s)
	other.do("SET", "large", strings.Repeat("x", 100_000))
	deaf.expect("PING", "+PONG")
	commands := append(slices.Repeat([][]string{{"GET", "large"}}, 1000), []string{"SET", "reached", "1"})
	if err := deaf.SendRaw(testclient.Encode(commands...)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is dropped", func() bool { return other.reports("connected_clients:1") })
	other.expect("EXISTS reached", ":0")
}

func TestALongReplyHoldsNoLockAndShowsOneMoment(t *testing.T) {
	s := startLimited(t, server.Limits{Connections: 9, UnsentBytes: 64 << 10, Stall: time.Minute})
	other, slow := connect(t, s), connect(t, s)
	const rows = 20_000
	other.fill("board", strings.Repeat("m", 900), rows)
	if err := slow.SendRaw(testclient.Encode([]string{"SET", "begun", "1"}, []string{"ZRANGE", "board", "0", "-1"})); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the range has begun", func() bool { return other.do("EXISTS", "begun").Text == "1" })
	other.expect("ZREMRANGEBYRANK board 1 -1", fmt.Sprint(":", rows-1))
	_, err := slow.Receive()
	reply, err2 := slow.Receive()
	if err := errors.Join(err, err2); err != nil || len(reply.Items) != rows {
		t.Fatalf("got %d rows, %v", len(reply.Items), err)
	}
}

func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	disk := memfs.New()
	c := connect(t, start(t, onDisk(disk)))
	c.expect("ZADD board 1 ada 2 bo", ":2")
	disk.SetCapacity(disk.Used())
	n := 0
	for ; c.do("SET", fmt.Sprint(n), strings.Repeat("x", 100)).Kind != testclient.Error; n++ {
		time.Sleep(100 * time.Microsecond) // the reserve is small, and must not be spent before its lack is seen
	}
	c.expect("ZADD board 3 cy", "-MISCONF the data folder's disk is full")
	c.expect("MULTI", "+OK")
	c.expect("SET a 1", "-MISCONF")
	c.expect("DEL 0", "+QUEUED")
	c.expect("EXEC", "-EXECABORT")
	c.expect("ZREM board ada", ":1")
	c.expect("SAVE", "-ERR the snapshot failed")
	c.expect("DBSIZE", fmt.Sprint(":", n+1))
	disk.SetCapacity(memfs.Unlimited)
	eventually(t, "writes resume", func() bool { return c.do("ZADD", "board", "3", "cy").Text == "1" })
}

func TestNobodyIsShownAWriteBeforeItIsSynced(t *testing.T) {
	disk := memfs.New()
	s := start(t, onDisk(disk))
	writer, reader, bystander := connect(t, s), connect(t, s), connect(t, s)
	writer.expect("SET other 1", "+OK")
	syncing, release := holdSyncs(disk)
	answered := make(chan string, 2)
	go func() { answered <- writer.do("SET", "key", "new").Text }()
	<-syncing
	go func() { answered <- reader.do("GET", "key").Text }()
	for range 200 {
		bystander.expect("GET other", `"1"`)
	}
	early := len(answered)
	close(release)
	if got := <-answered + <-answered; early > 0 || got != "OKnew" && got != "newOK" {
		t.Fatalf("%d replies came before the sync; in all, %q", early, got)
	}
}

func TestNoMessageShowsAWriteBeforeItIsSynced(t *testing.T) {
	disk := memfs.New()
	s := start(t, onDisk(disk))
	writer, subscriber, bystander := connect(t, s), connect(t, s), connect(t, s)
	writer.expect("CONFIG SET notify-keyspace-events KA", "+OK")
	subscriber.expect("SUBSCRIBE __keyspace@0__:key", `["subscribe"`)
	syncing, release := holdSyncs(disk)
	if err := writer.Send("SET", "key", "new"); err != nil {
		t.Fatal(err)
	}
	heard := make(chan testclient.Reply, 1)
	go func() {
		message, _ := subscriber.Receive()
		heard <- message
	}()
	<-syncing
	for range 200 {
		bystander.expect("PING", "+PONG")
	}
	early := len(heard)
	close(release)
	if message := <-heard; early > 0 || message.String() != `["message" "__keyspace@0__:key" "set"]` {
		t.Fatalf("%d messages came before the sync; in all, %v", early, message)
	}
}

func holdSyncs(disk *memfs.FS) (syncing, release chan struct{}) {
	syncing, release = make(chan struct{}), make(chan struct{})
	began := sync.OnceFunc(func() { close(syncing) })
	disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Sync {
			began()
			<-release
		}
		return nil
	})
	return syncing, release
}

func TestASubscriberThatFallsBehindIsDropped(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	publisher, deaf := connect(t, s), connect(t, s)
	deaf.expect("SUBSCRIBE news", `["subscribe"`)
	sent, message := 0, strings.Repeat("x", 1<<20)
	for publisher.do("PUBLISH", "news", message).Text == "1" {
		if sent++; sent > 200 {
			t.Fatal("it is still subscribed")
		}
	}
	if sent < 32 {
		t.Fatalf("it was dropped after %d MiB", sent)
	}
}

func TestPastMaxMemoryOnlyWritesThatGrowAreRefused(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	c := connect(t, s)
	c.expect("ZADD board 1 ada 2 bo", ":2")
	eventually(t, "the heap is measured", func() bool { return s.engine.Store.Memory.Used() > page.InUse() })
	c.expect(fmt.Sprint("CONFIG SET maxmemory ", s.engine.Store.Memory.Used()+64<<20), "+OK")
	n := 0
	for ; c.do("SETRANGE", fmt.Sprint(n), "1000000", "x").Kind != testclient.Error; n++ {
		if n > 1000 {
			t.Fatal("no write was refused")
		}
	}
	c.expect("CONFIG SET maxmemory 1", "+OK")
	c.expect("ZADD board 3 cy", "-OOM")
	c.expect("ZCARD board", ":2")
	c.expect("EXPIRE board 1000", ":1")
	c.expect("ZREM board ada", ":1")
	c.expect("DBSIZE", fmt.Sprint(":", n+1))
}

func TestALongPatternIsRefused(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	for _, command := range []string{"KEYS ", "SCAN 0 MATCH ", "PUBSUB CHANNELS ", "PSUBSCRIBE "} {
		c.expect(command+"*"+strings.Repeat("?", 257), "-ERR a pattern may have at most 256 bytes")
		c.expect(command+"*"+strings.Repeat("?", 256), "[")
	}
}

func TestStoppingDuringAnEndlessScriptKeepsNoneOfIt(t *testing.T) {
	disk := memfs.New()
	s := start(t, onDisk(disk))
	looping, other := connect(t, s), connect(t, s)
	other.expect("SET kept 1", "+OK")
	other.expect("CONFIG SET lua-time-limit 10", "+OK")
	if err := looping.Send("EVAL", "redis.call('SET', 'half', 1) while true do end", "0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "others get BUSY", func() bool { return strings.HasPrefix(other.do("GET", "kept").Text, "BUSY") })
	other.expect("SCRIPT KILL", "-UNKILLABLE")
	if err := other.Send("SHUTDOWN", "NOSAVE"); err != nil {
		t.Fatal(err)
	}
	<-s.Stopping()
	s.Close()
	connect(t, start(t, onDisk(disk))).expect("MGET kept half", `["1" $-1]`)
}

func TestAClientThatLeavesDuringAScriptIsHandedNothing(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	leaver, scripter, other := connect(t, s), connect(t, s), connect(t, s)
	other.expect("CONFIG SET lua-time-limit 10", "+OK")
	if err := leaver.Send("BLPOP", "jobs", "0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is blocked", func() bool { return other.reports("blocked_clients:1") })
	const untilAFourthConnects = "repeat until redis.call('INFO', 'stats'):find('total_connections_received:4') "
	if err := scripter.Send("EVAL", untilAFourthConnects+"return redis.call('RPUSH', 'jobs', 'j')", "0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the script is busy", func() bool { return other.do("PING").Kind == testclient.Error })
	leaver.Close()
	time.Sleep(500 * time.Millisecond) // nothing can be asked of a busy server, not even whether it has noticed
	connect(t, s)
	if reply, err := scripter.Receive(); err != nil || reply.Text != "1" {
		t.Fatalf("the script gave %v, %v", reply, err)
	}
	other.expect("LRANGE jobs 0 -1", `["j"]`)
}

func TestAFloodOfMessagesDoesNotShutOutASubscribersRequests(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	publisher, subscriber := connect(t, s), connect(t, s)
	subscriber.expect("SUBSCRIBE news", `["subscribe"`)
	var flood sync.WaitGroup
	flood.Go(func() {
		for batch := slices.Repeat([][]string{{"PUBLISH", "news", "x"}}, 500); publisher.pipeline(batch...)[0].Text == "1"; {
			continue
		}
	})
	reply, err := subscriber.Receive()
	if err == nil {
		err = subscriber.Send("UNSUBSCRIBE")
	}
	for err == nil && reply.Items[0].Text == "message" {
		reply, err = subscriber.Receive()
	}
	if flood.Wait(); err != nil {
		t.Fatal(err)
	}
	subscriber.expect("PING", "+PONG")
}
