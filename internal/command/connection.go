package command

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
)

// RedisVersion is the release of Redis whose behaviour Laurel has. Clients read it to choose their commands.
const RedisVersion = "7.2.4"

var connectionCommands = []Command{
	{Name: "ping", Arity: -1, Role: RoleReader, Flags: WhileSubscribed, Run: ping},
	{Name: "echo", Arity: 2, Role: RoleReader, Run: echo},
	{Name: "time", Arity: 1, Role: RoleReader, Run: clockTime},
	{Name: "select", Arity: 2, Role: RoleReader, Run: selectDatabase},
	{Name: "hello", Arity: -1, Flags: beforeAuth | NoScript | WhileBusy, Run: hello},
	{Name: "auth", Arity: -2, Flags: beforeAuth | NoScript | WhileBusy, Run: auth},
	{Name: "quit", Arity: -1, Flags: beforeAuth | Control | subscribing | WhileBusy, Run: quit},
	{Name: "reset", Arity: 1, Flags: beforeAuth | Control | subscribing | WhileBusy | Unwatches, Run: reset},
	{Name: "wait", Arity: 3, Role: RoleReader, Flags: AllKeys, Run: waitForReplicas},
}

func ping(s *Session, args [][]byte) error {
	switch {
	case len(args) > 2:
		return errArity("ping")
	case s.subscriptions > 0 && !s.Out.RESP3:
		s.Out.Strings([]string{"pong", string(bytes.Join(args[1:], nil))})
	case len(args) == 2:
		s.Out.Bulk(args[1])
	default:
		s.Out.Status("PONG")
	}
	return nil
}

func echo(s *Session, args [][]byte) error {
	s.Out.Bulk(args[1])
	return nil
}

func clockTime(s *Session, _ [][]byte) error {
	now := time.Now()
	if s.scripted || s.store.Clock.Manual {
		now = time.UnixMilli(s.Now) // time stands still in a script
	}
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
	var user, password []byte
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
			user, password, i = args[i+1], args[i+2], i+2
		case Is(args[i], "setname") && i+1 < len(args):
			if name, i = args[i+1], i+1; !plain(name) {
				return errClientName
			}
		default:
			return s.errHelloOption(args[i])
		}
	}
	if user != nil {
		if err := s.logIn(user, password); err != nil {
			return err
		}
	} else if s.role == RoleNone {
		return errHelloNoAuth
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
	role := "master"
	if s.Following() {
		role = "replica"
	}
	text("mode", "standalone", "role", role, "modules")
	s.Out.Array(0)
	return nil
}

func quit(s *Session, _ [][]byte) error {
	s.Closing = true
	s.Out.OK()
	return nil
}

func reset(s *Session, _ [][]byte) error {
	s.reset()
	s.Out.Status("RESET")
	return nil
}

// waitForReplicas answers as a Redis that has none. Its own reply, like any, waits for the disk.
func waitForReplicas(s *Session, args [][]byte) error {
	replicas, err := parseInt(args[1])
	if err != nil {
		return err
	}
	switch ms, err := parseInt(args[2]); {
	case err != nil:
		return Error("ERR timeout is not an integer or out of range")
	case ms < 0:
		return Error("ERR timeout is negative")
	case int64(ms) > math.MaxInt64-s.Now:
		return Error("ERR timeout is out of range")
	case s.Following():
		return Error("ERR WAIT cannot be used with replica instances.")
	case s.store.Replicas != nil && !s.inPlace:
		s.Later(func() {
			s.Out.Int(s.store.Replicas(s, replicas, time.Duration(min(int64(ms), century.Milliseconds()))*time.Millisecond))
		})
		return nil
	case replicas > 0 && !s.inPlace:
		return s.block(args, nil, keyspace.None, time.Duration(min(int64(ms), century.Milliseconds()))*time.Millisecond)
	}
	s.Out.Int(0)
	return nil
}
