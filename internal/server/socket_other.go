//go:build !linux

package server

import "net"

// A socket here cannot be written to without waiting, so every reply is queued.
type socket struct{ net.Conn }

func newSocket(conn net.Conn) *socket { return &socket{conn} }

func (*socket) tryWrite([]byte) int { return 0 }
