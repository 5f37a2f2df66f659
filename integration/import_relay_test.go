//go:build integration

package integration

import (
	"context"
	"io"
	"math"
	"net"
	"sync/atomic"
	"testing"
)

// A link stands between a client and a server, and stops passing bytes after so many.
type link struct {
	addr   string
	hangUp func()
	spent  atomic.Bool
}

func (l *link) stalled() bool { return l.spent.Load() }

// relay passes up to so many bytes to a server and from it. Below zero, there is no limit.
func relay(t *testing.T, s *server, to, from int) *link {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	context.AfterFunc(ctx, func() { listener.Close() })
	l := &link{addr: listener.Addr().String(), hangUp: cancel}
	pass := func(dst, src net.Conn, limit int) {
		context.AfterFunc(ctx, func() { dst.Close() })
		if limit < 0 {
			limit = math.MaxInt
		}
		if _, err := io.CopyN(dst, src, int64(limit)); err == nil {
			l.spent.Store(true)
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", s.addr)
			if err != nil {
				near.Close()
				return
			}
			go pass(far, near, to)
			go pass(near, far, from)
		}
	}()
	return l
}
