package server

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const keptBufferBytes = 1 << 20 // a larger reply buffer is not used again

// output is a connection's one ordered queue of replies. Most skip the queue:
// they are durable, and the socket takes them at once. The rest get a goroutine,
// so that a client that writes a whole pipeline before it reads cannot deadlock.
type output struct {
	server *Server
	socket *socket
	stream io.ReadWriter // the socket, or TLS over it
	direct bool          // there is no TLS, so replies may skip the queue
	busy   atomic.Bool   // the goroutine is running

	mu      sync.Mutex
	changed sync.Cond
	queue   []reply
	unsent  int
	spare   []byte
	closing bool
	err     error
}

type reply struct {
	bytes    []byte
	position uint64
}

func (o *output) init(s *Server, conn net.Conn, secure *tls.Config) {
	o.server, o.changed.L = s, &o.mu
	o.socket = newSocket(conn)
	if o.stream, o.direct = (transport{o.socket, o}), secure == nil; !o.direct {
		o.stream = tls.Server(beneathTLS{transport{o.socket, o}}, secure)
	}
}

// send sends b once the position is durable, and returns an empty buffer for
// the next replies. It waits only if too much is unsent.
func (o *output) send(b []byte, position uint64) ([]byte, error) {
	rest := b
	if o.direct && !o.busy.Load() && o.server.engine.Durable(position) {
		if rest = b[o.socket.tryWrite(b):]; len(rest) == 0 {
			return emptied(b), nil
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return emptied(b), o.err
	}
	// Small replies are merged, so that the queue's memory stays near its bytes.
	if last := len(o.queue) - 1; len(rest) < cap(b)/2 && last >= 0 && len(o.queue[last].bytes) < keptBufferBytes/2 {
		o.queue[last] = reply{append(o.queue[last].bytes, rest...), position}
	} else {
		o.queue, b, o.spare = append(o.queue, reply{rest, position}), o.spare, nil
	}
	if o.unsent += len(rest); !o.busy.Swap(true) {
		go o.run()
	}
	for o.unsent > o.server.limits.UnsentBytes && o.err == nil {
		o.changed.Wait()
	}
	return emptied(b), o.err
}

func emptied(b []byte) []byte {
	if cap(b) > keptBufferBytes {
		return nil
	}
	return b[:0]
}

func (o *output) run() {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.changed.Broadcast()
	for len(o.queue) > 0 {
		next := o.queue[0]
		o.queue[0], o.queue = reply{}, o.queue[1:]
		o.mu.Unlock()
		err := o.write(next)
		o.mu.Lock()
		if err != nil {
			// It stays busy, so that nothing is sent after a gap.
			o.err, o.queue, o.unsent = err, nil, 0
			o.socket.Close()
			return
		}
		o.unsent -= len(next.bytes)
		o.spare = emptied(next.bytes)
		o.changed.Broadcast()
	}
	o.busy.Store(false)
}

func (o *output) write(r reply) error {
	err := o.server.engine.Wait(r.position)
	if err == nil {
		_, err = o.stream.Write(r.bytes)
	}
	return err
}

// A transport is a socket whose writes wait for as long as the client may take.
// It lies beneath TLS, which cannot go on after a write has timed out.
type transport struct {
	*socket
	out *output
}

var errStalled = errors.New("the client has stopped reading its replies")

func (t transport) Write(b []byte) (sent int, err error) {
	for sent < len(b) {
		_ = t.SetWriteDeadline(time.Now().Add(t.out.server.limits.Stall))
		n, err := t.socket.Write(b[sent:])
		if sent += n; err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return sent, err
		}
		if n == 0 && t.out.overdue() {
			t.out.server.logger.Warn("dropped a client that stopped reading its replies", "client", t.RemoteAddr())
			return sent, errStalled
		}
	}
	return sent, t.SetWriteDeadline(time.Time{})
}

func (o *output) backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unsent
}

// overdue reports whether anyone is waiting for the queue to shorten.
func (o *output) overdue() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.closing || o.unsent > o.server.limits.UnsentBytes
}

// drain waits until all is sent, or cannot be.
func (o *output) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.closing = true; o.busy.Load() && o.err == nil; {
		o.changed.Wait()
	}
}
