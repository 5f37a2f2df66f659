package mirror

import (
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
		if s.run(s.db, "SELECT", strconv.Itoa(db)); s.output().Refusal() != nil {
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

func (s *session) output() *reply { return &reply{command.Replies{Rest: s.Out.Buf}} }

// durable returns the output so far, once all that it shows is durable. It lasts until the next command.
func (s *session) durable() (*reply, error) {
	r := s.output()
	if s.Following() { // which may read what is stale, or half reloaded
		return nil, errDeposed
	} else if err := s.engine.Wait(s.Position); err != nil {
		return nil, err
	}
	return r, r.Refusal()
}

func (s *session) do(db int, args ...string) (*reply, error) {
	s.run(db, args...)
	return s.durable()
}

// A reply can also be taken as the types of a mirror.
type reply struct{ command.Replies }

func (r *reply) escaped() string { return escape(r.Text()) }

func (r *reply) time() *time.Time {
	if r.Null() {
		return nil
	}
	return new(time.UnixMilli(r.Int()).UTC())
}
