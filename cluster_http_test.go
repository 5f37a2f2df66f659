package laurel

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/web"
)

var webClient = &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

// A visitor makes HTTP requests of one node.
type visitor struct {
	*node
	header http.Header
}

func (n *node) visit() visitor { return visitor{n, http.Header{}} }

func (v visitor) with(name, value string) visitor {
	v.header = v.header.Clone()
	v.header.Set(name, value)
	return v
}

func (v visitor) after(earlier http.Header) visitor {
	return v.with("Laurel-Position", earlier.Get("Laurel-Position"))
}

// open sends "METHOD path body", and leaves the answer to be read.
func (v visitor) open(request string) (status int, header http.Header, body io.ReadCloser) {
	parts := append(strings.SplitN(request, " ", 3), "")
	r, err := http.NewRequestWithContext(v.t.Context(), parts[0], v.URL()+parts[1], strings.NewReader(parts[2]))
	if err != nil {
		v.t.Fatal(err)
	}
	r.Header = v.header
	answer, err := webClient.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { answer.Body.Close() })
	return answer.StatusCode, answer.Header, answer.Body
}

// ask returns the status and the body as one text.
func (v visitor) ask(request string) (string, http.Header) {
	status, header, body := v.open(request)
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil || len(header.Values("Laurel-Position")) != 1 {
		v.t.Errorf("%.80s gives the position %q, and the error %v", request, header.Values("Laurel-Position"), err)
	}
	return fmt.Sprint(status, " ", string(text)), header
}

func (v visitor) expect(request string, status int, wanted ...string) http.Header {
	v.t.Helper()
	got, header := v.ask(request)
	if !strings.HasPrefix(got, fmt.Sprint(status)) || slices.ContainsFunc(wanted, func(want string) bool { return !strings.Contains(got, want) }) {
		v.t.Fatalf("at %s, %.80s gives %.600s, want %d with %q", v.name(), request, got, status, wanted)
	}
	return header
}

// An eventStream fails its test if it neither gives what is wanted nor ends.
type eventStream struct {
	*bufio.Scanner
	t *testing.T
}

func (v visitor) follow(path string) eventStream {
	status, _, body := v.open("GET " + path)
	if status != http.StatusOK {
		v.t.Fatalf("%s gives %d", path, status)
	}
	return eventStream{bufio.NewScanner(body), v.t}
}

// gives reports whether a line with the text comes before the end.
func (s eventStream) gives(text string) bool {
	for s.Scan() {
		if strings.Contains(s.Text(), text) {
			return true
		}
	}
	if s.Err() != nil {
		s.t.Fatalf("waiting for %q: %v", text, s.Err())
	}
	return false
}

func TestFollowersForwardWrites(t *testing.T) {
	t.Parallel()
	all := founders(t, "a", "b", "c")
	for _, n := range all {
		n.config.Password, n.config.ReadPassword = "admin", "reader"
	}
	leader, rest := all.up().settle()
	defer leader.kill() // or it would wait for an heir that is stopping too
	stranger := rest[0].visit()
	admin, reader := stranger.with("Authorization", "Bearer admin"), rest[1].visit().with("Authorization", "Bearer reader")
	const board = "/v1/boards/eu%2F.." // any tidying of the path would name another

	stranger.expect("PUT "+board, 401)
	reader.expect("PUT "+board, 403, "NOPERM")
	admin.with("Origin", "https://elsewhere.example").expect("PUT "+board, 403, "another site")
	created := admin.expect("PUT "+board+` {"keep":"sum","public":true,"period":{"every":"manual"}}`, 201, `"name":"eu/.."`)
	stream := stranger.after(created).follow(board + "/events")
	for range 2 {
		written := admin.with("Idempotency-Key", "k").expect("POST "+board+`/scores {"member":"ann","score":5}`, 200, `"score":"5"`)
		reader.after(written).expect("POST "+board+`/among {"members":["ann"]}`, 200, `"score":"5"`)
	}
	admin.expect("POST "+board+`/scores?db=1 {"member":"ann","score":5}`, 404, "NOBOARD")
	admin.with("Laurel-Position", "soon").expect("POST "+board+`/scores {"member":"ann","score":5}`, 422, "not a position")
	if !stream.gives(`"member":"ann"`) {
		t.Fatal("a follower's stream has ended")
	}
	admin.expect("POST "+board+`/close {"period":"1"}`, 200)
	if !stream.gives("event: closed") {
		t.Fatal("a follower's stream has ended")
	}
	if metrics, _ := leader.visit().with("Authorization", "Bearer reader").ask("GET /metrics"); strings.Contains(metrics, `operation="among"`) ||
		!strings.Contains(metrics, `laurel_cluster_role{role="leader"} 1`) {
		t.Errorf("the leader's metrics show a follower's read, or not its role:\n%s", metrics)
	}
	reader.expect("GET /metrics", 200, `cluster_role{role="follower"} 1`, "cluster_nodes_reachable 3", "cluster_sound 1", "cluster_has_leader 1", "\nlaurel_cluster_lag ")
	stranger.expect("GET /readyz", 200)
	stranger.expect("GET /readyz?role=leader", 503, "not the leader")
	leader.visit().expect("GET /readyz?role=leader", 200)

	var status web.Status
	text, _ := reader.ask("GET /v1/server")
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "200 ")), &status); err != nil || len(status.Nodes) != len(all) {
		t.Fatalf("the status is %s", text)
	}
	for i, got := range status.Nodes {
		if n := all[i]; got.Name != n.name() || got.Address != n.HTTPAddr() || !got.Voter || got.Lag == nil ||
			got.Self != (n == reader.node) || (got.Role == "leader") != (n == leader) {
			t.Errorf("node %s is listed as %+v", n.name(), got)
		}
	}
}

