package web

import (
	"strconv"

	"github.com/laurel/laurel/internal/command"
)

// words are a command and its arguments.
type words [][]byte

func say(args ...string) words { return make(words, 0, 8).and(args...) }

func (w words) and(args ...string) words {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	room := make([]byte, size)
	for _, arg := range args {
		n := copy(room, arg)
		w, room = append(w, room[:n:n]), room[n:]
	}
	return w
}

// given adds an option, unless its value is empty.
func (w words) given(option, value string) words {
	if value == "" {
		return w
	}
	return w.and(option, value)
}

// unless adds an option, unless its value is the command's default.
func (w words) unless(usual int, option string, value int) words {
	if value == usual {
		return w
	}
	return w.and(option, strconv.Itoa(value))
}

// optional adds an option, unless it is absent.
func (w words) optional(option string, value *string) words {
	if value == nil {
		return w
	}
	return w.and(option, *value)
}

func (w words) when(yes bool, option string) words {
	if !yes {
		return w
	}
	return w.and(option)
}

// A session runs commands in process. CLIENT LIST does not show it.
type session struct {
	*command.Session
	engine Engine
	db     int
	woken  chan struct{}
	calls  []command.Call
	reply  reply
	json   []byte // room for an answer
}

func (s *Server) newSession() *session {
	ss := &session{Session: s.config.Store.NewSession(), engine: s.config.Engine, woken: make(chan struct{}, 1)}
	ss.Out.RESP3, ss.Addr, ss.Wake, ss.Spill = true, "http", func() { nudge(ss.woken) }, func() {}
	ss.SetRole(command.RoleReader)
	return ss
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A session that has held more than this is not kept, or a few long replies would fill the pool.
const maxPooledBytes = 256 << 10

func (s *Server) release(ss *session) {
	if cap(ss.Out.Buf)+cap(ss.json) <= maxPooledBytes {
		s.sessions.Put(ss)
	}
}

// use chooses a database, whose number has been checked.
func (s *session) use(db int) error {
	if db == s.db {
		return nil
	}
	_, err := s.do(say("SELECT", strconv.Itoa(db)))
	if err == nil {
		s.db = db
	}
	return err
}

// start runs commands. The last may be left waiting.
func (s *session) start(commands ...words) {
	defer command.EndOnPanic() // net/http would carry on
	s.Out.Buf, s.calls, s.Position = s.Out.Buf[:0], s.calls[:0], 0
	for _, args := range commands {
		s.calls = append(s.calls, command.Call{Args: args})
	}
	for calls := s.calls; len(calls) > 0; {
		calls = calls[s.engine.Run(s.Session, calls):]
	}
	clear(s.calls)
}

// replies returns the replies so far, once all that they show is durable. They last until the next command.
func (s *session) replies() (*reply, error) {
	if s.engine.Hurry(s.Position) != nil {
		return nil, errStopping
	}
	s.reply.Rest = s.Out.Buf
	return &s.reply, nil
}

// do runs a command, and returns its reply or its refusal.
func (s *session) do(w words) (*reply, error) {
	s.start(w)
	r, err := s.replies()
	if err != nil {
		return nil, err
	}
	return r, r.Refusal()
}
