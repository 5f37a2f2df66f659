// Package testclient is a raw RESP2 and RESP3 client for tests.
//
// It sends only what it is told to and keeps replies exactly as they came, which
// ordinary clients do not. It shares no code with the server, so that a mistake
// in the server's codec cannot cancel itself out.
package testclient

import (
	"bufio"
	"fmt"
	"net"
	"time"
)

// timeout bounds every read and write, so that a stuck server fails a test
// instead of hanging it.
const timeout = 30 * time.Second

// Conn is one connection. One goroutine may send while another receives.
type Conn struct {
	socket net.Conn
	reader *bufio.Reader
}

// Dial connects to a TCP address.
func Dial(addr string) (*Conn, error) {
	socket, err := net.DialTimeout("tcp", addr, timeout)
	if err != nil {
		return nil, err
	}
	return Over(socket), nil
}

// Over uses a connection of the caller's, such as one with TLS.
func Over(socket net.Conn) *Conn { return &Conn{socket: socket, reader: bufio.NewReader(socket)} }

// Encode returns commands as a client writes them, one after another.
func Encode(commands ...[]string) []byte {
	var wire []byte
	for _, args := range commands {
		wire = fmt.Appendf(wire, "*%d\r\n", len(args))
		for _, arg := range args {
			wire = fmt.Appendf(wire, "$%d\r\n%s\r\n", len(arg), arg)
		}
	}
	return wire
}

// Send writes one command and does not wait for its reply.
func (c *Conn) Send(args ...string) error {
	return c.SendRaw(Encode(args))
}

// SendRaw writes bytes as they are: a pipeline, an inline command or a broken frame.
func (c *Conn) SendRaw(wire []byte) error {
	if err := c.socket.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	_, err := c.socket.Write(wire)
	return err
}

// Receive reads the next reply. An error from the server is a Reply, not an error.
// It returns [io.EOF] if the server hung up between replies.
func (c *Conn) Receive() (Reply, error) {
	if err := c.socket.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return Reply{}, err
	}
	return readReply(c.reader)
}

// Do sends one command and reads the next reply.
func (c *Conn) Do(args ...string) (Reply, error) {
	if err := c.Send(args...); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Close hangs up.
func (c *Conn) Close() error {
	return c.socket.Close()
}
