package web_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/web"
)

// A disk keeps nothing, and says that it has until it fails.
type disk struct {
	last, durable atomic.Uint64
	failed        atomic.Bool
	refusal       atomic.Pointer[command.Refusal]
}

func (d *disk) Admit() error {
	if refusal := d.refusal.Load(); refusal != nil {
		return refusal
	}
	return nil
}

func (d *disk) Append([]byte) uint64       { return d.last.Add(1) }
func (d *disk) Confirm() uint64            { return 0 }
func (d *disk) Holds(position uint64) bool { return position <= d.Durable() }
func (d *disk) Durable() uint64            { return d.durable.Load() }

func (d *disk) Wait(position uint64) error {
	if d.failed.Load() {
		return errors.New("the disk has failed")
	}
	d.durable.Store(position)
	return nil
}

// startLimited starts the HTTP port alone, with other limits, and with the board b.
func startLimited(t *testing.T, change func(*web.Limits)) (site, *disk) {
	limits := web.DefaultLimits
	change(&limits)
	s, d := startPort(t, limits, nil)
	s.ask("PUT b")
	return s, d
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func startPort(t *testing.T, limits web.Limits, cluster web.Cluster) (site, *disk) {
	logger, d, l := slog.New(slog.DiscardHandler), new(disk), listen(t)
	e := engine.New(command.NewStore(logger))
	e.Attach(d)
	server := web.New(web.Config{Engine: e, Store: e.Store, Logger: logger, Limits: limits, Cluster: cluster})
	go server.Serve(l)
	t.Cleanup(func() {
		server.Close()
		e.Store.Keys.Free()
	})
	return site{T: t, address: l.Addr().String()}, d
}

func TestNothingIsShownThatCouldBeLost(t *testing.T) {
	s, d := startLimited(t, func(*web.Limits) {})
	stream := s.open("GET b/events")
	s.top(stream)
	d.failed.Store(true)
	for _, request := range []string{
		`POST b/scores {"member":"a","score":1}`, `POST b/scores [{"member":"b","score":1}]`, "GET b/top", "GET b/members/a", "GET b/export", "GET b/events", "GET /v1/boards",
	} {
		s.expect(request, 503, "may or may not have been kept")
	}
	if event := s.event(stream); event != "" {
		t.Errorf("a stream sends %q", event)
	}
}

func (s site) status(conn net.Conn) int {
	s.Helper()
	w, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.Fatal(err)
	}
	defer w.Body.Close()
	return w.StatusCode
}

const post = "POST /v1/boards/b/scores HTTP/1.1\r\nHost: localhost\r\n"

func TestBodyLimit(t *testing.T) {
	s, _ := startLimited(t, func(*web.Limits) {})
	const limit, score = 16 << 20, `{"member":"a","score":1}`
	full := score + strings.Repeat(" ", limit-len(score))
	s.expect("POST b/scores "+full, 200, result(1, "1"))
	for _, request := range []string{
		fmt.Sprintf("Content-Length: %d\r\n\r\n", limit+1),
		fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s \r\n0\r\n\r\n", limit+1, full),
	} {
		for _, start := range []string{post, strings.Replace(post, "scores", "scores?db=0", 1)} {
			if status := s.status(s.dial(start + request)); status != 413 {
				t.Errorf("%.90q gives %d", start+request, status)
			}
		}
	}
}

func TestConnectionLimit(t *testing.T) {
	s, _ := startLimited(t, func(l *web.Limits) { l.Connections = 2 })
	var held []answer
	eventually(t, "two connections are held", func() bool { // earlier ones may still be closing
		if a := s.open("GET b/events"); a.status == 200 {
			held = append(held, a)
		}
		return len(held) == 2
	})
	s.expect("GET /healthz", 503, "2 HTTP connections")
	held[0].Close()
	eventually(t, "there is room again", func() bool { return s.ask("GET /healthz").status == 200 })
}

func TestListLimit(t *testing.T) {
	s, _ := startLimited(t, func(l *web.Limits) { l.Lists = 2 })
	for _, count := range []string{"1", "2", "2"} {
		s.top(s.open("GET b/events?count=" + count))
	}
	s.expect("GET b/events?count=3", 503, "2 different lists")
}

func TestClientsThatStallAreDropped(t *testing.T) {
	s, _ := startLimited(t, func(l *web.Limits) { l.Header, l.Stall = time.Second, time.Second })
	var conns []net.Conn
	for _, request := range []string{"", post, post + "Content-Length: 9\r\n\r\n{", "GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"} {
		conns = append(conns, s.dial(request))
	}
	for i, conn := range conns {
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("connection %d was not closed: %v", i, err)
		}
	}
}

func TestQuietStreamsAreKeptAlive(t *testing.T) {
	s, _ := startLimited(t, func(l *web.Limits) { l.KeepAlive = time.Millisecond })
	stream := s.open("GET b/events")
	s.top(stream)
	for range 2 {
		if event := s.event(stream); event != ":" {
			t.Fatalf("got %q, want a comment", event)
		}
	}
}

// fillWide gives the board a list that is more than a stream's sockets hold.
func (s site) fillWide() (events string) {
	var items []string
	for i := range 500 {
		items = append(items, fmt.Sprintf(`{"member":"%d","score":0,"meta":"%s"}`, i, strings.Repeat("x", 4000)))
	}
	s.ask("POST b/scores [" + strings.Join(items, ",") + "]")
	return "GET b/events?count=500&with=meta"
}

func TestASlowReaderSkipsToTheLatest(t *testing.T) {
	s, _ := startLimited(t, func(*web.Limits) {})
	events := s.fillWide()
	slow, quick := s.open(events), s.open(events)
	s.top(quick)
	var latest string
	for score := range 3 {
		s.ask(fmt.Sprintf(`POST b/scores {"member":"0","score":%d}`, 1+score))
		latest, _ = s.top(quick)
	}
	s.top(slow)
	if id, _ := s.top(slow); id != latest {
		t.Errorf("the slow reader's second list is %s, not %s", id, latest)
	}
}

func TestAStuckReaderIsDropped(t *testing.T) {
	s, _ := startLimited(t, func(l *web.Limits) { l.Stall = 2 * time.Second })
	stuck := s.open(s.fillWide())
	eventually(t, "the stream is dropped", func() bool { return s.metric("laurel_event_streams") == 0 })
	if _, err := io.Copy(io.Discard, stuck.stream); err == nil {
		t.Error("the stream ended as if it were whole")
	}
}

func (d *disk) Hurry(position uint64) error { return d.Wait(position) }
