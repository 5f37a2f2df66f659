package command

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
	"github.com/laurel/laurel/internal/script"
)

// A script may use keys that it did not declare, so it takes every stripe. It is
// logged as the writes that it made, all in its turn's one record.
const scripting = AllKeys | NoScript

var evalCommands = []Command{
	{Name: "eval", Arity: -3, Role: RoleReader, Flags: scripting, Keys: Keys{Count: 2}, Run: eval(byBody, false)},
	{Name: "eval_ro", Arity: -3, Role: RoleReader, Flags: scripting, Keys: Keys{Count: 2}, Run: eval(byBody, true)},
	{Name: "evalsha", Arity: -3, Role: RoleReader, Flags: scripting, Keys: Keys{Count: 2}, Run: eval(bySHA, false)},
	{Name: "evalsha_ro", Arity: -3, Role: RoleReader, Flags: scripting, Keys: Keys{Count: 2}, Run: eval(bySHA, true)},
	{Name: "script|load", Arity: 3, Role: RoleReader, Flags: scripting, Run: scriptLoad},
	{Name: "script|exists", Arity: -3, Role: RoleReader, Flags: scripting, Run: scriptExists},
	{Name: "script|flush", Arity: -2, Flags: scripting, Run: scriptFlush},
	{Name: "script|kill", Arity: 2, Flags: NoScript | WhileBusy, Run: scriptKill},
}

const (
	shaLen      = 2 * sha1.Size
	errNoScript = Error("NOSCRIPT No matching script. Please use EVAL.")

	// ErrBusy is the reply to commands while a script runs for too long.
	ErrBusy = Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
)

func sha(body []byte) string {
	sum := sha1.Sum(body)
	return hex.EncodeToString(sum[:])
}

// A longer script is compiled before the locks are taken, as that can take seconds.
const maxLockedScriptBytes = 16 << 10

func (c *Call) body() []byte {
	switch {
	case c.Flags&scripting != scripting:
	case c.command.Name == "eval" || c.command.Name == "eval_ro":
		return c.Args[1]
	case c.command.Name == "script|load":
		return c.Args[2]
	}
	return nil
}

// NeedsPreparing reports whether a planned call has work for Prepare.
func (c *Call) NeedsPreparing() bool { return len(c.body()) > maxLockedScriptBytes }

// Prepare does the slow part of a planned call that needs no lock.
func (s *Session) Prepare(c *Call) {
	if !c.NeedsPreparing() {
		return
	}
	if name := sha(c.body()); !s.store.Scripts.has(name, s.role) {
		s.compiled.sha = name
		s.compiled.script, s.compiled.err = script.Compile(c.body())
	}
}

// scriptRole is the session's, but a follower can log no script, and keeps everyone's as it does a reader's.
func (s *Session) scriptRole() Role {
	if s.Following() {
		return RoleReader
	}
	return s.role
}

func byBody(s *Session, body []byte) (*script.Script, error) {
	loaded, isNew, err := s.store.Scripts.load(body, s.compiled, s.scriptRole())
	s.compiled = compiled{}
	if isNew && s.scriptRole() != RoleReader {
		s.written = keyspace.AllStripes
		s.log(s.db, []byte("script"), []byte("load"), body)
	}
	return loaded, err
}

func bySHA(s *Session, name []byte) (*script.Script, error) {
	var lower [shaLen]byte
	for i := range min(len(name), shaLen) {
		lower[i] = toLower(name[i])
	}
	if loaded := s.store.Scripts.find(lower[:], s.scriptRole()); loaded != nil && len(name) == shaLen {
		return loaded, nil
	}
	return nil, errNoScript
}

func eval(find func(*Session, []byte) (*script.Script, error), readOnly bool) Handler {
	return func(s *Session, args [][]byte) error {
		n, err := parseInt(args[2])
		switch {
		case len(args[1]) != shaLen && len(args[0]) >= len("evalsha") && toLower(args[0][4]) == 's':
			return errNoScript
		case err != nil:
			return err
		case n > len(args)-3:
			return Error("ERR Number of keys can't be greater than number of args")
		case n < 0:
			return Error("ERR Number of keys can't be negative")
		}
		sc, err := find(s, args[1])
		if err != nil {
			return err
		}
		if flags := sc.Flags; flags.Declared && !flags.NoWrites {
			switch {
			case readOnly:
				return Error("ERR Can not execute a script with write flag using *_ro command.")
			case s.Following():
				return s.refusal
			case !flags.AllowOOM && s.store.outOfMemory():
				return errOutOfMemory
			}
		}
		s.host.run(s, sc, readOnly, args[3:3+n], args[3+n:])
		return nil
	}
}

