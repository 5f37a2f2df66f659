// Package laurel starts a Laurel server: a durable leaderboard server that speaks
// Redis's protocol. It only wires the parts together, and is also how a Go
// program or a test embeds one.
package laurel

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/web"
)

// Version is this release of Laurel.
const Version = "0.1.0"

const stopTimeout = 20 * time.Second

// A Server is a running Laurel.
type Server struct {
	respListener, httpListener net.Listener
	scheme                     string // of the HTTP port

	engine  *engine.Engine
	journal *journal.Journal
	node    *cluster.Node // nil on a server that is alone
	saver   *saver
	backups *backups
	mirrors mirrors
	resp    *server.Server
	http    *web.Server

	stop       context.CancelFunc
	stopping   <-chan struct{}
	background sync.WaitGroup
	close      func() error
}

// Start recovers the data folder and starts serving. The server runs until ctx ends or it is closed.
func Start(ctx context.Context, config Config) (*Server, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	s := &Server{engine: engine.New(command.NewStore(config.Logger)), mirrors: config.mirrors}
	s.engine.Store.Clock.Manual, s.engine.Store.Clock.Skew = config.Clock == ClockManual, config.skew.Milliseconds()
	if err := s.engine.Store.Access.SetPasswords(config.ReadPassword, config.WritePassword, config.Password); err != nil {
		return nil, err
	}
	if err := s.open(ctx, config); err != nil {
		s.engine.Store.Keys.Free()
		return nil, err
	}
	if last := time.UnixMilli(s.engine.Store.Clock.Last()); config.Clock == ClockSystem && time.Until(last) > time.Minute {
		config.Logger.Warn("the data was last written at a later time than the system's, and the server's clock stands still until then, "+
			"so nothing expires and no period ends; set the system's clock right, or use a new folder after --clock manual", "until", last.UTC())
	}
	s.saver = newSaver(s.engine, s.journal, s.snapshot, config)
	var err error
	if s.backups, err = newBackups(s.saver, config); err != nil {
		s.engine.Store.Keys.Free()
		return nil, errors.Join(err, s.respListener.Close(), s.httpListener.Close(), s.closeFolder())
	}
	s.resp = server.New(s.engine, config.Logger, config.limits)
	s.http = web.New(web.Config{
		Engine: s.engine, Store: s.engine.Store, Version: Version, Logger: config.Logger, Limits: web.DefaultLimits,
		Cluster: clusterForWeb(s.node), Collectors: config.mirrors.collectors(),
	})
	s.engine.Store.Settings.MaxMemory.Store(config.MaxMemory)
	s.close = sync.OnceValue(s.shutDown)
	ctx, s.stop = context.WithCancel(ctx)
	s.stopping = ctx.Done()
	replication := cluster.AddCommands(ctx, s.engine, s.node)
	port := s.respListener.Addr().(*net.TCPAddr).Port
	s.resp.AddCommands(server.Facts{Version: Version, Port: port, Fsync: config.Fsync, Stop: s.stop, Backups: s.backups, Replication: replication}, s.saver)

	if s.node != nil {
		s.node.Start(s.Addr(), s.HTTPAddr(), s.lead)
	} else {
		s.background.Go(func() { s.lead(ctx) })
	}
	s.background.Go(func() { s.resp.Serve(s.respListener, config.tls) })
	s.background.Go(func() { s.http.Serve(s.httpListener) })
	s.background.Go(func() { s.engine.Maintain(ctx) })
	s.background.Go(func() { s.saver.run(ctx) })
	context.AfterFunc(ctx, func() { _ = s.Close() })
	return s, nil
}

// lead does what only one node of a cluster may, until ctx ends.
func (s *Server) lead(ctx context.Context) {
	if s.node != nil && s.backups.schedule != nil {
		s.backups.schedule.Join(s.node.ClusterID()) // each leader goes on with the last one's backups
	}
	var duties sync.WaitGroup
	duties.Go(func() { s.backups.Run(ctx) })
	duties.Go(func() { s.mirrors.Run(ctx, s.engine) })
	duties.Wait()
}

// open takes the folder before the ports: a second server started in the same
// way then hears of the folder, and a client connects only once it can be served.
func (s *Server) open(ctx context.Context, config Config) (err error) {
	if err = s.openFolder(ctx, config); err != nil {
		return err
	}
	if s.respListener, err = net.Listen("tcp", config.Listen); err != nil {
		return errors.Join(err, s.closeFolder())
	}
	if s.httpListener, err = net.Listen("tcp", config.HTTP); err != nil {
		return errors.Join(err, s.respListener.Close(), s.closeFolder())
	}
	if s.scheme = "http"; config.tls != nil {
		s.scheme, s.httpListener = "https", tls.NewListener(s.httpListener, config.tls)
	}
	return nil
}

// Addr returns the address of the RESP port.
func (s *Server) Addr() string { return s.respListener.Addr().String() }

// HTTPAddr returns the address of the HTTP port.
func (s *Server) HTTPAddr() string { return s.httpListener.Addr().String() }

// URL returns the HTTP port's, which starts with https if there is TLS.
func (s *Server) URL() string { return s.scheme + "://" + s.HTTPAddr() }

// ServeConn serves RESP on a connection of the caller's, such as one end of a
// net.Pipe, until it ends. It asks for a password like any other, but adds no TLS.
func (s *Server) ServeConn(conn net.Conn) { s.resp.ServeConn(conn, nil) }

// Stopping is closed once the server begins to stop, as it also does on SHUTDOWN.
func (s *Server) Stopping() <-chan struct{} { return s.stopping }

// Close disconnects the clients, takes a snapshot and frees the data. Later calls wait for the first.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	if s.stop(); s.node != nil {
		s.node.Leave()
	}
	err := s.respListener.Close()
	// Clients may be waiting on a full disk, or on a script that will not end. The
	// log is closed first, so that none of a script that is cut short is kept.
	abandon := sync.OnceFunc(func() {
		_ = s.journal.Close()
		s.engine.Store.Scripts.Stop("ERR the server is stopping")
	})
	if s.engine.Store.Scripts.Busy() {
		abandon()
	}
	giveUp := time.AfterFunc(stopTimeout, abandon)
	var ports sync.WaitGroup
	ports.Go(s.http.Close)
	ports.Go(s.resp.Close)
	ports.Wait()
	giveUp.Stop()
	s.background.Wait()
	if s.journal.Stats().LogBytes > 0 && s.journal.Admit() == nil {
		_ = s.saver.Save() // a failure is logged, and only makes the next start slower
	}
	err = errors.Join(err, s.closeFolder())
	s.engine.Store.Keys.Free()
	return err
}
