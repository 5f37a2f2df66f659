package command

import (
	"math"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
)

var stringCommands = []Command{
	{Name: "get", Arity: 2, Keys: oneKey, Run: get},
	{Name: "mget", Arity: -2, Keys: allArgs, Run: mget},
	{Name: "strlen", Arity: 2, Keys: oneKey, Run: strlen},
	{Name: "getrange", Arity: 4, Keys: oneKey, Run: getRange},
	{Name: "substr", Arity: 4, Keys: oneKey, Run: getRange},
	{Name: "lcs", Arity: -3, Keys: twoKeys, Run: lcs},
	{Name: "set", Arity: -3, Flags: Writes, Keys: oneKey, Run: set},
	{Name: "setnx", Arity: 3, Flags: Writes, Keys: oneKey, Run: msetnx},
	{Name: "setex", Arity: 4, Flags: Writes, Keys: oneKey, Run: inSeconds.setex},
	{Name: "psetex", Arity: 4, Flags: Writes, Keys: oneKey, Run: inMillis.setex},
	{Name: "mset", Arity: -3, Flags: Writes, Keys: everyOther, Run: mset},
	{Name: "msetnx", Arity: -3, Flags: Writes, Keys: everyOther, Run: msetnx},
	{Name: "getset", Arity: 3, Flags: Writes, Keys: oneKey, Run: getSet},
	{Name: "getdel", Arity: 2, Flags: deletes, Keys: oneKey, Run: getDel},
	{Name: "getex", Arity: -2, Flags: steady, Keys: oneKey, Run: getEx},
	{Name: "append", Arity: 3, Flags: Writes, Keys: oneKey, Run: appendString},
	{Name: "setrange", Arity: 4, Flags: Writes, Keys: oneKey, Run: setRange},
	{Name: "incr", Arity: 2, Flags: Writes, Keys: oneKey, Run: incrBy(1)},
	{Name: "decr", Arity: 2, Flags: Writes, Keys: oneKey, Run: incrBy(-1)},
	{Name: "incrby", Arity: 3, Flags: Writes, Keys: oneKey, Run: incrBy(1)},
	{Name: "decrby", Arity: 3, Flags: Writes, Keys: oneKey, Run: incrBy(-1)},
	{Name: "incrbyfloat", Arity: 3, Flags: Writes, Keys: oneKey, Run: incrByFloat},
}

func get(s *Session, args [][]byte) error {
	e, err := s.findAs(args[1], keyspace.String)
	if err == nil {
		s.writeOptional(e.Bytes, e.exists())
	}
	return err
}

func mget(s *Session, args [][]byte) error {
	s.Out.Array(len(args) - 1)
	for i, key := range args[1:] {
		s.keysAhead(args[1:], i, 1)
		e := s.find(key)
		s.writeOptional(e.Bytes, e.Type == keyspace.String)
	}
	return nil
}

func strlen(s *Session, args [][]byte) error {
	e, err := s.findAs(args[1], keyspace.String)
	if err == nil {
		s.Out.Int(len(e.Bytes))
	}
	return err
}

func getRange(s *Session, args [][]byte) error {
	var v interval
	if err := v.parse(byRank, args[2], args[3]); err != nil {
		return err
	}
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	}
	// Unlike a list's, an end before the start of a string means its first byte.
	first, last, n := v.ranks[0], v.ranks[1], len(e.Bytes)
	span := rankSpan(first, max(last, -n), n, ascending)
	if first < 0 && last < 0 && first > last {
		span.To = span.From
	}
	s.Out.Bulk(e.Bytes[span.From:][:span.Len()])
	return nil
}

func (s *Session) setString(e *entry, value []byte, deadline int64, event string) {
	s.set(e, keyspace.Value{Type: keyspace.String, Bytes: value, Deadline: deadline}, stringEvent, event)
}

// stringOptions are those of SET or GETEX. Keep is KEEPTTL for one, and PERSIST for the other.
type stringOptions struct {
	nx, xx, get, keep bool
	unit              timeUnit
	when              []byte
}

func (o *stringOptions) parse(args [][]byte, keep string, forSet bool) error {
	for i := 0; i < len(args); i++ {
		switch u, isUnit := parseTimeUnit(args[i]); {
		case forSet && Is(args[i], "nx") && !o.xx:
			o.nx = true
		case forSet && Is(args[i], "xx") && !o.nx:
			o.xx = true
		case forSet && Is(args[i], "get"):
			o.get = true
		case Is(args[i], keep) && o.when == nil:
			o.keep = true
		case isUnit && !o.keep && (o.when == nil || u == o.unit) && i+1 < len(args):
			o.unit, o.when, i = u, args[i+1], i+1
		default:
			return ErrSyntax
		}
	}
	return nil
}

func (o *stringOptions) deadline(s *Session, name []byte) (int64, error) {
	if o.when == nil {
		return 0, nil
	}
	return o.unit.deadline(s, name, o.when, 1)
}

