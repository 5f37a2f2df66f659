package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	leaderPatience = 2 * time.Second // outlasts a handover, and most elections
	leaderInterval = 20 * time.Millisecond

	// A node that has not led at two looks this far apart is no longer waited for. One that hands over answers sooner.
	silenceInterval = time.Second

	maxIdleForwards = 1024 // each new connection costs a handshake
)

var (
	errNoLeader = coded("NOLEADER", problem(http.StatusServiceUnavailable,
		"no leader can be reached, so nothing was written; a majority of the voters must be up and able to reach each other"))
	errUnanswered = coded(codeUnknown, problem(http.StatusServiceUnavailable,
		"the leader was sent this write but did not answer, so it may or may not have been kept; send it again with the same id"))
	errMisdirected = problem(http.StatusMisdirectedRequest, "this node does not lead") // only other nodes see it

	errNotTaken = errors.New("no leader has begun on the request")
)

// newForwarder returns a transport for URLs whose host is a node's name.
func newForwarder(cluster Cluster) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			conn, err := cluster.Dial(ctx, strings.TrimSuffix(address, ":80"))
			if err != nil {
				return nil, errors.Join(errNotTaken, err)
			}
			return conn, nil
		},
		DisableCompression: true, MaxIdleConnsPerHost: maxIdleForwards,
		IdleConnTimeout: idleTimeout / 2, // so that the leader never closes one as a write sets out on it
	}
}

// A forwardedConn comes from another node.
type forwardedConn struct{ net.Conn }

type forwardedListener struct{ net.Listener }

func (l forwardedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return forwardedConn{conn}, err
}

// forward has the leader answer a write. That is here, if this node comes to lead meanwhile.
// It tries again only while it is sure that no node has begun on the write.
func (c *call) forward(here func() error) error {
	s := c.server
	if _, forwarded := peerOf(c.request).Conn.(forwardedConn); forwarded {
		return errMisdirected
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < leaderPatience && s.stopping.Err() == nil; sleep(s.stopping, leaderInterval) {
		if s.leads() {
			c.request.Body = io.NopCloser(bytes.NewReader(body))
			return c.afterPosition(here)
		} else if leader := leaderOf(s.config.Cluster.Nodes()); leader != "" {
			if err := c.ask(leader, body); !errors.Is(err, errNotTaken) {
				return err
			}
		}
	}
	return errNoLeader
}

// ask sends the request to a node, and passes its answer on.
func (c *call) ask(leader string, body []byte) error {
	ctx, cancel := context.WithCancel(c.request.Context())
	defer cancel()
	awaiting, answered := context.WithCancel(ctx)
	go func() {
		if c.server.outlives(awaiting, leader) {
			cancel()
		}
	}()
	answer, err := c.server.forwarder.RoundTrip(c.copyFor(ctx, leader, body))
	if answered(); errors.Is(err, errNotTaken) {
		return err
	} else if err != nil {
		return errUnanswered
	}
	defer answer.Body.Close()
	if answer.StatusCode == errMisdirected.Status {
		return errNotTaken
	}
	maps.Copy(c.Header(), answer.Header)
	c.WriteHeader(answer.StatusCode)
	if _, err := io.Copy(c.stream(), answer.Body); err != nil {
		return c.stream().fail(err)
	}
	return nil
}

// copyFor returns the request as the client sent it, addressed to a node.
func (c *call) copyFor(ctx context.Context, node string, body []byte) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, c.request.Method, "", bytes.NewReader(body)) // the method has matched a route
	r.URL, r.Host, r.Header = &url.URL{Scheme: "http", Host: node, Opaque: c.request.RequestURI}, c.request.Host, c.request.Header.Clone()
	r.Header.Del("Connection")
	r.Header.Del("Expect")
	// If it saw these, net/http would send the request again after a broken connection. Only some writes honour a key.
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		r.Header[strings.ToLower(name)] = r.Header[name]
		delete(r.Header, name)
	}
	return r
}

// outlives waits until a node has ceased to lead, and reports whether ctx lasted. One that hangs or is cut off closes no connection.
func (s *Server) outlives(ctx context.Context, leader string) bool {
	for misses := 0; misses < 2; {
		if sleep(ctx, silenceInterval); ctx.Err() != nil {
			return false
		} else if leaderOf(s.config.Cluster.Nodes()) == leader {
			misses = 0
		} else {
			misses++
		}
	}
	return true
}
