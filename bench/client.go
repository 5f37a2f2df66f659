//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// A pace is how hard a client pushes: each connection has one batch in flight.
type pace struct {
	connections int
	batchSize   int
}

func (p pace) String() string {
	if p == oneByOne {
		return "One command at a time"
	}
	return fmt.Sprintf("%d connections, batches of %d", p.connections, p.batchSize)
}

var (
	pipelined   = pace{connections: 8, batchSize: 64}
	unpipelined = pace{connections: 50, batchSize: 1}
	oneByOne    = pace{connections: 1, batchSize: 1}
)

const (
	readBytes  = 64 << 10         // takes a batch of pages in one read
	maxSilence = 30 * time.Second // a reply that is too short leaves its tally waiting for ever
)

var errSilence = fmt.Errorf("no reply in %v: the server hangs, or its replies have fewer lines than the row expects", maxSilence)

// A client plays tapes to one server, from one thread, over plain sockets. It
// polls and never sleeps: the kernel would charge the server for waking it, and
// a slower server more often.
type client struct {
	epoll   int
	sockets []int
	owed    []tally // for each socket
	events  []unix.EpollEvent
	buffer  []byte
}

func dial(port, connections int) (*client, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create epoll: %w", err)
	}
	c := &client{
		epoll:  epoll,
		owed:   make([]tally, connections),
		events: make([]unix.EpollEvent, connections),
		buffer: make([]byte, readBytes),
	}
	for range connections {
		if err := c.connect(port); err != nil {
			c.close()
			return nil, fmt.Errorf("connect to port %d: %w", port, err)
		}
	}
	return c, nil
}

func (c *client) connect(port int) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(len(c.sockets))}
	c.sockets = append(c.sockets, fd)
	return errors.Join(
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}),
		unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, fd, &event),
	)
}

func (c *client) close() {
	for _, fd := range c.sockets {
		unix.Close(fd)
	}
	unix.Close(c.epoll)
}

// play sends each batch down whichever connection is free, copies the replies to
// out, and returns when the last has come.
func (c *client) play(ctx context.Context, t *tape, out io.Writer) error {
	sent, answered := 0, 0
	sendNext := func(conn int) error {
		if sent == len(t.batches) {
			return nil
		}
		var request []byte
		request, c.owed[conn] = t.batch(sent)
		sent++
		return c.send(conn, request)
	}
	for conn := range c.sockets {
		if err := sendNext(conn); err != nil {
			return err
		}
	}
	for answered < len(t.batches) {
		ready, err := c.poll(ctx)
		if err != nil {
			return err
		}
		for _, event := range ready {
			conn := int(event.Fd)
			if err := c.receive(conn, t, out); err != nil {
				return err
			}
			if c.owed[conn] > 0 {
				continue
			}
			answered++
			if err := sendNext(conn); err != nil {
				return err
			}
		}
	}
	return nil
}

// poll spins until some connections have bytes to read.
func (c *client) poll(ctx context.Context) ([]unix.EpollEvent, error) {
	for start := time.Now(); time.Since(start) < maxSilence; {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		n, err := unix.EpollWait(c.epoll, c.events, 0)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return nil, fmt.Errorf("poll: %w", err)
		}
		if n > 0 {
			return c.events[:n], nil
		}
	}
	return nil, errSilence
}

func (c *client) send(conn int, request []byte) error {
	for len(request) > 0 {
		n, err := unix.Write(c.sockets[conn], request)
		if err != nil {
			return fmt.Errorf("send: %w", err)
		}
		request = request[n:]
	}
	return nil
}

func (c *client) receive(conn int, t *tape, out io.Writer) error {
	n, err := unix.Read(c.sockets[conn], c.buffer)
	if err != nil {
		return fmt.Errorf("receive: %w", err)
	}
	if n == 0 {
		return errors.New("the server closed a connection")
	}
	count := (*tally).count
	if t.http {
		count = (*tally).countHTTP
	}
	if err := count(&c.owed[conn], c.buffer[:n]); err != nil {
		return err
	}
	_, err = out.Write(c.buffer[:n])
	return err
}
