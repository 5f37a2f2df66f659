package laurel

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

type secureServer struct {
	*Server
	t     *testing.T
	trust *tls.Config
}

func startSecure(t *testing.T, limits server.Limits) secureServer {
	cert, err := testclient.NewCertificate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	config := onDisk(memfs.New())
	config.TLSCert, config.TLSKey, config.limits = cert.CertFile, cert.KeyFile, limits
	return secureServer{start(t, config), t, cert.Trust}
}

// A halting connection calls between, if it is set, in the middle of each write.
type halting struct {
	net.Conn
	between func()
}

func (h *halting) Write(b []byte) (int, error) {
	if h.between == nil {
		return h.Conn.Write(b)
	}
	n, _ := h.Conn.Write(b[:len(b)/2]) // an error comes again
	h.between()
	rest, err := h.Conn.Write(b[n:])
	return n + rest, err
}

func (s secureServer) connect() (client, *halting) {
	socket, err := net.Dial("tcp", s.Addr())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { socket.Close() })
	beneath := &halting{Conn: socket}
	return client{testclient.Over(tls.Client(beneath, s.trust)), s.t}, beneath
}

func (c client) wantNext(want string) {
	c.t.Helper()
	if reply, err := c.Receive(); err != nil || !strings.Contains(reply.String(), want) {
		c.t.Fatalf("got %.80s, %v, want %.80s", reply, err, want)
	}
}

func TestBothPortsSpeakOnlyTLS(t *testing.T) {
	s := startSecure(t, server.DefaultLimits)
	c, _ := s.connect()
	c.expect("PING", "+PONG")
	connect(t, s.Server).expect("PING", "-ERR this port speaks TLS")
	web := http.Client{Transport: &http.Transport{TLSClientConfig: s.trust, DisableKeepAlives: true}}
	for url, want := range map[string]int{s.URL(): http.StatusOK, "http://" + s.HTTPAddr(): http.StatusBadRequest} {
		response, err := web.Get(url + "/healthz")
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s gives %s", url, response.Status)
		}
	}
}

func TestTLSSurvivesInterruptedReads(t *testing.T) {
	s := startSecure(t, server.DefaultLimits)
	c, beneath := s.connect()
	other, _ := s.connect()
	c.expect("BLPOP list 0.01", "*-1")
	if err := c.Send("BLPOP", "list", "0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it blocks", func() bool { return other.reports("blocked_clients:1") })
	other.expect("RPUSH list a", ":1")
	c.wantNext(`["list" "a"]`)

	// Each message comes while the server has half of a record.
	c.expect("SUBSCRIBE news", `["subscribe"`)
	for i := range 50 {
		beneath.between = func() {
			other.expect(fmt.Sprint("PUBLISH news item", i), ":1")
			c.wantNext(fmt.Sprint("item", i))
		}
		c.expect(fmt.Sprint("PING ", i), fmt.Sprintf(`["pong" "%d"]`, i))
	}
}

func TestTLSSurvivesAClientThatReadsLate(t *testing.T) {
	limits := server.DefaultLimits
	limits.Stall = time.Millisecond // so that writes time out, though too little is unsent to drop the client
	s := startSecure(t, limits)
	slow, _ := s.connect()
	other, _ := s.connect()
	const replies = 200
	text := strings.Repeat("x", 100_000)
	other.do("SET", "large", text)
	if err := slow.SendRaw(testclient.Encode(append(slices.Repeat([][]string{{"GET", "large"}}, replies), []string{"SET", "reached", "1"})...)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "all have run", func() bool { return other.do("EXISTS", "reached").Text == "1" })
	time.Sleep(50 * limits.Stall)
	for range replies {
		slow.wantNext(text)
	}
}

func TestLimitsHoldUnderTLS(t *testing.T) {
	s := startSecure(t, server.Limits{Connections: 2, UnsentBytes: 1 << 20, Stall: 100 * time.Millisecond, Handshake: time.Second})
	other, _ := s.connect()
	other.do("SET", "large", strings.Repeat("x", 100_000))
	alone := func() bool { return other.reports("connected_clients:1") }
	connect(t, s.Server).wantHangUp() // it never begins its handshake
	eventually(t, "its place is free", alone)

	deaf, _ := s.connect()
	deaf.expect("PING", "+PONG")
	third, _ := s.connect()
	third.wantNext("ERR max number of clients reached")
	if err := deaf.SendRaw(testclient.Encode(slices.Repeat([][]string{{"GET", "large"}}, 1000)...)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is dropped", alone)
}
