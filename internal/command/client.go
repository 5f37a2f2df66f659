package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/laurel/laurel/internal/hub"
)

var clientCommands = []Command{
	{Name: "client|id", Arity: 2, Role: RoleReader, Flags: NoScript, Run: clientID},
	{Name: "client|getname", Arity: 2, Role: RoleReader, Flags: NoScript, Run: clientGetName},
	{Name: "client|setname", Arity: 3, Role: RoleReader, Flags: NoScript, Run: clientSetName},
	{Name: "client|setinfo", Arity: 4, Role: RoleReader, Flags: NoScript, Run: clientSetInfo},
	{Name: "client|info", Arity: 2, Role: RoleReader, Flags: NoScript, Run: clientInfo},
	{Name: "client|list", Arity: -2, Flags: Admin, Run: clientList},
	{Name: "client|kill", Arity: -3, Flags: Admin, Run: clientKill},
	{Name: "client|unblock", Arity: -3, Flags: Admin | AllKeys, Run: clientUnblock},
	{Name: "client|reply", Arity: 3, Role: RoleReader, Flags: NoScript, Run: clientReply},
	{Name: "client|no-evict", Arity: 3, Flags: Admin, Run: clientSwitch},
	{Name: "client|no-touch", Arity: 3, Role: RoleReader, Flags: NoScript, Run: clientSwitch},
}

// shown is a session as other sessions may see it. It is brought up to date after each turn.
type shown struct {
	sync.Mutex
	status
}

type status struct {
	labels
	role                       Role
	command                    *Command
	active                     int64
	db, queued, redirect       int
	topics                     [len(kindLetters)]int
	resp3, blocked, monitoring bool
	watch                      *watch
	tracker                    *tracker
}

// labels are what a client says of itself.
type labels struct {
	name, library, libraryVersion string
	noEvict, noTouch              bool
}

func (s *Session) show(last *Command) {
	s.shown.Lock()
	defer s.shown.Unlock()
	v := &s.shown.status
	v.labels, v.command, v.active, v.db, v.queued, v.redirect = s.labels, last, s.Now, s.db, -1, s.redirect()
	v.resp3, v.blocked, v.monitoring = s.Out.RESP3, s.waiter != nil, s.monitoring
	v.watch, v.tracker, v.role = s.watch, s.tracker, s.role
	if s.queueing {
		v.queued = len(s.queue)
	}
	for kind := range v.topics {
		v.topics[kind] = len(s.topics[kind])
	}
}

func (s *Session) status() status {
	s.shown.Lock()
	defer s.shown.Unlock()
	return s.shown.status
}

func (v status) subscribed() bool { return v.topics != [len(kindLetters)]int{} }

type choice struct {
	when bool
	word string
}

func chosen(choices ...choice) (words []string) {
	for _, c := range choices {
		if c.when {
			words = append(words, c.word)
		}
	}
	return words
}

func (s *Session) line(now int64) string {
	v, protocol, last := s.status(), 2, "NULL"
	if v.resp3 {
		protocol = 3
	}
	if v.command != nil {
		last = v.command.Name
	}
	in, out := s.Buffers() // arguments are never copied out of the one, and the other is a single queue
	flags := strings.Join(chosen(
		choice{v.monitoring, "O"}, choice{v.subscribed(), "P"}, choice{v.queued >= 0, "x"}, choice{v.blocked, "b"}, choice{v.tracker != nil, "t"},
		choice{v.tracker != nil && v.tracker.wide, "B"}, choice{v.watch != nil && v.watch.broken.Load(), "d"}, choice{v.noEvict, "e"}, choice{v.noTouch, "T"},
	), "")
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d "+
		"qbuf=%d qbuf-free=0 argv-mem=0 obl=0 oll=%d omem=%d tot-mem=%d cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		s.id, s.Addr, s.LocalAddr, v.name, max(now-s.created, 0)/1000, max(now-max(v.active, s.created), 0)/1000, cmp.Or(flags, "N"), v.db,
		v.topics[hub.Channel], v.topics[hub.Pattern], v.topics[hub.ShardChannel], v.queued,
		in, min(out, 1), out, in+out, last, defaultUser, v.redirect, protocol, v.library, v.libraryVersion)
}

func (st *Store) session(id int) *Session {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.sessions[id]
}

func (st *Store) allSessions() []*Session {
	st.mu.Lock()
	defer st.mu.Unlock()
	return slices.SortedFunc(maps.Values(st.sessions), func(a, b *Session) int { return a.id - b.id })
}

func clientID(s *Session, _ [][]byte) error {
	s.Out.Int(s.id)
	return nil
}

func clientGetName(s *Session, _ [][]byte) error {
	s.writeOptional([]byte(s.name), s.name != "")
	return nil
}

const errClientName = Error("ERR Client names cannot contain spaces, newlines or special characters.")

func plain(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return c < '!' || c > '~' })
}

func clientSetName(s *Session, args [][]byte) error {
	if !plain(args[2]) {
		return errClientName
	}
	s.name = string(args[2])
	s.Out.OK()
	return nil
}

func clientSetInfo(s *Session, args [][]byte) error {
	label := &s.library
	if Is(args[2], "lib-ver") {
		label = &s.libraryVersion
	} else if !Is(args[2], "lib-name") {
		return errorf("Unrecognized option '%s'", quoted(args[2], maxQuotedBytes))
	}
	if !plain(args[3]) {
		return errorf("%s cannot contain spaces, newlines or special characters.", args[2])
	}
	*label = string(args[3])
	s.Out.OK()
	return nil
}

func clientInfo(s *Session, args [][]byte) error {
	c, _ := s.store.Table.find(args)
	s.show(c)
	s.Out.Text(s.line(s.Now))
	return nil
}

