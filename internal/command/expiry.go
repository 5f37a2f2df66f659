package command

import (
	"bytes"
	"math"

	"github.com/laurel/laurel/internal/keyspace"
)

var expiryCommands = []Command{
	{Name: "expire", Arity: -3, Flags: Writes, Keys: oneKey, Run: inSeconds.expire},
	{Name: "pexpire", Arity: -3, Flags: Writes, Keys: oneKey, Run: inMillis.expire},
	{Name: "expireat", Arity: -3, Flags: Writes, Keys: oneKey, Run: atSeconds.expire},
	{Name: "pexpireat", Arity: -3, Flags: Writes, Keys: oneKey, Run: atMillis.expire},
	{Name: "ttl", Arity: 2, Keys: oneKey, Run: inSeconds.ttl},
	{Name: "pttl", Arity: 2, Keys: oneKey, Run: inMillis.ttl},
	{Name: "expiretime", Arity: 2, Keys: oneKey, Run: atSeconds.ttl},
	{Name: "pexpiretime", Arity: 2, Keys: oneKey, Run: atMillis.ttl},
	{Name: "persist", Arity: 2, Flags: Writes, Keys: oneKey, Run: persist},
}

// A timeUnit is a way to give a deadline.
type timeUnit struct {
	millis   int64
	absolute bool
}

var (
	inSeconds = timeUnit{1000, false}
	inMillis  = timeUnit{1, false}
	atSeconds = timeUnit{1000, true}
	atMillis  = timeUnit{1, true}
)

func (u timeUnit) origin(s *Session) int64 {
	if u.absolute {
		return 0
	}
	return s.Now
}

// deadline reads a time that is no less than least, for the named command.
func (u timeUnit) deadline(s *Session, name, arg []byte, least int64) (int64, error) {
	n, err := parseInt(arg)
	if v := int64(n); err == nil && (v < max(least, math.MinInt64/u.millis) || v > (math.MaxInt64-u.origin(s))/u.millis) {
		err = errorf("invalid expire time in '%s' command", bytes.ToLower(name))
	}
	return u.origin(s) + int64(n)*u.millis, err
}

func (u timeUnit) expire(s *Session, args [][]byte) error {
	var nx, xx, gt, lt bool
	for _, arg := range args[3:] {
		switch {
		case Is(arg, "nx"):
			nx = true
		case Is(arg, "xx"):
			xx = true
		case Is(arg, "gt"):
			gt = true
		case Is(arg, "lt"):
			lt = true
		default:
			return errorf("Unsupported option %s", quoted(arg, maxQuotedBytes))
		}
	}
	if nx && (xx || gt || lt) {
		return Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	} else if gt && lt {
		return Error("ERR GT and LT options at the same time are not compatible")
	}
	deadline, err := u.deadline(s, args[0], args[2], math.MinInt64)
	if err != nil {
		return err
	}
	e := s.find(args[1])
	has := e.Deadline != 0
	refused := !e.exists() || nx && has || xx && !has ||
		gt && (!has || deadline <= e.Deadline) || lt && has && deadline >= e.Deadline
	switch {
	case refused:
	case deadline <= s.Now:
		s.set(e, keyspace.Value{})
	default:
		s.setDeadline(e, deadline)
	}
	s.Out.Flag(!refused)
	return nil
}

func (s *Session) setDeadline(e *entry, deadline int64) {
	e.shard.SetDeadline(e.key, e.Value, deadline)
	s.changed(e)
}

func (u timeUnit) ttl(s *Session, args [][]byte) error {
	switch e := s.find(args[1]); {
	case !e.exists():
		s.Out.Int(-2)
	case e.Deadline == 0:
		s.Out.Int(-1)
	default:
		s.Out.Int(int((e.Deadline - u.origin(s) + u.millis/2) / u.millis))
	}
	return nil
}

func persist(s *Session, args [][]byte) error {
	e := s.find(args[1])
	if s.Out.Flag(e.Deadline != 0); e.Deadline != 0 {
		s.setDeadline(e, 0)
	}
	return nil
}
