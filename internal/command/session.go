package command

import (
	"slices"
	"time"

	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/resp"
)

// A Link is what a session needs of its client's connection.
type Link struct {
	Addr, LocalAddr string

	Wake   func() // says that a blocked command is served, or that the mailbox has something; called under locks
	Spill  func() // may send Out early, during a long reply; called under none
	HangUp func() // called by other sessions
	Stop   func() // is HangUp, after the replies that are owed

	// Buffers returns the bytes that hold requests, and those of replies that are queued. Other sessions call it.
	Buffers func() (in, out int)
}

// A Session is one client's state. Its calls run in turns: in each, the engine
// holds the locks for one or more of them.
type Session struct {
	Out      resp.Writer
	Mailbox  *hub.Mailbox
	Closing  bool   // the client is to be disconnected
	Position uint64 // in the log; Out may be sent once this is durable
	Link

	store   *Store
	role    Role
	id      int
	created int64
	db      int
	replies replyMode
	tracker *tracker
	caching bool     // CLIENT CACHING applies to the next command
	last    *Command // pipelines repeat a command, and this is quicker than the table
	shown   shown
	labels
	steering
	subscriber
	transaction
	watching
	turn

	// Room to work in, so that commands need not allocate.
	scratch  ordered.Collection // the small collection that a command is using
	cursor   ordered.Cursor
	ahead    lookahead
	boards   *boardRoom // nil until it is needed
	host     host
	compiled compiled
	digits   [number.MaxLen]byte
}

// NewSession returns a session for the server's own work, which CLIENT does not list. It starts as an admin.
func (st *Store) NewSession() *Session { return &Session{store: st, role: RoleAdmin} }

// Connect returns a client's session, on database 0 and speaking RESP2. It must be closed.
func (st *Store) Connect(link Link) *Session {
	s := &Session{store: st, role: st.Access.newcomer(), Link: link, Mailbox: hub.NewMailbox(link.Wake), created: time.Now().UnixMilli()}
	s.show(nil)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.lastID++
	s.id, st.sessions[st.lastID] = st.lastID, s
	return s
}

func (st *Store) forget(s *Session) {
	s.Mailbox.Close()
	st.mu.Lock()
	defer st.mu.Unlock()
	delete(st.sessions, s.id)
}

// Close ends a session, in a turn that holds the stripes that it is Watching.
func (s *Session) Close() {
	s.reset()
	s.store.forget(s)
}

func (s *Session) reset() {
	s.endTransaction()
	s.leaveAll()
	s.stopTracking()
	s.role = s.store.Access.newcomer()
	s.db, s.name, s.noEvict, s.noTouch, s.replies, s.Out.RESP3 = 0, "", false, false, repliesOn, false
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
		if c.command, c.err = s.store.Table.find(args); c.err != nil && s.replay && s.store.Table.replayed[string(args[0])] != nil {
			c.command, c.err = s.store.Table.replayed[string(args[0])], nil
		} else if c.err != nil {
			return
		}
		if c.command.subcommands == nil && len(args[0]) == len(c.command.Name) {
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
		c.Flags, c.Stripes, c.oneKey = flags, c.stripes(), c.command.Keys == oneKey && flags&AllKeys == 0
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

// Refuse makes a planned call fail, unless it is allowed while a script is busy. Either way it then needs no stripe.
func (s *Session) Refuse(c *Call) {
	if c.err == nil && (c.command.Flags&WhileBusy == 0 || c.command.Name == "shutdown" && !slices.ContainsFunc(c.Args, isNoSave)) {
		c.err = ErrBusy
	}
	c.Stripes, c.Flags, c.oneKey = 0, 0, false
}

func isNoSave(arg []byte) bool { return Is(arg, "nosave") }
