//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

type reply = testclient.Reply

// A client is a connection whose failures fail the test.
type client struct {
	*testclient.Conn
	t      *testing.T
	server string
}

func dial(t *testing.T, s *server) client {
	t.Helper()
	conn, err := testclient.Dial(s.addr)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return client{Conn: conn, t: t, server: s.name}
}

func (c client) do(args ...string) reply {
	c.t.Helper()
	must(c.t, c.Send(args...))
	return c.read()
}

func (c client) read() reply {
	c.t.Helper()
	r, err := c.Receive()
	if err != nil {
		c.t.Fatalf("no reply from %s: %v", c.server, err)
	}
	return r
}

// want runs a command and checks its reply, given in printed form.
func (c client) want(line, printed string) {
	c.t.Helper()
	if got := c.do(split(c.t, line)...); got.String() != printed {
		c.t.Fatalf("%s = %s, want %s", line, clip(got), printed)
	}
}

// readToHangUp returns the replies that come before the server closes the connection.
func (c client) readToHangUp() reply {
	c.t.Helper()
	all := reply{Kind: testclient.Array}
	for {
		r, err := c.Receive()
		// Closing a socket that has unread input resets it.
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			return all
		}
		if err != nil {
			c.t.Fatalf("%s sent %s and did not hang up: %v", c.server, clip(all), err)
		}
		all.Items = append(all.Items, r)
	}
}

// info returns one field of INFO.
func (c client) info(field string) string {
	c.t.Helper()
	for line := range strings.SplitSeq(c.do("INFO").Text, "\r\n") {
		if value, ok := strings.CutPrefix(line, field+":"); ok {
			return value
		}
	}
	c.t.Fatalf("the INFO of %s has no %s", c.server, field)
	return ""
}

// split cuts a line into arguments at spaces. An argument may be quoted as in Go.
func split(t *testing.T, line string) (args []string) {
	t.Helper()
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		var arg string
		if quoted, err := strconv.QuotedPrefix(line); err == nil {
			arg, err = strconv.Unquote(quoted)
			must(t, err)
			line = line[len(quoted):]
		} else {
			arg, line, _ = strings.Cut(line, " ")
		}
		args = append(args, arg)
	}
	return args
}

// join undoes split, so that a failing command can be pasted into a scenario.
func join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = strconv.Quote(arg)
		if arg != "" && !strings.ContainsAny(words[i], ` '\`) {
			words[i] = arg
		}
	}
	return strings.Join(words, " ")
}

// clip prints a value, or the ends of one that would flood the log.
func clip(value any) string {
	const keep = 300
	text := fmt.Sprint(value)
	if len(text) <= 2*keep {
		return text
	}
	return fmt.Sprintf("%s … %d bytes … %s", text[:keep], len(text)-2*keep, text[len(text)-keep:])
}
