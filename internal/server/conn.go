package server

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/pace"
	"github.com/laurel/laurel/internal/resp"
)

const (
	maxBatchCalls = 1024      // parsed before any is run
	sendBytes     = 128 << 10 // of replies are sent before a batch goes on

	// A client may send this much ahead of the disk. Then it waits, or the log's buffer would grow without end.
	maxUnsyncedBytes = 4 << 20

	// A client that has given no password is dropped with this much unsent. Its replies are a few short lines.
	maxStrangerBacklog = 64 << 10
)

// A deadline in the past interrupts a read.
var atOnce = time.Unix(1, 0)

// A conn is one client's connection. One goroutine reads and runs its requests.
type conn struct {
	server    *Server
	socket    net.Conn    // beneath any TLS, so that closing it never waits
	handshake *time.Timer // hangs up, unless the client gets a role first
	session   *command.Session
	in        resp.Reader
	out       output
	calls     []command.Call
	unsynced  int
	pacer     pace.Pacer
	stopping  atomic.Bool
	inSize    atomic.Int64
}

func newConn(s *Server, socket net.Conn, secure *tls.Config) *conn {
	c := &conn{server: s, socket: socket}
	c.out.init(s, socket, secure)
	return c
}

func (c *conn) interrupt() { _ = c.socket.SetReadDeadline(atOnce) }

func (c *conn) stop() {
	c.stopping.Store(true)
	c.interrupt()
}

func (c *conn) hangUp() {
	c.stop()
	c.socket.Close()
}

func (c *conn) serve() {
	c.handshake = time.AfterFunc(c.server.limits.Handshake, c.hangUp)
	defer c.handshake.Stop()
	if !c.secure() {
		return
	}
	c.session = c.server.engine.Store.Connect(command.Link{
		Addr: c.socket.RemoteAddr().String(), LocalAddr: c.socket.LocalAddr().String(),
		Wake:    c.interrupt,
		Spill:   func() { c.session.Closing = c.send(true) != nil || c.session.Closing },
		HangUp:  c.hangUp,
		Stop:    c.stop,
		Buffers: func() (int, int) { return int(c.inSize.Load()), c.out.backlog() },
	})
	c.noteRole()
	var err error
	for err == nil {
		if err = c.read(time.Time{}); err == nil {
			err = c.runRequests()
		}
		if err == nil {
			err = c.send(c.in.Full())
		}
		c.in.Release()
	}
	bad, malformed := errors.AsType[resp.ProtocolError](err)
	if malformed {
		c.session.Out.Error("ERR " + bad.Error())
	}
	_ = c.send(false)
	c.server.engine.Release(c.session)
	c.out.drain()
	if secure, ok := c.out.stream.(*tls.Conn); ok {
		_ = secure.CloseWrite()
	}
	if malformed {
		c.linger()
	}
}

// noteRole lifts the deadline for the handshake once the client has a role.
func (c *conn) noteRole() {
	if c.handshake != nil && c.session.Role() != command.RoleNone {
		c.handshake.Stop()
		c.handshake = nil
	}
}

// linger takes what the client is still sending. Closing on unread bytes would
// reset the connection, and the client might never see the error.
func (c *conn) linger() {
	if tcp, ok := c.socket.(*net.TCPConn); ok && tcp.CloseWrite() == nil {
		_ = tcp.SetReadDeadline(time.Now().Add(closeGrace))
		_, _ = io.Copy(io.Discard, tcp)
	}
}

// read returns once it has read something or been interrupted, and collects any
// messages. After an interruption it puts back the deadline that the caller had set.
func (c *conn) read(deadline time.Time) error {
	if c.stopping.Load() {
		return net.ErrClosed
	}
	// With messages waiting it only looks for requests, which a flood of them must not shut out.
	c.out.socket.hurried = c.session.Mailbox.Waiting()
	n, err := c.in.Fill(c.out.stream)
	c.unsynced += n
	c.inSize.Store(int64(c.in.Size()))
	c.server.received.Add(int64(n))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = c.socket.SetReadDeadline(deadline)
	} else if err != nil && n == 0 {
		return err
	}
	return c.collect()
}

