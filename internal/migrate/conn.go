package migrate

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/resp"
)

// A conn pipelines commands in RESP2. Unlike a client library's, it lets one goroutine
// keep two servers busy, and does not allocate for each member that it reads.
type conn struct {
	*server
	socket net.Conn
	close  func()
	in     *bufio.Reader
	out    resp.Writer
	added  int      // commands in out
	unread []*batch // oldest first
	broken error
	room   []byte // for the next strings that arrive
}

// A batch is commands that have been sent.
type batch struct {
	conn    *conn
	replies []reply
	err     error
	read    bool
}

// A reply is a scalar, or the scalars of an array however they are nested.
type reply struct {
	text    []byte // nil for a null, or an array
	items   [][]byte
	null    bool
	retyped bool // the key had another type than the command needs
}

func (r reply) int() int64 {
	n, _ := number.ParseInt(r.text)
	return n
}

const bufferBytes = 64 << 10

// errChanged ends the work on one key, which the comparison then looks at again.
var errChanged = errors.New("it changed each time that it was read; run this again once nothing writes to it")

// dial returns a connection that lasts until it is closed or ctx ends.
func (s *server) dial(ctx context.Context, db int) (*conn, error) {
	greeting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := redis.NewDialer(s.options)(greeting, "tcp", s.options.Addr)
	if err != nil {
		return nil, s.failed(err)
	}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	c := &conn{server: s, socket: socket, in: bufio.NewReaderSize(socket, bufferBytes), close: func() { stop(); socket.Close() }}
	if o := s.options; o.Username != "" {
		c.add("AUTH", o.Username, o.Password)
	} else if o.Password != "" && !s.open {
		c.add("AUTH", o.Password)
	}
	if db != 0 {
		c.add("SELECT", strconv.Itoa(db))
	}
	if _, err := c.do(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// add queues a command.
func (c *conn) add(args ...string) { c.begin(0, args...) }

// begin queues the start of a command. The caller writes so many more arguments to out.
func (c *conn) begin(more int, args ...string) {
	c.added++
	c.out.Array(len(args) + more)
	for _, arg := range args {
		c.out.String(arg)
	}
}

// send sends what is queued, and does not wait for the replies.
func (c *conn) send() *batch {
	b := &batch{conn: c, replies: make([]reply, c.added)}
	if c.broken == nil && c.added > 0 {
		_, c.broken = c.socket.Write(c.out.Buf)
	}
	if c.added, c.out.Buf = 0, c.out.Buf[:0]; cap(c.out.Buf) > 4*groupBytes {
		c.out.Buf = nil
	}
	c.unread = append(c.unread, b)
	return b
}

func (c *conn) do() ([]reply, error) { return c.send().wait() }

// wait returns the replies. Any refusal but WRONGTYPE is an error. Batches may be awaited in any order, or never.
func (b *batch) wait() ([]reply, error) {
	c := b.conn
	for !b.read {
		first := c.unread[0]
		c.unread[0], c.unread = nil, c.unread[1:]
		for i := 0; i < len(first.replies) && c.broken == nil; i++ {
			first.replies[i].text, c.broken = c.receive(first, &first.replies[i])
		}
		if first.read = true; c.broken != nil {
			first.err = c.broken
		}
	}
	return b.replies, c.failed(b.err)
}

// receive returns a scalar, or else adds an array's to r.
func (c *conn) receive(b *batch, r *reply) ([]byte, error) {
	line, err := c.in.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	kind, text := line[0], bytes.TrimSuffix(line[1:], []byte("\r\n"))
	switch kind {
	case '+', ':':
		return append(c.take(len(text))[:0], text...), nil
	case '-':
		if bytes.HasPrefix(text, []byte("WRONGTYPE")) {
			r.retyped = true
		} else if b.err == nil {
			b.err = refusal(text)
		}
		return nil, nil
	}
	switch n, ok := number.ParseInt(text); {
	case !ok || n < -1 || kind != '$' && kind != '*':
		return nil, fmt.Errorf("it sent %.64q, which is not Redis's protocol", line)
	case n > resp.MaxValueBytes:
		return nil, fmt.Errorf("it has an item of %d bytes, which is more than Laurel takes; leave its key out with --match", n)
	case n == -1:
		r.null = true
		return nil, nil
	case kind == '$':
		text = c.take(int(n) + 2)
		_, err = io.ReadFull(c.in, text)
		return text[:n:n], err
	default:
		r.items = slices.Grow(r.items, int(min(n, 4*pieceItems)))
		for ; n > 0 && err == nil; n-- {
			if text, err = c.receive(b, r); text != nil {
				r.items = append(r.items, text)
			}
		}
		return nil, err
	}
}

func (c *conn) take(n int) []byte {
	if n >= len(c.room) {
		if n > bufferBytes/4 {
			return make([]byte, n)
		}
		c.room = make([]byte, bufferBytes)
	}
	taken := c.room[:n:n]
	c.room = c.room[n:]
	return taken
}

// A refusal is a server's own error.
type refusal string

func (r refusal) Error() string { return string(r) }
func (r refusal) RedisError()   {}