// A host runs a script's commands in its caller's session.
type host struct {
	session  *Session
	flags    script.Flags
	readOnly bool
	reply    []byte
}

func (h *host) run(s *Session, sc *script.Script, readOnly bool, keys, args [][]byte) {
	h.session, h.flags, h.readOnly = s, sc.Flags, readOnly || sc.Flags.NoWrites
	db, inPlace, scripts := s.db, s.inPlace, &s.store.Scripts
	s.inPlace, s.scripted = true, true
	scripts.begin()
	scripts.runner.Run(sc, keys, args, h, &s.Out)
	scripts.end()
	if s.db, s.inPlace, s.scripted = db, inPlace, false; cap(h.reply) > maxTurnOutput {
		h.reply = nil
	}
}

// Call implements script.Host.
func (h *host) Call(args [][]byte, resp3 bool) []byte {
	defer EndOnPanic() // the sandbox would turn it into an error
	s := h.session
	out := s.Out
	s.Out = resp.Writer{Buf: h.reply[:0], RESP3: resp3}
	if c, err := h.admit(args); err != nil {
		s.Out.Error(err.Error())
	} else {
		s.call(c, args)
		s.tally().commands[c.number].calls.Add(1)
	}
	// The script reuses the arguments' bytes, which the recent entry's key is among.
	h.reply, s.Out, s.recent.shard = s.Out.Buf, out, nil
	return h.reply
}

// Permits implements script.Gate.
func (h *host) Permits(args [][]byte) (known, permitted bool) {
	s := h.session
	c, err := s.store.Table.find(args)
	if err != nil {
		return false, false
	} else if !c.takes(len(args)) {
		return true, s.role >= c.Role
	}
	err = s.permit(c, args)
	s.recent.shard = nil // as in Call
	return true, err == nil
}

// MayLog implements script.Gate. A reader must not be able to fill the disk with redis.log.
func (h *host) MayLog() bool { return h.session.role > RoleReader }

func (h *host) admit(args [][]byte) (*Command, error) {
	s, scripts := h.session, &h.session.store.Scripts
	c, err := s.store.Table.find(args)
	switch {
	case err != nil && errOmitted(args[0]) != nil:
		return nil, err
	case err != nil:
		return nil, Error("ERR Unknown Redis command called from script")
	case !c.takes(len(args)):
		return nil, Error("ERR Wrong number of args calling Redis command from script")
	case c.Flags&NoScript != 0:
		return nil, Error("ERR This Redis command is not allowed from script")
	}
	switch err := s.permit(c, args); {
	case err != nil:
		return nil, err
	case c.Flags&(Writes|Publishes) != 0 && h.readOnly:
		return nil, Error("ERR Write commands are not allowed from read-only scripts.")
	case c.Flags&Writes == 0:
		return c, nil
	}
	// Once it has written, a script goes on to its end, short of a hard limit.
	flags := c.Flags
	if scripts.wrote.Load() || h.flags.Declared {
		flags |= steady
	}
	err = s.admitWrite(flags, keyspace.AllStripes)
	if scripts.wrote.Load() && errors.Is(err, s.refusal) {
		err = nil
	}
	if err == nil && s.store.farOutOfMemory() && flags&Frees == 0 {
		err = errOutOfMemory
	}
	if err == nil {
		scripts.wrote.Store(true)
	}
	return c, err
}

func scriptLoad(s *Session, args [][]byte) error {
	loaded, err := byBody(s, args[2])
	if err == nil {
		s.Out.String(loaded.SHA)
	}
	return err
}

func scriptExists(s *Session, args [][]byte) error {
	s.Out.Array(len(args) - 2)
	for _, name := range args[2:] {
		loaded, _ := bySHA(s, name)
		s.Out.Flag(loaded != nil)
	}
	return nil
}

func scriptFlush(s *Session, args [][]byte) error {
	if len(args) > 3 || len(args) == 3 && !Is(args[2], "sync") && !Is(args[2], "async") {
		return Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	} else if s.Following() {
		return s.refusal
	}
	s.store.Scripts.flush()
	s.dirty, s.written = true, keyspace.AllStripes
	s.Out.OK()
	return nil
}

func scriptKill(s *Session, _ [][]byte) error {
	sc := &s.store.Scripts
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.started == 0 {
		return Error("NOTBUSY No scripts in execution right now.")
	} else if sc.wrote.Load() {
		return Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	}
	sc.runner.Stop("ERR Script killed by user with SCRIPT KILL...")
	s.Out.OK()
	return nil
}
