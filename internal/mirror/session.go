package mirror

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/laurel/laurel/internal/command"
)

// A session runs commands in process, as an admin.
type session struct {
	*command.Session
	engine Engine
	db     int
}

func newSession(config Config) *session {
	s := &session{Session: config.Store.NewSession(), engine: config.Engine}
	s.Out.RESP3, s.Addr, s.Spill = true, "mirror", func() {}
	return s
}

// run runs a command in a database. Its reply may show what is not durable yet.
func (s *session) run(db int, args ...string) {
	if db != s.db {
		if s.run(s.db, "SELECT", strconv.Itoa(db)); s.output().refusal() != nil {
			return
		}
		s.db = db
	}
	calls := []command.Call{{Args: make([][]byte, len(args))}}
	for i, arg := range args {
		calls[0].Args[i] = []byte(arg)
	}
	for s.Out.Buf, s.Position = s.Out.Buf[:0], 0; len(calls) > 0; {
		calls = calls[s.engine.Run(s.Session, calls):]
	}
}

var errDeposed = errors.New("this node has ceased to lead")

func (s *session) output() *reply { return &reply{s.Out.Buf} }

// durable returns the output so far, once all that it shows is durable. It lasts until the next command.
func (s *session) durable() (*reply, error) {
	r := s.output()
	if s.Following() { // which may read what is stale, or half reloaded
		return nil, errDeposed
	} else if err := s.engine.Wait(s.Position); err != nil {
		return nil, err
	}
	return r, r.refusal()
}

func (s *session) do(db int, args ...string) (*reply, error) {
	s.run(db, args...)
	return s.durable()
}

// A reply reads RESP3 in place. The commands wrote it, so it is sound, and the reader knows its shape.
type reply struct{ rest []byte }

func (r *reply) line() []byte {
	end := bytes.IndexByte(r.rest, '\r')
	text := r.rest[1:end]
	r.rest = r.rest[end+2:]
	return text
}

func (r *reply) refusal() error {
	if len(r.rest) == 0 || r.rest[0] != '-' {
		return nil
	}
	return command.Error(r.line())
}

// null takes the next item if it is a null.
func (r *reply) null() bool {
	if r.rest[0] != '_' {
		return false
	}
	r.line()
	return true
}

// number takes an integer, or the length at the start of an array, a map or a string. A null is zero.
func (r *reply) number() int64 {
	n, _ := strconv.ParseInt(string(r.line()), 10, 64)
	return n
}

// bytes takes a string, or nil for a null.
func (r *reply) bytes() []byte {
	if r.null() {
		return nil
	}
	n := r.number()
	text := r.rest[:n]
	r.rest = r.rest[n+2:]
	return text
}

func (r *reply) text() string { return escape(r.bytes()) }

func (r *reply) time() *time.Time {
	if r.null() {
		return nil
	}
	return new(time.UnixMilli(r.number()).UTC())
}
