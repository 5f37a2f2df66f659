//go:build !linux

package server

import "net"

// A socket here cannot be written to without waiting, so every reply is queued.
type socket struct {
	net.Conn
	hurried bool // Read must not wait, so it takes nothing
}

func newSocket(conn net.Conn) *socket { return &socket{Conn: conn} }

func (s *socket) Read(b []byte) (int, error) {
	if s.hurried {
		return 0, nil
	}
	return s.Conn.Read(b)
}

func (*socket) tryWrite([]byte) int { return 0 }
