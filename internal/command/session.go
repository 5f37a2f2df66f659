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

	// Repeat means that it has the same command and the same one key as the call
	// before it, as is usual in a pipeline. What was found out for that one holds.
	Repeat bool

	oneKey  bool
	command *Command
	err     error
}

// Plan finds a call's command and the stripes that it needs. That holds until a
// Control call runs. The call before it in the turn, if any, is planned already.
func (s *Session) Plan(c, previous *Call) {
	args := c.Args
	if previous != nil && previous.oneKey && len(args) == len(previous.Args) &&
		string(args[0]) == string(previous.Args[0]) {
		c.command, c.Flags, c.oneKey, c.Stripes = previous.command, previous.Flags, true, previous.Stripes
		if c.Repeat = string(args[1]) == string(previous.Args[1]); !c.Repeat {
			c.Stripes = 1 << keyspace.StripeOf(args[1])
		}
		return
	}
	*c = Call{Args: args, command: s.last}
	if s.last == nil || !Is(args[0], s.last.Name) {
		if c.command, c.err = s.store.Table.find(args); c.err != nil {
			return
		}
		if c.command.subcommands == nil {
			s.last = c.command
		}
	}
	if !c.command.takes(len(args)) {
		c.err = errArity(c.command.Name)
	}
	switch flags := c.command.Flags; {
	case s.queueing && flags&Control == 0:
	case c.command.Name == "exec":
		c.Flags, c.Stripes = flags|s.queuedFlags, s.watchedStripes|s.queuedStripes
	case c.err == nil:
		c.Flags, c.Stripes, c.oneKey = flags, c.stripes(), c.command.Keys == oneKey
		if flags&Unwatches != 0 {
			c.Stripes |= s.watchedStripes
		}
	}
}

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
