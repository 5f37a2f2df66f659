package web

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/command"
)

// A call is one request and its answer.
type call struct {
	http.ResponseWriter
	server   *Server
	request  *http.Request
	role     command.Role
	status   int
	borrowed *session
	position [1]string // room for that header
}

func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// SetReadDeadline is for huma, whose deadline for a body would replace the server's.
func (c *call) SetReadDeadline(time.Time) error { return nil }

func (c *call) WriteHeader(status int) {
	c.status = status
	c.stamp()
	c.ResponseWriter.WriteHeader(status)
}

func (c *call) Write(b []byte) (int, error) {
	if c.status == 0 {
		c.WriteHeader(http.StatusOK)
	}
	return c.ResponseWriter.Write(b)
}

// session returns one with the caller's role. A caller with none gets a
// reader's, which its routes use only for LB.PUBLIC and for health checks.
func (c *call) session() *session {
	if c.borrowed == nil {
		c.borrowed = c.server.sessions.Get().(*session)
		c.borrowed.SetRole(max(c.role, command.RoleReader))
	}
	return c.borrowed
}

func (c *call) release() {
	if c.borrowed != nil {
		c.server.release(c.borrowed)
		c.borrowed = nil
	}
}

func (c *call) do(w words) (*reply, error) { return c.session().do(w) }

// A body that is said to be no longer than this gets its room before it has arrived.
const maxTrustedBytes = 4 << 10

func (c *call) body() (body []byte, err error) {
	if n := c.request.ContentLength; n >= 0 && n <= maxTrustedBytes {
		body = make([]byte, n)
		_, err = io.ReadFull(c.request.Body, body)
	} else {
		body, err = io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.request.Body, maxBodyBytes))
	}
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return nil, errTooLarge
	} else if err != nil {
		return nil, problem(http.StatusBadRequest, "the body did not all arrive: %v", err)
	}
	return body, nil
}

// room returns an empty buffer for an answer.
func (c *call) room() []byte { return c.session().json[:0] }

var (
	jsonType   = []string{"application/json"}
	revalidate = []string{"no-cache"}
)

// send answers with JSON that was made in the call's room.
func (c *call) send(status int, body []byte) error {
	body = append(body, '\n')
	c.session().json, c.Header()["Content-Type"] = body, jsonType
	c.WriteHeader(status)
	_, _ = c.Write(body) // nobody is left to tell
	return nil
}

// sendTagged is send for a list, which a client that has it already is spared.
func (c *call) sendTagged(body []byte) error {
	tag := string(append(strconv.AppendUint(append(make([]byte, 0, 16), '"'), xxh3.Hash(body), 32), '"'))
	c.Header()["Etag"], c.Header()["Cache-Control"] = []string{tag}, revalidate
	for _, held := range c.request.Header["If-None-Match"] {
		if held == "*" || strings.Contains(held, tag) {
			c.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	return c.send(http.StatusOK, body)
}

// appendValue appends a value of this package's, which always has a form in JSON.
func appendValue(b []byte, v any) []byte {
	text, _ := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	return append(b, text...)
}

func (c *call) sendValue(status int, v any) error { return c.send(status, appendValue(c.room(), v)) }

func (c *call) done() error {
	c.WriteHeader(http.StatusNoContent)
	return nil
}

// refuse answers with a problem, if there is one.
func (c *call) refuse(err error) {
	if err == nil {
		return
	}
	p := problemOf(err)
	if p.Code == "LOADING" && c.role == command.RoleNone {
		p = coded(p.Code, errUnfit)
	}
	if p.Status == http.StatusServiceUnavailable && c.wantsEvents() {
		c.postpone(p)
		return
	}
	if p.RetryAfter > 0 {
		c.Header().Set("Retry-After", strconv.FormatInt(p.RetryAfter, 10))
	} else if p.Status == http.StatusUnauthorized {
		c.Header().Set("WWW-Authenticate", `Bearer realm="Laurel"`)
	}
	c.Header().Set("Content-Type", problemType)
	c.WriteHeader(p.Status)
	_, _ = c.Write(append(appendValue(nil, p), '\n'))
}
