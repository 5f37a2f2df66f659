package web

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/laurel/laurel/internal/command"
)

const eventsType = "text/event-stream"

// Left to itself the kernel queues megabytes, and a slow reader would get them all before it could skip.
// Less than two of loopback's packets would wait for delayed acknowledgements.
const streamBufferBytes = 128 << 10

type eventsInput struct {
	OnBoard
	ForRows
	Count int    `query:"count" default:"10" doc:"At most 10,000"`
	Seen  string `header:"Last-Event-ID" doc:"The version of a list that need not be sent again"`
}

func events(c *call, in *eventsInput) error {
	watch, with, err := in.of(in.say("LB.WATCH", "COUNT", strconv.Itoa(in.Count)))
	if err != nil {
		return err
	}
	list := &subject{db: in.DB, watch: c.asPublic(watch), with: with, board: string(in.Board), window: in.Window, public: c.role == command.RoleNone}
	list.at = 2 + len(list.watch) - len(watch)

	// Each stream reads its first list itself. That checks the caller and the view, and is never out of date.
	first, err := list.read(c.read)
	if err != nil {
		return err
	}
	c.release()
	f, err := c.server.follow(list)
	if err != nil {
		return err
	}
	defer f.leave()
	select {
	case <-f.ready:
	case <-f.ctx.Done():
	}
	c.Header().Set("Content-Type", eventsType)
	c.Header().Set("Cache-Control", "no-store")
	c.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	if c.request.Method == http.MethodHead {
		c.WriteHeader(http.StatusOK)
		return nil
	}
	limitBuffer(peerOf(c.request).Conn)
	if first.version == in.Seen {
		first.top = keepAlive
	}
	c.relay(f, &first)
	return nil
}

func (c *call) wantsEvents() bool {
	_, action := splitBoardPath(c.request.URL.EscapedPath())
	return action == "events" && c.request.Header.Get("Accept") == eventsType
}

// postpone stands in for a 503 to a browser's EventSource, which gives up for good at any status but 200.
// It comes back after a stream that ends, and with its id cleared it then gets a list, even an unchanged one.
func (c *call) postpone(p *Problem) {
	c.share()
	c.Header().Set("Content-Type", eventsType)
	c.Header().Set("Cache-Control", "no-store")
	_, _ = fmt.Fprintf(c, "retry: %d\nid:\nevent: unavailable\ndata: %s\n\n", p.RetryAfter*1000, appendValue(nil, p))
}

var keepAlive = []byte(":\n\n")

func limitBuffer(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(streamBufferBytes)
	}
}

// relay sends a first list, and then what is new in each of the feed's frames that it has time for.
func (c *call) relay(f *feed, first *frame) {
	out, gone := c.stream(), c.request.Context()
	send := func(parts ...[]byte) bool {
		for _, part := range parts {
			if len(part) > 0 {
				_, _ = out.Write(part) // an error stays, for Flush to find
			}
		}
		return out.Flush() == nil
	}
	seen := f.latest.Load()
	version, since, sent := first.version, time.Now(), time.Now()
	if !send(first.top) {
		return
	}
	first.top = nil
	for {
		sleep(gone, minEventGap-time.Since(sent))
		now := f.latest.Load()
		if now.last || gone.Err() != nil {
			return
		}
		var top, beat []byte
		switch {
		case now.version == version:
		case now.taken.Before(since): // it may be older than the first list
			nudge(f.again)
		default:
			top, version, sent = now.top, now.version, time.Now()
		}
		if now.beats != seen.beats && top == nil {
			beat = keepAlive
		}
		if closed := now.closed[len(seen.closed):]; len(closed)+len(top)+len(beat) > 0 && !send(closed, top, beat) {
			return
		}
		seen = now
		select {
		case <-now.stale:
		case <-gone.Done():
		}
	}
}
