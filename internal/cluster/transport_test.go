package cluster

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestPeerMayIdleOnlyBetweenRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			for range 2 {
				time.Sleep(10 * rpcTimeout)
				_, _ = far.Write([]byte("a"))
				time.Sleep(rpcTimeout / 2)
				_, _ = far.Write([]byte("b"))
				_, _ = far.Read(make([]byte, 1))
			}
			_, _ = far.Write([]byte("a"))
		}()
		c, request := &impatientConn{Conn: near}, make([]byte, 2)
		for range 2 {
			if _, err := io.ReadFull(c, request); err != nil {
				t.Fatal(err)
			}
			_, _ = c.Write([]byte("!"))
		}
		if n, err := io.ReadFull(c, request); n != 1 || err == nil {
			t.Fatalf("half a request gives %d bytes, and %v", n, err)
		}
	})
}