func (c *conn) collect() error {
	s := c.session
	if s.Mailbox.Waiting() && (!s.Collect() || s.Listening() && c.out.backlog() > hub.MaxUnreadBytes) {
		c.server.logger.Warn("dropped a client that fell 32 MiB behind its messages", "client", s.Addr)
		c.socket.Close()
		return errHangUp
	}
	return nil
}

var errHangUp = errors.New("the connection is to be closed")

// runRequests runs every whole request that has arrived.
func (c *conn) runRequests() error {
	for {
		err := c.parse()
		if len(c.calls) == 0 {
			return err
		}
		for calls := c.calls; len(calls) > 0; {
			calls = calls[c.server.engine.Run(c.session, calls):]
			if err := c.afterTurn(); err != nil {
				return err
			}
		}
		if clear(c.calls); err != nil {
			return err
		}
	}
}

func (c *conn) parse() error {
	c.calls = c.calls[:0]
	next, most := (*resp.Reader).Next, maxBatchCalls
	if c.session.Role() == command.RoleNone {
		if c.handshake != nil && c.out.backlog() > maxStrangerBacklog {
			c.socket.Close()
			return errHangUp
		}
		next, most = (*resp.Reader).NextShort, 1 // if it is AUTH, a long one may follow
	}
	for len(c.calls) < most {
		args, err := next(&c.in)
		if args == nil {
			return err
		}
		// A web page can make a browser post to this port, with commands in the body.
		if command.Is(args[0], "post") || command.Is(args[0], "host:") {
			c.server.logger.Warn("hung up on an HTTP request to the RESP port", "client", c.socket.RemoteAddr())
			c.calls = nil
			return errHangUp
		}
		c.calls = append(c.calls, command.Call{})
		c.calls[len(c.calls)-1].Args = args
	}
	return nil
}

func (c *conn) afterTurn() error {
	if c.noteRole(); c.in.Full() {
		c.pacer.Stride() // it will not wait for its client, so would keep the core for 10 ms at a time
	}
	for timeout, waiting := c.session.Waiting(); waiting; timeout, waiting = c.session.Waiting() {
		err := c.wait(timeout)
		if err != nil {
			c.session.Mailbox.Close() // so that it is handed nothing while Unblock waits for its locks
		}
		c.server.engine.Unblock(c.session, err == nil)
		if err != nil {
			return err
		}
		_ = c.socket.SetReadDeadline(time.Time{})
	}
	if c.session.Closing || c.stopping.Load() {
		return errHangUp
	}
	if err := c.collect(); err != nil {
		return err
	}
	if len(c.session.Out.Buf) >= sendBytes {
		return c.send(true)
	}
	return nil
}

// wait waits for a blocked command by reading on, so that a client that goes
// away is noticed before it is handed a member. Wake interrupts the read.
func (c *conn) wait(timeout time.Duration) error {
	var deadline time.Time
	if timeout > 0 {
		deadline = time.Now().Add(timeout)
		_ = c.socket.SetReadDeadline(deadline)
	}
	for {
		if err := c.send(false); err != nil || c.session.Served() || timeout > 0 && !time.Now().Before(deadline) {
			return err
		}
		if err := c.read(deadline); err != nil {
			return err
		}
	}
}

// send hands over the replies so far. With more to do, it does not wait for the disk.
func (c *conn) send(more bool) (err error) {
	s := c.session
	if !more || c.unsynced > maxUnsyncedBytes {
		if err = c.server.engine.Wait(s.Position); err != nil {
			s.Out.Buf = nil
			return err
		}
		c.unsynced = 0
	}
	if len(s.Out.Buf) > 0 {
		c.server.sent.Add(int64(len(s.Out.Buf)))
		s.Out.Buf, err = c.out.send(s.Out.Buf, s.Position)
	}
	return err
}
