package server

import (
	"errors"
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
	busy   atomic.Bool // the goroutine is running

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

func (o *output) init(s *Server, conn net.Conn) {
	o.server, o.changed.L = s, &o.mu
	o.socket = newSocket(conn)
}

// send sends b once the position is durable, and returns an empty buffer for
// the next replies. It waits only if too much is unsent.
func (o *output) send(b []byte, position uint64) ([]byte, error) {
	rest := b
	if !o.busy.Load() && o.server.engine.Durable(position) {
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
			o.err, o.queue = err, nil
			o.socket.Close()
			return
		}
		o.unsent -= len(next.bytes)
		o.spare = emptied(next.bytes)
		o.changed.Broadcast()
	}
	o.busy.Store(false)
}

var errStalled = errors.New("the client has stopped reading its replies")

func (o *output) write(r reply) error {
	if err := o.server.engine.Wait(r.position); err != nil {
		return err
	}
	for len(r.bytes) > 0 {
		_ = o.socket.SetWriteDeadline(time.Now().Add(o.server.limits.Stall))
		n, err := o.socket.Write(r.bytes)
		if r.bytes = r.bytes[n:]; err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		if n == 0 && o.overdue() {
			o.server.logger.Warn("dropped a client that stopped reading its replies", "client", o.socket.RemoteAddr())
			return errStalled
		}
	}
	return o.socket.SetWriteDeadline(time.Time{})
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