func (o *stringOptions) set(s *Session, args [][]byte, value []byte) error {
	deadline, err := o.deadline(s, args[0])
	if err != nil {
		return err
	}
	e := s.find(args[1])
	refused := o.nx && e.exists() || o.xx && !e.exists()
	switch {
	case o.get:
		s.consult(args[1])
		err = get(s, args)
	case refused:
		s.Out.Null()
	default:
		s.Out.OK()
	}
	if o.keep {
		deadline = e.Deadline
	}
	if err == nil && !refused {
		if s.setString(e, value, deadline, "set"); o.when != nil {
			s.announce(e, genericEvent, "expire")
		}
	}
	return err
}

func set(s *Session, args [][]byte) error {
	var o stringOptions
	if err := o.parse(args[3:], "keepttl", true); err != nil {
		return err
	}
	return o.set(s, args, args[2])
}

func (u timeUnit) setex(s *Session, args [][]byte) error {
	return (&stringOptions{unit: u, when: args[2]}).set(s, args, args[3])
}

func getSet(s *Session, args [][]byte) error {
	return (&stringOptions{get: true}).set(s, args, args[2])
}

func (s *Session) setAll(pairs [][]byte) {
	for i := 0; i < len(pairs); i += 2 {
		s.keysAhead(pairs, i, 2)
		s.setString(s.find(pairs[i]), pairs[i+1], 0, "set")
	}
}

func mset(s *Session, args [][]byte) error {
	if len(args)%2 == 0 {
		return errArityOf(args)
	}
	s.setAll(args[1:])
	s.Out.OK()
	return nil
}

func msetnx(s *Session, args [][]byte) error {
	if len(args)%2 == 0 {
		return errArityOf(args)
	}
	for pair := range slices.Chunk(args[1:], 2) {
		if s.find(pair[0]).exists() {
			s.Out.Int(0)
			return nil
		}
	}
	s.setAll(args[1:])
	s.Out.Int(1)
	return nil
}

func getDel(s *Session, args [][]byte) error {
	s.consult(args[1])
	err := get(s, args)
	if err == nil {
		s.remove(s.find(args[1]))
	}
	return err
}

func getEx(s *Session, args [][]byte) error {
	var o stringOptions
	if err := o.parse(args[2:], "persist", false); err != nil {
		return err
	}
	s.consult(args[1])
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	}
	deadline, err := o.deadline(s, args[0])
	if err != nil && e.exists() {
		return err
	}
	if s.writeOptional(e.Bytes, e.exists()); e.exists() && o.when != nil {
		s.expireAt(e, deadline)
	} else if o.keep {
		s.persist(e)
	}
	return nil
}

// overwrite puts bytes at an offset in a string, and replies with its new length.
func (s *Session) overwrite(e *entry, offset int, part []byte, event string) error {
	if offset > resp.MaxValueBytes-len(part) {
		return Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	}
	length := max(len(e.Bytes), offset+len(part))
	if !e.exists() {
		s.setString(e, nil, 0, "")
		e = s.find(e.key)
	}
	copy(e.shard.Grow(e.key, e.Value, formGrown, length)[offset:], part)
	s.changed(e, stringEvent, event)
	s.Out.Int(length)
	return nil
}

func appendString(s *Session, args [][]byte) error {
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	} else if e.exists() {
		return s.overwrite(e, len(e.Bytes), args[2], "append")
	}
	s.setString(e, args[2], 0, "append")
	s.Out.Int(len(args[2]))
	return nil
}

func setRange(s *Session, args [][]byte) error {
	offset, err := parseInt(args[2])
	switch {
	case err != nil:
		return err
	case offset < 0:
		return Error("ERR offset is out of range")
	case len(args[3]) == 0:
		return strlen(s, args)
	}
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	}
	return s.overwrite(e, offset, args[3], "setrange")
}

func incrBy(sign int) Handler {
	return func(s *Session, args [][]byte) (err error) {
		by := 1
		if len(args) == 3 {
			if by, err = parseInt(args[2]); err != nil {
				return err
			} else if sign < 0 && by == math.MinInt64 {
				return Error("ERR decrement would overflow")
			}
		}
		e, err := s.findAs(args[1], keyspace.String)
		if err != nil {
			return err
		}
		sum, err := s.increment(e.Bytes, e.exists(), sign*by, errNotInteger)
		if err == nil {
			s.setString(e, sum, e.Deadline, "incrby")
		}
		return err
	}
}

func incrByFloat(s *Session, args [][]byte) error {
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	}
	sum, err := s.incrementFloat(e.Bytes, e.exists(), args[2], errNotFloat)
	if err == nil {
		s.set(e, keyspace.Value{Type: keyspace.String, Form: formListed, Bytes: sum, Deadline: e.Deadline}, stringEvent, "incrbyfloat")
	}
	return err
}
