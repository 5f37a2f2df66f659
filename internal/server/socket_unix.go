//go:build unix

package server

import (
	"net"
	"syscall"
)

// A socket is a connection that can also be written to without waiting.
type socket = *rawSocket

type rawSocket struct {
	net.Conn
	raw   syscall.RawConn // nil if the connection is not the system's
	write func(fd uintptr) bool
	bytes []byte
	n     int
}

func newSocket(conn net.Conn) socket {
	s := &rawSocket{Conn: conn}
	if c, ok := conn.(syscall.Conn); ok {
		s.raw, _ = c.SyscallConn()
	}
	// Made once, as a closure for each write would be allocated.
	s.write = func(fd uintptr) bool {
		s.n, _ = syscall.Write(int(fd), s.bytes)
		return true
	}
	return s
}

// tryWrite writes what the socket takes at once. Errors are left for Write to meet.
func (s *rawSocket) tryWrite(b []byte) int {
	s.bytes, s.n = b, 0
	if s.raw != nil {
		_ = s.raw.Write(s.write)
	}
	s.bytes = nil
	return max(s.n, 0)
}
