//go:build integration

package integration

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
)

const firstPort, portCount = 10_000, 20_000

var (
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int32
)

// unusedPort is for a server that must be told its port. It gives none twice, and none from
// the range that the system hands out, where any connection could take it before the server does.
func unusedPort(t *testing.T) string {
	for range portCount {
		port := strconv.Itoa(firstPort + (portOffset+int(portsTried.Add(1)))%portCount)
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			must(t, l.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}
