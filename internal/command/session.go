package command

import (
	"sync/atomic"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/resp"
)

// A Store is what all sessions share. Each stripe's lock guards its part.
type Store struct {
	Table *Table
	Keys  keyspace.Keyspace

	interests [keyspace.StripeCount]interests
	sessions  atomic.Int64
	blocked   atomic.Int64
}

// A Session is one client's state. Its calls run in turns: in each, the engine
// holds the locks for one or more of them.
type Session struct {
	Out      resp.Writer
	Closing  bool   // the client asked to quit
	Position uint64 // in the log; Out may be sent once this is durable

	Wake  func() // tells a blocked session that it has been served; called under locks
	Spill func() // may send Out early, during a long reply; called under none

	store *Store
	id    int
	name  string
	db    int
	last  *Command // pipelines repeat a command, and this is quicker than the table

	transaction
	turn

	scratch ordered.Collection // the small collection that a command is using
	cursor  ordered.Cursor
	ahead   lookahead
}

// NewSession returns a session that is on database 0 and speaks RESP2.
func (st *Store) NewSession() *Session {
	return &Session{store: st, id: int(st.sessions.Add(1)), Wake: func() {}, Spill: func() {}}
}

// A Call is a request, and what Plan has found out about it.
type Call struct {
	Args    [][]byte
	Stripes keyspace.Stripes
	Flags   Flags

	command *Command
	err     error
}

// Plan finds a call's command and the stripes that it needs. It holds until a Control call runs.
// The previous call, which may be nil, often has the same key.
func (s *Session) Plan(c, previous *Call) {
	c.command, c.err, c.Stripes, c.Flags = s.last, nil, 0, 0
	if s.last == nil || !Is(c.Args[0], s.last.Name) {
		if c.command, c.err = s.store.Table.find(c.Args); c.err != nil {
			return
		}
		if c.command.subcommands == nil {
			s.last = c.command
		}
	}
	if !c.command.takes(len(c.Args)) {
		c.err = errArity(c.command.Name)
	}
	switch flags := c.command.Flags; {
	case s.queueing && flags&Control == 0:
	case c.command.Name == "exec":
		c.Flags, c.Stripes = flags|s.queuedFlags, s.watchedStripes|s.queuedStripes
	case c.err != nil:
	case c.hasOneKey() && previous != nil && previous.hasOneKey() && previous.Stripes != 0 &&
		string(c.Args[1]) == string(previous.Args[1]):
		c.Flags, c.Stripes = flags, previous.Stripes
	default:
		c.Flags, c.Stripes = flags, c.stripes()
		if flags&Unwatches != 0 {
			c.Stripes |= s.watchedStripes
		}
	}
}

func (c *Call) hasOneKey() bool { return c.err == nil && c.command.Keys == oneKey }

func (c *Call) stripes() (s keyspace.Stripes) {
	if c.command.Flags&AllKeys != 0 {
		return keyspace.AllStripes
	}
	for key := range c.command.Keys.In(c.Args) {
		s |= 1 << keyspace.StripeOf(key)
	}
	return s
}

// Blocked returns the number of sessions that are waiting for a key.
func (st *Store) Blocked() int { return int(st.blocked.Load()) }
