package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The paths that turn a connection over to another protocol.
const (
	raftPath    = "/raft"
	forwardPath = "/forward" // clients' HTTP requests, on their way to the leader
)

// Each request says whom it is meant for, and whom it is from.
const (
	clusterHeader = "Laurel-Cluster"
	nodeHeader    = "Laurel-Node"
	fromHeader    = "Laurel-From"
)

const handshakeTimeout = time.Second

// A port is how nodes talk: HTTP over TLS, with JSON for everything but Raft's own messages.
type port struct {
	name, address string
	cluster       func() string     // its ID; empty until the node belongs to one
	claimed       func(from string) // another cluster has asked for this node by name

	mux    *http.ServeMux
	server http.Server
	dialer tls.Dialer
	client http.Client

	listeners sync.Map // by path
}

func newPort(c *Config, cluster func() string, claimed func(string)) (*port, error) {
	secure, err := trust(c.Secret)
	if err != nil {
		return nil, err
	}
	p := &port{name: c.Name, address: c.Address, cluster: cluster, claimed: claimed, mux: http.NewServeMux()}
	p.dialer = tls.Dialer{Config: secure, NetDialer: &net.Dialer{Timeout: handshakeTimeout}}
	if local, err := net.ResolveTCPAddr("tcp", c.Listen); err == nil && local.IP != nil && !local.IP.IsUnspecified() {
		p.dialer.NetDialer.LocalAddr = &net.TCPAddr{IP: local.IP} // so that a firewall sees one address for the node
	}
	p.client.Transport = &http.Transport{DialTLSContext: p.dialer.DialContext, IdleConnTimeout: time.Minute}
	p.server = http.Server{
		Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: rpcTimeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(c.Logger.Handler(), slog.LevelDebug), // the node that dials reports a failed handshake
	}
	p.mux.HandleFunc(raftPath, p.turnOver)
	p.mux.HandleFunc(forwardPath, p.turnOver)
	return p, nil
}

func (p *port) bind(address string) (net.Listener, error) {
	l, err := tls.Listen("tcp", address, p.dialer.Config)
	if err != nil {
		return nil, fmt.Errorf("the cluster's port: %w", err)
	}
	return l, nil
}

func (p *port) close() {
	_ = p.server.Close()
	p.client.CloseIdleConnections()
}

// A refusal is a peer's answer, as opposed to a failure to reach it.
type refusal string

func (r refusal) Error() string { return string(r) }

func (p *port) serve(w http.ResponseWriter, r *http.Request) {
	theirs, ours, meant := r.Header.Get(clusterHeader), p.cluster(), r.Header.Get(nodeHeader)
	switch {
	case meant != "" && meant != p.name:
		http.Error(w, fmt.Sprintf("node %s is at that address, not %s", p.name, meant), http.StatusConflict)
	case theirs != ours && theirs != "" && ours != "":
		if meant != "" {
			p.claimed(r.Header.Get(fromHeader))
		}
		http.Error(w, "it belongs to another cluster; to move a node, empty its data folder and start it with --join", http.StatusConflict)
	default:
		p.mux.ServeHTTP(w, r)
	}
}

// handle serves a call.
func handle[In, Out any](p *port, path string, serve func(*http.Request, In) (Out, error)) {
	p.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		text, err := io.ReadAll(r.Body) // to its end, so that the request's context ends with its connection
		if err = cmp.Or(err, json.Unmarshal(text, &in)); err == nil {
			out, err = serve(r, in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		} else {
			_ = json.NewEncoder(w).Encode(out) // the caller has gone
		}
	})
}

// call asks the node at an address, which must have the name if one is given.
func call[Out any](ctx context.Context, p *port, name, address, path string, in any) (out Out, err error) {
	request, err := p.request(ctx, name, address, path, in)
	if err != nil {
		return out, err
	}
	reply, err := p.client.Do(request)
	if err != nil {
		return out, cmp.Or(errors.Unwrap(err), err) // without the URL
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = refusal(bytes.TrimSpace(text))
	}
	if err == nil {
		err = json.Unmarshal(text, &out)
	}
	return out, err
}

func (p *port) request(ctx context.Context, name, address, path string, in any) (*http.Request, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+path, bytes.NewReader(body))
	if err == nil {
		r.Header = http.Header{clusterHeader: {p.cluster()}, nodeHeader: {name}, fromHeader: {p.address}}
	}
	return r, err
}

// upgrade returns a connection to what listens at a path of another node.
func (p *port) upgrade(ctx context.Context, name, address, path string) (net.Conn, error) {
	request, err := p.request(ctx, name, address, path, nil)
	if err != nil {
		return nil, err
	}
	request.Body, request.ContentLength = nil, 0
	conn, err := p.dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
	var reply *http.Response
	if err = request.Write(conn); err == nil {
		reply, err = http.ReadResponse(bufio.NewReader(conn), request) // nothing follows until this end speaks
	}
	if err == nil && reply.StatusCode != http.StatusSwitchingProtocols {
		text, _ := io.ReadAll(reply.Body)
		err = cmp.Or(reply.Body.Close(), error(refusal(strings.TrimSpace(string(text)))))
	}
	if err = cmp.Or(err, conn.SetDeadline(time.Time{})); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *port) turnOver(w http.ResponseWriter, r *http.Request) {
	found, _ := p.listeners.Load(r.URL.Path)
	l, _ := found.(*listener)
	if l == nil || l.ctx.Err() != nil || r.Header.Get(clusterHeader) != p.cluster() {
		http.Error(w, "it has not joined yet", http.StatusConflict)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\n\r\n") // its reader will see any error
	select {
	case l.conns <- closeWith(l.ctx, conn):
	case <-l.ctx.Done():
	}
}

// A listener takes the connections that come to one path. They end with it.
type listener struct {
	ctx   context.Context
	stop  context.CancelFunc
	conns chan net.Conn
}

func (p *port) listen(ctx context.Context, path string) *listener {
	l := &listener{conns: make(chan net.Conn)}
	l.ctx, l.stop = context.WithCancel(ctx)
	p.listeners.Store(path, l)
	return l
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.stop()
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }

type boundConn struct {
	net.Conn
	unbind func() bool
}

// closeWith has a connection close when ctx ends.
func closeWith(ctx context.Context, conn net.Conn) net.Conn {
	return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