func TestHTTPWritesCountOnceThroughHandovers(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	leader.visit().expect(`PUT /v1/boards/b {"keep":"sum"}`, 201)
	stream := leader.visit().follow("/v1/boards/b/events")
	stop := make(chan struct{})
	var writers sync.WaitGroup
	for _, n := range all {
		writers.Go(func() {
			for kept, v := 0, n.visit(); ; {
				// With no id, a write that was run twice would count twice.
				switch got, _ := v.ask(`POST /v1/boards/b/scores {"score":1,"member":"` + n.name() + `"}`); {
				case strings.Contains(got, fmt.Sprintf(`"score":"%d"`, kept+1)):
					kept++
				case strings.Contains(got, `"UNKNOWN"`):
					return // allowed, and then there is nothing to count on
				case !strings.HasPrefix(got, "503"):
					t.Errorf("after %d writes at %s, one gives %s", kept, n.name(), got)
					return
				}
				select {
				case <-stop:
					return
				case <-time.After(time.Millisecond):
				}
			}
		})
	}
	for _, heir := range rest {
		heir.client().expect("LB.CLUSTER TRANSFER "+heir.name(), "+OK")
	}
	defer rest[1].kill() // or it would wait for an heir that is stopping too
	close(stop)
	writers.Wait()
	written := leader.visit().expect(`POST /v1/boards/b/scores {"member":"last","score":1000000}`, 200)
	if !stream.gives(`"last"`) && !leader.visit().after(written).follow("/v1/boards/b/events").gives(`"last"`) {
		t.Error("the old leader's streams do not show a later write")
	}

	// A stream must not outlast data that is found wrong.
	stream = leader.visit().after(written).follow("/v1/boards/b/events")
	leader.tamper("SET", "stray", "1")
	rest[1].check()
	all.settle()
	written = leader.visit().expect(`POST /v1/boards/b/scores {"member":"repaired","score":2000000}`, 200)
	if !stream.gives(`"repaired"`) && !leader.visit().after(written).follow("/v1/boards/b/events").gives(`"repaired"`) {
		t.Error("a repaired node's streams do not show a later write")
	}
}

func TestHTTPWithNoMajority(t *testing.T) {
	t.Parallel()
	for _, survivor := range []string{"leader", "follower"} {
		t.Run(survivor, func(t *testing.T) {
			t.Parallel()
			all := founders(t, "a", "b")
			for _, n := range all {
				n.config.Cluster.MaxStaleness = time.Second
			}
			lost, rest := all.up().settle()
			left := rest[0]
			if survivor == "leader" {
				lost, left = left, lost
			}
			v := left.visit()
			stream := v.after(v.expect(`PUT /v1/boards/b {"public":true}`, 201)).follow("/v1/boards/b/events")
			lost.kill()
			v.expect("GET /metrics", 200, "laurel_cluster_term", "laurel_uptime_seconds")
			if stream.gives("nothing that is sent") {
				t.Fatal("the stream goes on")
			}
			eventually(t, "it knows that it is alone", func() bool {
				metrics, _ := v.ask("GET /metrics")
				return strings.Contains(metrics, "cluster_nodes_reachable 1") && strings.Contains(metrics, "cluster_sound 0")
			})
			v.expect("GET /healthz", 200)
			v.expect("GET /readyz", 503)
			v.expect("GET /v1/server", 200, `"role":"unreachable"`, `"lag":null`, "--max-staleness")
			v.expect("GET /v1/boards/b/events", 503, "MASTERDOWN")
			// A browser would never come back after a 503.
			browser := v.with("Origin", "https://elsewhere.example").with("Accept", "text/event-stream")
			if header := browser.expect("GET /v1/boards/b/events", 200, "retry: 1000\n", "MASTERDOWN"); header.Get("Access-Control-Allow-Origin") != "*" {
				t.Errorf("a page may not see that: %v", header)
			}
		})
	}
}
