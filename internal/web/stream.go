package web

import (
	"net/http"
	"time"
)

// A stream is an answer of any length, which a client may take for as long as it does not stall.
type stream struct {
	*http.ResponseController
	call *call
}

func (c *call) stream() stream { return stream{http.NewResponseController(c.ResponseWriter), c} }

func (s stream) Write(b []byte) (int, error) {
	s.extend()
	return s.call.Write(b)
}

func (s stream) extend() { _ = s.SetWriteDeadline(time.Now().Add(s.call.server.config.Limits.Stall)) }

// fail returns the error while it can still be the answer. After that it breaks
// the connection, so that a client cannot take a part for the whole.
func (s stream) fail(err error) error {
	if s.call.status != 0 {
		panic(http.ErrAbortHandler)
	}
	return err
}
