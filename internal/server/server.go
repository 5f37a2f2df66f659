// Package server serves RESP connections: it reads requests, hands them to the
// engine, and sends each reply once all that it shows is durable.
package server

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/engine"
)

// Limits bound what clients can make the server hold.
type Limits struct {
	Connections int
	UnsentBytes int           // past this a client's commands wait
	Stall       time.Duration // a client that is then silent for so long is dropped
	Handshake   time.Duration // for TLS and AUTH together, from connecting
}

// DefaultLimits are the limits that the manual states.
var DefaultLimits = Limits{Connections: 10_000, UnsentBytes: 256 << 20, Stall: time.Minute, Handshake: 10 * time.Second}

const (
	acceptRetry = 100 * time.Millisecond // for want of file handles, say
	closeGrace  = 2 * time.Second        // for a client to take its last replies
)

// A Server serves connections until it is closed.
type Server struct {
	engine *engine.Engine
	logger *slog.Logger
	limits Limits

	received, sent atomic.Int64 // bytes

	mu       sync.Mutex
	conns    map[*conn]struct{}
	accepted int
	rejected int
	closed   bool
	serving  sync.WaitGroup
}

// New returns a server for the engine.
func New(e *engine.Engine, logger *slog.Logger, limits Limits) *Server {
	return &Server{engine: e, logger: logger, limits: limits, conns: map[*conn]struct{}{}}
}

// Serve accepts connections until the listener is closed. They speak TLS, unless secure is nil.
func (s *Server) Serve(l net.Listener, secure *tls.Config) {
	for {
		c, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptRetry)
			continue
		}
		go s.ServeConn(c, secure)
	}
}

// ServeConn serves one connection until it ends, and closes it.
func (s *Server) ServeConn(socket net.Conn, secure *tls.Config) {
	defer socket.Close()
	c := newConn(s, socket, secure)
	if !s.admit(c) {
		if secure != nil {
			socket = tls.Server(socket, secure)
		}
		turnAway(socket, "ERR max number of clients reached")
		return
	}
	defer s.serving.Done()
	c.serve()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

func turnAway(socket net.Conn, reason string) {
	_ = socket.SetDeadline(time.Now().Add(closeGrace))
	_, _ = socket.Write([]byte("-" + reason + "\r\n"))
}

func (s *Server) admit(c *conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.conns) >= s.limits.Connections {
		s.rejected++
		return false
	}
	s.conns[c] = struct{}{}
	s.accepted++
	s.serving.Add(1)
	return true
}

// Close stops reading requests, lets clients take the replies that they are owed, and disconnects them.
func (s *Server) Close() {
	s.eachConn((*conn).stop)
	force := time.AfterFunc(closeGrace, func() { s.eachConn(func(c *conn) { c.socket.Close() }) })
	defer force.Stop()
	s.serving.Wait()
}

func (s *Server) eachConn(do func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for c := range s.conns {
		do(c)
	}
}
