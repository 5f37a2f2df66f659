package command

import (
	"bytes"
	"math"
)

var expiryCommands = []Command{
	{Name: "expire", Arity: -3, Flags: steady, Keys: oneKey, Run: inSeconds.expire},
	{Name: "pexpire", Arity: -3, Flags: steady, Keys: oneKey, Run: inMillis.expire},
	{Name: "expireat", Arity: -3, Flags: steady, Keys: oneKey, Run: atSeconds.expire},
	{Name: "pexpireat", Arity: -3, Flags: steady, Keys: oneKey, Run: atMillis.expire},
	{Name: "ttl", Arity: 2, Keys: oneKey, Run: inSeconds.ttl},
	{Name: "pttl", Arity: 2, Keys: oneKey, Run: inMillis.ttl},
	{Name: "expiretime", Arity: 2, Keys: oneKey, Run: atSeconds.ttl},
	{Name: "pexpiretime", Arity: 2, Keys: oneKey, Run: atMillis.ttl},
	{Name: "persist", Arity: 2, Flags: steady, Keys: oneKey, Run: persist},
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

func parseTimeUnit(arg []byte) (u timeUnit, ok bool) {
	switch {
	case Is(arg, "ex"):
		return inSeconds, true
	case Is(arg, "px"):
		return inMillis, true
	case Is(arg, "exat"):
		return atSeconds, true
	case Is(arg, "pxat"):
		return atMillis, true
	}
	return u, false
}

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
	if s.Out.Flag(!refused); !refused {
		s.expireAt(e, deadline)
	}
	return nil
}

func (s *Session) expireAt(e *entry, deadline int64) {
	if deadline <= s.Now {
		s.remove(e)
		return
	}
	e.shard.SetDeadline(e.key, e.Value, deadline)
	s.changed(e, genericEvent, "expire")
}

func (s *Session) persist(e *entry) bool {
	if e.Deadline == 0 {
		return false
	}
	e.shard.SetDeadline(e.key, e.Value, 0)
	s.changed(e, genericEvent, "persist")
	return true
}

func (u timeUnit) ttl(s *Session, args [][]byte) error {
	switch e := s.find(args[1]); {
	case !e.exists():
		s.Out.Int(-2)
	case e.Deadline == 0:
		s.Out.Int(-1)
	default:
		s.Out.Int(int(uint64(e.Deadline-u.origin(s)+u.millis/2) / uint64(u.millis)))
	}
	return nil
}

func persist(s *Session, args [][]byte) error {
	s.Out.Flag(s.persist(s.find(args[1])))
	return nil
}
