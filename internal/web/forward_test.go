package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/web"
)

// A view is a cluster as a follower believes it to be. It reaches the faults that real nodes show only in a race.
type view struct {
	leader    string // the address that Dial reaches
	deposed   atomic.Bool
	forwarded net.Listener
}

func (v *view) Leads() bool             { return false }
func (v *view) Forwarded() net.Listener { return v.forwarded }

func (v *view) Nodes() []web.Node {
	if v.deposed.Load() {
		return []web.Node{{Name: "a", Self: true}}
	}
	return []web.Node{{Name: "a", Self: true}, {Name: "b", Role: "leader"}}
}

func (v *view) Dial(context.Context, string) (net.Conn, error) { return net.Dial("tcp", v.leader) }

func startFollower(t *testing.T, leader func(*view, http.ResponseWriter, *http.Request)) site {
	v := &view{forwarded: listen(t)}
	if v.leader = v.forwarded.Addr().String(); leader != nil {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { leader(v, w, r) }))
		t.Cleanup(server.Close)
		v.leader = server.Listener.Addr().String()
	}
	s, _ := startPort(t, web.DefaultLimits, v)
	return s
}

func TestAWriteIsNotSentAgainOnABrokenConnection(t *testing.T) {
	var taken atomic.Int64
	s := startFollower(t, func(_ *view, w http.ResponseWriter, r *http.Request) {
		if taken.Add(1) == 2 { // on a connection that has been used, which is when net/http would
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, r.Header.Get("Idempotency-Key"))
	}).with("Idempotency-Key", "match-7")
	s.expect("DELETE b", 200, "match-7")
	s.expect("DELETE b", 503, `"code":"UNKNOWN"`)
	if taken.Load() != 2 {
		t.Errorf("the leader took %d requests, want 2", taken.Load())
	}
}

func TestALeaderThatHangsIsGivenUp(t *testing.T) {
	t.Parallel()
	startFollower(t, func(v *view, _ http.ResponseWriter, r *http.Request) {
		v.deposed.Store(true)
		<-r.Context().Done()
	}).expect("DELETE b", 503, "may or may not have been kept")
}

func TestAForwardedWriteIsNotForwardedAgain(t *testing.T) {
	t.Parallel()
	s := startFollower(t, nil) // its leader is itself
	if a := s.ask("DELETE b"); a.status != 503 || !strings.Contains(a.body, "NOLEADER") || a.header.Get("Retry-After") == "" {
		t.Errorf("the answer is %d %v %s", a.status, a.header, a.body)
	}
	if got := s.metric(`laurel_http_request_duration_seconds_count{operation="deleteBoard",status="503"}`); got != 1 {
		t.Errorf("%v requests looked for a leader, want 1", got)
	}
}

func TestStrangersAreNotToldWhyANodeIsUnsound(t *testing.T) {
	s, d := startPort(t, web.DefaultLimits, nil)
	d.refusal.Store(&command.Refusal{Follows: true, Reads: "LOADING it differs in the key secret"})
	s.expect("GET b/top", 503, "the key secret")
	s.with("Origin", "https://elsewhere.example").expect("GET b/top", 503, "serves no reads")
}

func TestPositions(t *testing.T) {
	s := start(t)
	s.ask(`PUT b {"public":true}`)
	const item = `{"member":"a","score":1},{"member":"a"},{"member":"a","score":"x"},`
	var items strings.Builder
	for i := range 3000 {
		items.WriteString(strings.Replace(item, "1", strings.Repeat("1", 1+i/300), 1))
	}
	written := s.ask("POST b/scores [" + items.String() + `{"member":"last","score":1}]`)
	position := written.header.Get("Laurel-Position")
	if want := s.do("LB.POSITION"); position != want {
		t.Errorf("a long array gives the position %s, want %s", position, want)
	}
	for i, result := range decode[[]map[string]any](t, written.body) {
		if _, taken := result["rank"]; taken != (i%3 == 0) || (result["code"] == "BADSCORE") != (i%3 == 2) {
			t.Fatalf("item %d gives %v", i, result)
		}
	}
	for _, request := range []string{"GET b/top", "GET b/export", "HEAD b/events", "GET /healthz", "GET /metrics", "GET /", "GET /v1/none"} {
		if got := s.with("Laurel-Position", position).ask(request).header.Get("Laurel-Position"); got != position {
			t.Errorf("%s gives the position %q, want %s", request, got, position)
		}
	}

	page := s.with("Origin", "https://elsewhere.example")
	if got := page.ask("OPTIONS b/top").header.Get("Access-Control-Allow-Headers"); !strings.Contains(got, "Laurel-Position") {
		t.Errorf("a page may send only %s", got)
	}
	for token, status := range map[string]int{position: 200, "-1": 422} {
		if a := page.with("Laurel-Position", token).ask("GET b/top"); a.status != status || !strings.Contains(a.header.Get("Access-Control-Expose-Headers"), "Laurel-Position") {
			t.Errorf("after %s, a page gets %d with %v", token, a.status, a.header)
		}
	}
}

func TestARequestWaitsForItsPosition(t *testing.T) {
	s := start(t)
	s.fill("m", 1)
	next := decode[int](t, s.do("LB.POSITION")) + 1
	answered := make(chan answer)
	go func() { answered <- s.with("Laurel-Position", strconv.Itoa(next)).ask("GET z/top") }()
	eventually(t, "the request waits", func() bool { return strings.Contains(s.do("INFO", "commandstats"), "lb.after") })
	s.fill("later", 1)
	if a := <-answered; !strings.Contains(a.body, "later0") {
		t.Errorf("the answer is %d %s", a.status, a.body)
	}
}
