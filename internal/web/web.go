// Package web is the HTTP port: the JSON API, event streams, metrics and the
// console's files. It holds no rule about boards. A handler turns a request into
// commands, runs them through the engine, and turns their replies into JSON.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/web/console"
)

// An Engine runs commands, as package engine describes.
type Engine interface {
	Run(s *command.Session, calls []command.Call) int
	Unblock(s *command.Session, timedOut bool)
	Hurry(position uint64) error
	Reached() uint64
	Busy() []time.Duration // how long each stripe has been locked
}

// Limits bound what clients can make the server hold.
type Limits struct {
	Connections int
	Lists       int           // distinct ones that event streams follow
	Header      time.Duration // for a handshake, and for a request's headers
	Stall       time.Duration // for a request's body, and for a client to take a reply or a part of a stream
	KeepAlive   time.Duration // between the comments of a quiet event stream
}

// DefaultLimits are the limits that the manual states.
var DefaultLimits = Limits{
	Connections: 50_000, Lists: 10_000, Header: 10 * time.Second, Stall: time.Minute, KeepAlive: 15 * time.Second,
}

const (
	maxBodyBytes   = 16 << 20
	maxHeaderBytes = 32 << 10 // holds a board, a member, a view and a password of 1,024 bytes each, percent-encoded
	idleTimeout    = 2 * time.Minute
	closeGrace     = 2 * time.Second // for a client to take its last reply

	// So many connections past the limit are told why they are refused. Any more are just closed.
	maxExcess = 1000
)

// Config is what a server needs.
type Config struct {
	Engine  Engine
	Store   *command.Store
	Version string
	Logger  *slog.Logger
	Limits  Limits
	Cluster Cluster // nil on a server that is alone

	Collectors []prometheus.Collector // of other parts' metrics
}

// A Server serves HTTP until it is closed.
type Server struct {
	config    Config
	http      http.Server
	mux       *http.ServeMux
	api       huma.API
	shortcuts []shortcut
	console   http.Handler
	origins   http.CrossOriginProtection
	metrics   *metrics
	feeds     feeds
	forwarder *http.Transport

	sessions    sync.Pool
	connections atomic.Int64

	stopping context.Context
	stop     context.CancelFunc
	serving  sync.RWMutex // is read-locked by each request, as the data must outlive them all
}

// New returns a server for the engine.
func New(config Config) *Server {
	s := &Server{config: config, mux: http.NewServeMux(), console: console.Handler()}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.sessions.New = func() any { return s.newSession() }
	s.feeds.byList = map[string]*feed{}
	s.http = http.Server{
		Handler: http.HandlerFunc(s.serve), ConnContext: s.connect, ConnState: s.track, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: config.Limits.Header, ReadTimeout: config.Limits.Stall, WriteTimeout: config.Limits.Stall, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelWarn),
	}
	s.metrics, s.forwarder = newMetrics(s), newForwarder(config.Cluster)
	s.addRoutes()
	return s
}

// Serve accepts clients, and any other nodes, until the server is closed. It closes the listener.
func (s *Server) Serve(l net.Listener) {
	var work sync.WaitGroup
	if cluster := s.config.Cluster; cluster != nil {
		work.Go(func() { s.accept(forwardedListener{cluster.Forwarded()}) })
		work.Go(s.guardFeeds)
	}
	s.accept(l)
	work.Wait()
}

func (s *Server) accept(l net.Listener) {
	if err := s.http.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		s.config.Logger.Error("the HTTP port no longer takes connections", "error", err)
	}
}

// Close ends the streams, lets other clients take the replies that they are owed, and disconnects them.
func (s *Server) Close() {
	s.stop()
	grace, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.http.Shutdown(grace) != nil {
		_ = s.http.Close()
	}
	s.serving.Lock()
	s.feeds.running.Wait()
	s.forwarder.CloseIdleConnections()
}

// A peer is a connection, as its requests can find it.
type peer struct {
	net.Conn
	excess bool
}

type peerKey struct{}

func peerOf(r *http.Request) peer { return r.Context().Value(peerKey{}).(peer) }

func (s *Server) connect(ctx context.Context, conn net.Conn) context.Context {
	excess := int(s.connections.Add(1)) - s.config.Limits.Connections
	if excess > maxExcess {
		conn.Close()
	}
	return context.WithValue(ctx, peerKey{}, peer{conn, excess > 0})
}

func (s *Server) track(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		s.connections.Add(-1)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	c := &call{ResponseWriter: w, server: s, request: r}
	if !s.serving.TryRLock() {
		c.refuse(errStopping)
		return
	}
	defer s.serving.RUnlock()
	switch err := c.admit(); {
	case err != nil:
		c.refuse(err)
	case strings.HasPrefix(r.URL.Path, "/v1/"):
		keepEscapes(r.URL)
		if strings.Contains(r.URL.Path, "//") { // the mux would redirect to some other route
			c.refuse(errNoRoute)
		} else if !c.takeShortcut() {
			s.mux.ServeHTTP(c, r)
		}
	default:
		s.mux.ServeHTTP(c, r)
	}
}
