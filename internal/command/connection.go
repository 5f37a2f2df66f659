package command

import (
	"slices"
	"strconv"
	"time"
)

// RedisVersion is the release of Redis whose behaviour Laurel has. Clients read it to choose their commands.
const RedisVersion = "7.2.4"

var connectionCommands = []Command{
	{Name: "ping", Arity: -1, Run: ping},
	{Name: "echo", Arity: 2, Run: echo},
	{Name: "time", Arity: 1, Run: clockTime},
	{Name: "select", Arity: 2, Run: selectDatabase},
	{Name: "hello", Arity: -1, Run: hello},
	{Name: "auth", Arity: -2, Run: auth},
	{Name: "quit", Arity: -1, Flags: Control, Run: quit},
	{Name: "reset", Arity: 1, Flags: Control | Unwatches, Run: reset},
	{Name: "client|id", Arity: 2, Run: clientID},
	{Name: "client|getname", Arity: 2, Run: clientGetName},
	{Name: "client|setname", Arity: 3, Run: clientSetName},
	{Name: "client|setinfo", Arity: 4, Run: clientSetInfo},
}

func ping(s *Session, args [][]byte) error {
	switch len(args) {
	case 1:
		s.Out.Status("PONG")
	case 2:
		s.Out.Bulk(args[1])
	default:
		return errArity("ping")
	}
	return nil
}

func echo(s *Session, args [][]byte) error {
	s.Out.Bulk(args[1])
	return nil
}

func clockTime(s *Session, _ [][]byte) error {
	now := time.Now()
	s.Out.Array(2)
	s.Out.String(strconv.FormatInt(now.Unix(), 10))
	s.Out.String(strconv.Itoa(now.Nanosecond() / 1000))
	return nil
}

func selectDatabase(s *Session, args [][]byte) error {
	db, err := parseDatabase(args[1])
	if err != nil {
		return err
	}
	s.db = db
	s.Out.OK()
	return nil
}

func hello(s *Session, args [][]byte) error {
	protocol, name := 2, []byte(s.name)
	if s.Out.RESP3 {
		protocol = 3
	}
	var user []byte
	if len(args) > 1 {
		var err error
		if protocol, err = parseInt(args[1]); err != nil {
			return Error("ERR Protocol version is not an integer or out of range")
		} else if protocol != 2 && protocol != 3 {
			return Error("NOPROTO unsupported protocol version")
		}
	}
	for i := 2; i < len(args); i++ {
		switch {
		case Is(args[i], "auth") && i+2 < len(args):
			user, i = args[i+1], i+2
		case Is(args[i], "setname") && i+1 < len(args):
			if name, i = args[i+1], i+1; !plain(name) {
				return errClientName
			}
		default:
			return errorf("Syntax error in HELLO option '%s'", quoted(args[i], maxQuotedBytes))
		}
	}
	if user != nil && string(user) != defaultUser {
		return errWrongPassword
	}
	s.name, s.Out.RESP3 = string(name), protocol == 3
	text := func(words ...string) {
		for _, word := range words {
			s.Out.String(word)
		}
	}
	s.Out.Map(7)
	text("server", "redis", "version", RedisVersion, "proto")
	s.Out.Int(protocol)
	text("id")
	s.Out.Int(s.id)
	text("mode", "standalone", "role", "master", "modules")
	s.Out.Array(0)
	return nil
}

const (
	defaultUser      = "default"
	errWrongPassword = Error("WRONGPASS invalid username-password pair or user is disabled.")
	errClientName    = Error("ERR Client names cannot contain spaces, newlines or special characters.")
)

// auth answers as a Redis that has no password does.
func auth(s *Session, args [][]byte) error {
	switch {
	case len(args) > 3:
		return ErrSyntax
	case len(args) == 2:
		return Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	case string(args[1]) != defaultUser:
		return errWrongPassword
	}
	s.Out.OK()
	return nil
}

func quit(s *Session, _ [][]byte) error {
	s.Closing = true
	s.Out.OK()
	return nil
}

func reset(s *Session, _ [][]byte) error {
	s.endTransaction()
	s.db, s.name, s.Out.RESP3 = 0, "", false
	s.Out.Status("RESET")
	return nil
}

func clientID(s *Session, _ [][]byte) error {
	s.Out.Int(s.id)
	return nil
}

func clientGetName(s *Session, _ [][]byte) error {
	if s.name == "" {
		s.Out.Null()
	} else {
		s.Out.String(s.name)
	}
	return nil
}

func clientSetName(s *Session, args [][]byte) error {
	if !plain(args[2]) {
		return errClientName
	}
	s.name = string(args[2])
	s.Out.OK()
	return nil
}

// clientSetInfo checks what a library says of itself. No command shows it.
func clientSetInfo(s *Session, args [][]byte) error {
	if !Is(args[2], "lib-name") && !Is(args[2], "lib-ver") {
		return errorf("Unrecognized option '%s'", quoted(args[2], maxQuotedBytes))
	}
	if !plain(args[3]) {
		return errorf("%s cannot contain spaces, newlines or special characters.", args[2])
	}
	s.Out.OK()
	return nil
}

func plain(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return c < '!' || c > '~' })
}
