package laurel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func startLimited(t *testing.T, limits server.Limits) *Server {
	config := onDisk(memfs.New())
	config.limits = limits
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
	syncing, release := make(chan struct{}), make(chan struct{})
	began := sync.OnceFunc(func() { close(syncing) })
	writer.expect("SET other 1", "+OK")
	disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Sync {
			began()
			<-release
		}
		return nil
	})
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
