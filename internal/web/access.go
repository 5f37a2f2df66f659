package web

import (
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/command"
)

// An audience is who may call a route. Which role may do what is left to the commands.
type audience uint8

const (
	holders  audience = iota // of a password
	public                   // also those with none and other sites' pages, if the board is public
	everyone                 // it shows no data
)

var (
	errHost = problem(http.StatusForbidden, "with no password this server answers only to a loopback host name; use localhost or 127.0.0.1, or set a password")

	errForeign       = problem(http.StatusForbidden, "another site's page may only read a public board; make this call from your own server")
	errNoPassword    = problem(http.StatusUnauthorized, "this needs a password, or a public board; send the header Authorization: Bearer PASSWORD")
	errWrongPassword = problem(http.StatusUnauthorized, "the password is wrong; send the header Authorization: Bearer PASSWORD")
)

// admit makes the checks that hold for every path.
func (c *call) admit() error {
	s := c.server
	switch {
	case peerOf(c.request).excess:
		c.Header().Set("Connection", "close")
		return problem(http.StatusServiceUnavailable, "the server has the %d HTTP connections that it takes; close some", s.config.Limits.Connections)
	case s.config.Store.Access.Open() && !isLoopback(c.request.Host):
		// Another site could point its own name at 127.0.0.1, and so pass for the same origin.
		return errHost
	case s.origins.Check(c.request) != nil:
		return errForeign
	}
	return nil
}

func isLoopback(host string) bool {
	if strings.HasPrefix(host, "127.0.0.1:") {
		return true
	}
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(strings.TrimSuffix(name, "."), "localhost") || net.ParseIP(name).IsLoopback()
}

// foreign reports whether another site's page made the request, by asking whether it could have written.
func (c *call) foreign() bool {
	if c.request.Method == http.MethodPost {
		return false // admit has let it in
	}
	return c.server.origins.Check(&http.Request{Method: http.MethodPost, Host: c.request.Host, Header: c.request.Header}) != nil
}

// identify finds the caller's role, and refuses one that has none unless the route allows for that.
func (c *call) identify(who audience) error {
	access, header := &c.server.config.Store.Access, c.request.Header["Authorization"]
	switch {
	case who == everyone:
		return nil
	case c.foreign(): // not even a server with no password trusts it
	case access.Open():
		c.role = command.RoleAdmin
	case len(header) > 0:
		scheme, password, _ := strings.Cut(header[0], " ")
		if strings.EqualFold(scheme, "Bearer") {
			c.role = access.Authenticate([]byte(strings.TrimLeft(password, " ")), c.request.RemoteAddr)
		}
		if c.role == command.RoleNone {
			return errWrongPassword
		}
	}
	if c.role == command.RoleNone && who == holders {
		return c.stranger()
	}
	return nil
}

// stranger returns the refusal for a caller with no role.
func (c *call) stranger() error {
	if c.foreign() {
		return errForeign
	}
	return errNoPassword
}

// asPublic rewrites a read for a caller with no role, so that it fails unless the board is public.
func (c *call) asPublic(read words) words {
	if c.role != command.RoleNone {
		return read
	}
	return append(words{[]byte("LB.PUBLIC"), read[1], read[0]}, read[2:]...)
}

// read runs a command that asPublic has returned. Other sites may see whatever a public board answers.
func (c *call) read(w words) (*reply, error) {
	r, err := c.session().do(w)
	if c.role == command.RoleNone && isPrivate(err) {
		return nil, c.stranger()
	}
	c.share()
	return r, err
}

// share lets other sites' pages see an answer to a caller with no role.
func (c *call) share() {
	if c.role == command.RoleNone {
		c.Header().Set("Access-Control-Allow-Origin", "*")
		c.Header().Set("Access-Control-Expose-Headers", "ETag, Retry-After, "+positionHeader)
	}
}

func isPrivate(err error) bool { return err != nil && err.Error() == command.ErrPrivate.Error() }

// preflight lets another site's page send the headers that a public board's routes take.
func (c *call) preflight() error {
	db, _ := strconv.Atoi(c.request.URL.Query().Get("db"))
	if c.session().use(db) != nil {
		return c.stranger()
	}
	if _, err := c.read(say("LB.PUBLIC", unescape(c.request.PathValue("board")))); err != nil && !isUnavailable(err) {
		return err // a node that cannot tell lets the page ask, and hear why not
	}
	c.Header().Set("Access-Control-Allow-Headers", "If-None-Match, Last-Event-ID, Cache-Control, "+positionHeader)
	c.Header().Set("Access-Control-Max-Age", "600")
	return c.done()
}
