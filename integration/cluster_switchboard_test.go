//go:build integration

package integration

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A route is one direction between two nodes.
type route struct{ from, to string }

// A switchboard relays the nodes' connections. Each node dials from a host address of its own, which tells who is calling.
type switchboard struct {
	mu      sync.Mutex
	healed  *sync.Cond
	stalled map[route]bool
	refused map[route]bool
	open    map[net.Conn]route
}

func newSwitchboard(t *testing.T) *switchboard {
	w := &switchboard{stalled: map[route]bool{}, refused: map[route]bool{}, open: map[net.Conn]route{}}
	w.healed = sync.NewCond(&w.mu)
	t.Cleanup(w.heal)
	return w
}

func between(from, to *node) route { return route{hostOf(from.index), hostOf(to.index)} }

// stall holds back all bytes in one direction, whoever dialled. They arrive late, as TCP's do after lost packets.
func (w *switchboard) stall(l route) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stalled[l] = true
}

// refuse closes the connections that one node makes to another, as a firewall does. Those of the other still work.
func (w *switchboard) refuse(l route) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refused[l] = true
	for conn, dialled := range w.open {
		if dialled == l {
			conn.Close()
		}
	}
}

func (w *switchboard) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.stalled)
	clear(w.refused)
	w.healed.Broadcast()
}

// relay stands in front of a node until the listener is closed.
func (w *switchboard) relay(front net.Listener, index int, address string) {
	for {
		caller, err := front.Accept()
		if err != nil {
			return
		}
		go w.connect(caller, route{caller.RemoteAddr().(*net.TCPAddr).IP.String(), hostOf(index)}, address)
	}
}

func (w *switchboard) connect(caller net.Conn, l route, address string) {
	w.mu.Lock()
	refused := w.refused[l]
	w.open[caller] = l
	w.mu.Unlock()
	defer func() {
		caller.Close()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, caller)
	}()
	if refused {
		return
	}
	if called, err := net.Dial("tcp", address); err == nil {
		go w.carry(caller, called, route{l.to, l.from})
		w.carry(called, caller, l)
	}
}

func (w *switchboard) carry(to, from net.Conn, l route) {
	_, _ = io.Copy(to, stallable{from, w, l}) // the nodes see any failure as a closed connection
	to.Close()
}

type stallable struct {
	from io.Reader
	*switchboard
	route
}

func (s stallable) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.stalled[s.route] {
		s.healed.Wait()
	}
	return n, err
}
