package server

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// A socket is a connection that can also be written to without waiting.
//
// Its system calls bypass the scheduler, which is safe as they never block. Seen
// by the scheduler, a long one makes its monitor wake every 20 µs, and that took
// a tenth of a busy core.
type socket struct {
	net.Conn
	hurried bool // Read takes only what has arrived, whatever the deadline

	raw     syscall.RawConn // nil if the connection is not the system's
	attempt func(fd uintptr) bool

	call  uintptr
	bytes []byte
	n     int
	errno syscall.Errno
}

func newSocket(conn net.Conn) *socket {
	s := &socket{Conn: conn}
	if c, ok := conn.(*net.TCPConn); ok {
		s.raw, _ = c.SyscallConn()
	}
	// Made once, as a closure for each call would be allocated.
	s.attempt = func(fd uintptr) (done bool) {
		n, _, errno := syscall.RawSyscall6(s.call, fd, uintptr(unsafe.Pointer(&s.bytes[0])), uintptr(len(s.bytes)), syscall.MSG_NOSIGNAL, 0, 0)
		s.n, s.errno = max(int(n), 0), errno
		return errno != syscall.EAGAIN || s.call == syscall.SYS_SENDTO
	}
	return s
}

func (s *socket) Read(b []byte) (int, error) {
	var err error
	switch s.call, s.bytes = syscall.SYS_RECVFROM, b; {
	case s.raw == nil && s.hurried:
		return 0, nil
	case s.raw == nil:
		return s.Conn.Read(b)
	case s.hurried:
		err = s.raw.Control(func(fd uintptr) { s.attempt(fd) })
	default:
		err = s.raw.Read(s.attempt)
	}
	switch s.bytes = nil; {
	case err != nil || s.errno == syscall.EAGAIN:
		return 0, err
	case s.errno != 0:
		return 0, s.errno
	case s.n == 0:
		return 0, io.EOF
	}
	return s.n, nil
}

// tryWrite writes what the socket takes at once. Errors are left for Write to meet.
func (s *socket) tryWrite(b []byte) int {
	s.call, s.bytes, s.n = syscall.SYS_SENDTO, b, 0
	if s.raw != nil {
		_ = s.raw.Write(s.attempt)
	}
	s.bytes = nil
	return s.n
}
