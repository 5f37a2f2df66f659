package web_test

import (
	"bufio"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testclient"
)

// A site is a real server, as one caller sees it.
type site struct {
	*testing.T
	server  *laurel.Server
	address string
	resp    *testclient.Conn
	headers []string // names and values, in turn
}

// No test waits this long unless it is about to fail.
const patience = time.Minute

func start(t *testing.T, change ...func(*laurel.Config)) site {
	t.Helper()
	config := laurel.Config{
		Data: t.TempDir(), Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Fsync: laurel.FsyncEverySec, Clock: laurel.ClockManual,
		Logger: slog.New(slog.DiscardHandler),
	}
	for _, c := range change {
		c(&config)
	}
	server, err := laurel.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	resp, err := testclient.Dial(server.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Close() })
	s := site{T: t, server: server, address: server.HTTPAddr(), resp: resp}
	if config.Password != "" {
		s.do("AUTH", config.Password)
	}
	s.do("LB.CLOCK", "2027-01-02T12:00:00Z")
	return s
}

func withPasswords(c *laurel.Config) {
	c.ReadPassword, c.WritePassword, c.Password = "reader", "writer", "admin"
}

func (s site) with(headers ...string) site {
	s.headers = append(s.headers[:len(s.headers):len(s.headers)], headers...)
	return s
}

func (s site) as(password string) site { return s.with("Authorization", "Bearer "+password) }

// do runs a command over RESP, as an admin.
func (s site) do(args ...string) string {
	s.Helper()
	err := s.resp.SendRaw(testclient.Encode(args))
	var reply testclient.Reply
	if err == nil {
		reply, err = s.resp.Receive()
	}
	if err != nil || reply.Kind == '-' {
		s.Fatalf("%.80q: %v %v", args, reply, err)
	}
	return reply.Text
}

// fill adds members prefix0, prefix1 and so on to the sorted set z, each with its number as its score.
func (s site) fill(prefix string, n int) {
	args := []string{"ZADD", "z"}
	for i := range n {
		args = append(args, strconv.Itoa(i), prefix+strconv.Itoa(i))
	}
	s.do(args...)
}

var client = &http.Client{
	Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type answer struct {
	status int
	header http.Header
	body   string
	stream *bufio.Reader // of an answer that has only been opened
	io.Closer
}

// open sends "METHOD path body", where a path with no slash at its start is under /v1/boards/.
func (s site) open(request string) answer {
	s.Helper()
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/v1/boards/" + path
	}
	r, err := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	for i := 0; i < len(s.headers); i += 2 {
		r.Header.Set(s.headers[i], s.headers[i+1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	w, err := client.Do(r)
	if err != nil {
		s.Fatalf("%.200s: %v", request, err)
	}
	s.Cleanup(func() { w.Body.Close() })
	return answer{status: w.StatusCode, header: w.Header, stream: bufio.NewReader(w.Body), Closer: w.Body}
}

// ask returns a whole answer, or the start of an event stream.
func (s site) ask(request string) answer {
	s.Helper()
	a := s.open(request)
	defer a.Close()
	if a.header.Get("Content-Type") == "text/event-stream" {
		a.body = s.event(a)
		return a
	}
	body, err := io.ReadAll(a.stream)
	if err != nil {
		s.Fatalf("%.200s: %v", request, err)
	}
	a.body = strings.TrimSuffix(string(body), "\n")
	return a
}

// expect wants a status, and a body that is the text. For an error it is enough that it holds the text.
func (s site) expect(request string, status int, text string) answer {
	s.Helper()
	a := s.ask(request)
	if a.status != status || a.body != text && (status < 400 || !strings.Contains(a.body, text)) {
		s.Errorf("%.200s gives %d %.600s\nwant %d %s", request, a.status, a.body, status, text)
	}
	if status >= 400 && a.header.Get("Content-Type") != "application/problem+json" {
		s.Errorf("%.200s gives an error of type %q", request, a.header.Get("Content-Type"))
	}
	return a
}

// event returns a stream's next event or comment, or nothing at its end.
func (s site) event(a answer) (text string) {
	s.Helper()
	for !strings.HasSuffix(text, "\n\n") {
		line, err := a.stream.ReadString('\n')
		if text += line; err == io.EOF && text == "" {
			return ""
		} else if err != nil {
			s.Fatalf("the stream broke after %.200q: %v", text, err)
		}
	}
	return strings.TrimSuffix(text, "\n\n")
}

// dial sends any bytes on a connection of their own.
func (s site) dial(request string) net.Conn {
	t := s.T
	t.Helper()
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(conn, request); err != nil {
		t.Fatal(err)
	}
	return conn
}

func (s site) metric(name string) float64 {
	s.Helper()
	for line := range strings.Lines(s.ask("GET /metrics").body) {
		if text, ok := strings.CutPrefix(line, name+" "); ok {
			v, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return v
		}
	}
	s.Fatalf("there is no metric %s", name)
	return 0
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return v
}