// ofType returns a test for one of Redis's types of client.
func ofType(name []byte) (func(*Session) bool, error) {
	switch {
	case Is(name, "normal") || Is(name, "pubsub"):
		return func(s *Session) bool { return s.status().subscribed() == Is(name, "pubsub") }, nil
	case Is(name, "master") || Is(name, "replica") || Is(name, "slave"):
		return func(*Session) bool { return false }, nil
	}
	return nil, errorf("Unknown client type '%s'", quoted(name, maxQuotedBytes))
}

func clientList(s *Session, args [][]byte) error {
	var sessions []*Session
	switch {
	case len(args) == 2:
		sessions = s.store.allSessions()
	case len(args) == 4 && Is(args[2], "type"):
		fits, err := ofType(args[3])
		if err != nil {
			return err
		}
		sessions = slices.DeleteFunc(s.store.allSessions(), func(other *Session) bool { return !fits(other) })
	case len(args) > 3 && Is(args[2], "id"):
		for _, arg := range args[3:] {
			if id, err := parseInt(arg); err != nil {
				return Error("ERR Invalid client ID")
			} else if other := s.store.session(id); other != nil {
				sessions = append(sessions, other)
			}
		}
	default:
		return ErrSyntax
	}
	c, _ := s.store.Table.find(args)
	s.show(c)
	var text strings.Builder
	for _, other := range sessions {
		text.WriteString(other.line(s.Now))
	}
	s.Out.Text(text.String())
	return nil
}

func (s *Session) parseKillFilters(args [][]byte) (tests []func(*Session) bool, err error) {
	skipSelf := true
	for filter := range slices.Chunk(args, 2) {
		test := func(*Session) bool { return true }
		switch name, value := filter[0], filter[len(filter)-1]; {
		case len(filter) < 2:
			return nil, ErrSyntax
		case Is(name, "id"):
			var id int
			id, err = parseAtLeast(value, 1, "ERR client-id should be greater than 0")
			test = func(other *Session) bool { return other.id == id }
		case Is(name, "type"):
			test, err = ofType(value)
		case Is(name, "addr"):
			test = func(other *Session) bool { return other.Addr == string(value) }
		case Is(name, "laddr"):
			test = func(other *Session) bool { return other.LocalAddr == string(value) }
		case Is(name, "user"):
			if string(value) != defaultUser {
				err = errorf("No such user '%s'", quoted(value, maxQuotedBytes))
			}
		case Is(name, "skipme") && (Is(value, "yes") || Is(value, "no")):
			skipSelf = Is(value, "yes")
		default:
			return nil, ErrSyntax
		}
		if tests = append(tests, test); err != nil {
			return nil, err
		}
	}
	return append(tests, func(other *Session) bool { return other != s || !skipSelf }), nil
}

func clientKill(s *Session, args [][]byte) error {
	filters, oldStyle := args[2:], len(args) == 3
	if oldStyle {
		filters = [][]byte{[]byte("addr"), args[2], []byte("skipme"), []byte("no")}
	}
	tests, err := s.parseKillFilters(filters)
	if err != nil {
		return err
	}
	killed := 0
	for _, other := range s.store.allSessions() {
		if slices.ContainsFunc(tests, func(test func(*Session) bool) bool { return !test(other) }) {
			continue
		}
		if killed++; other == s {
			s.Closing = true
		} else {
			s.store.forget(other)
			other.HangUp()
		}
	}
	switch {
	case !oldStyle:
		s.Out.Int(killed)
	case killed == 0:
		return Error("ERR No such client")
	default:
		s.Out.OK()
	}
	return nil
}

func clientUnblock(s *Session, args [][]byte) error {
	fails := len(args) == 4 && Is(args[3], "error")
	if len(args) > 4 {
		return errSubcommandSyntax(args)
	} else if len(args) == 4 && !fails && !Is(args[3], "timeout") {
		return Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := parseInt(args[2])
	if err != nil {
		return err
	}
	w := s.store.waiterOf(id)
	if s.Out.Flag(w != nil); w == nil {
		return nil
	}
	if s.store.removeWaiter(w); fails {
		w.out.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	} else {
		w.timeOut()
	}
	w.wake()
	return nil
}

type replyMode uint8

const (
	repliesOn replyMode = iota
	repliesOff
	skipNext
)

func clientReply(s *Session, args [][]byte) error {
	switch {
	case Is(args[2], "on"):
		s.replies = repliesOn
		s.Out.OK()
	case Is(args[2], "off"):
		s.replies = repliesOff
	case !Is(args[2], "skip"):
		return ErrSyntax
	case s.replies == repliesOn:
		s.replies = skipNext
	}
	return nil
}

// mute takes back the reply of a call that began with replies off. Subscriptions are still confirmed.
func (s *Session) mute(before int, was replyMode, c *Command) {
	if s.replies != repliesOn && (c == nil || c.Flags&subscribing != subscribing || c.Flags&Control != 0) {
		s.Out.Buf, s.silent, s.silentFrom = s.Out.Buf[:before], len(s.later) > 0, before
	}
	if s.waiter != nil {
		s.waiter.muted = true
	}
	if was == skipNext && s.replies == skipNext {
		s.replies = repliesOn
	}
}

// clientSwitch sets options that are only shown, as Laurel evicts nothing.
func clientSwitch(s *Session, args [][]byte) error {
	switch on := Is(args[2], "on"); {
	case !on && !Is(args[2], "off"):
		return ErrSyntax
	case Is(args[1], "no-evict"):
		s.noEvict = on
	default:
		s.noTouch = on
	}
	s.Out.OK()
	return nil
}
