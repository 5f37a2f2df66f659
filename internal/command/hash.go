package command

import (
	"slices"
	"strconv"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// A field's score is its place in the order of arrival.

var hashCommands = []Command{
	{Name: "hset", Arity: -4, Flags: Writes, Keys: oneKey, Run: hset, Ahead: aheadName},
	{Name: "hmset", Arity: -4, Flags: Writes, Keys: oneKey, Run: hset, Ahead: aheadName},
	{Name: "hsetnx", Arity: 4, Flags: Writes, Keys: oneKey, Run: hsetnx, Ahead: aheadName},
	{Name: "hincrby", Arity: 4, Flags: Writes, Keys: oneKey, Run: hincrby, Ahead: aheadName},
	{Name: "hincrbyfloat", Arity: 4, Flags: Writes, Keys: oneKey, Run: hincrbyfloat, Ahead: aheadName},
	{Name: "hdel", Arity: -3, Flags: deletes, Keys: oneKey, Run: removeNames(keyspace.Hash, "hdel"), Ahead: aheadPlace(2)},
	{Name: "hget", Arity: 3, Keys: oneKey, Run: lookUp(keyspace.Hash, false, replyValue), Ahead: aheadName},
	{Name: "hmget", Arity: -3, Keys: oneKey, Run: lookUp(keyspace.Hash, true, replyValue)},
	{Name: "hexists", Arity: 3, Keys: oneKey, Run: lookUp(keyspace.Hash, false, replyFound), Ahead: aheadName},
	{Name: "hstrlen", Arity: 3, Keys: oneKey, Run: lookUp(keyspace.Hash, false, replyValueLen), Ahead: aheadName},
	{Name: "hlen", Arity: 2, Keys: oneKey, Run: countRows(keyspace.Hash)},
	{Name: "hkeys", Arity: 2, Keys: oneKey, Run: allRows(keyspace.Hash, withName)},
	{Name: "hvals", Arity: 2, Keys: oneKey, Run: allRows(keyspace.Hash, withValue)},
	{Name: "hgetall", Arity: 2, Keys: oneKey, Run: allRows(keyspace.Hash, fields|asMap)},
	{Name: "hmgetall", Arity: -2, Keys: allArgs, Run: hmgetall},
	{Name: "hrandfield", Arity: -2, Keys: oneKey, Run: randomRows(keyspace.Hash, "withvalues", fields)},
	{Name: "hscan", Arity: -3, Keys: oneKey, Run: scanRows(keyspace.Hash)},
}

func replyValue(s *Session, row *ordered.Row, found bool) { s.writeOptional(row.Value, found) }

func replyValueLen(s *Session, row *ordered.Row, _ bool) { s.Out.Int(len(row.Value)) }

// setField changes the hash that edit has just returned, and reports whether the field is new.
func (s *Session) setField(c *ordered.Collection, field, value []byte) bool {
	var old ordered.Row
	found := c.Get(field, &old)
	if key := wordKey(old.Key.Word()); found {
		copy(c.PutValue(key[:], field, len(value)), value)
	} else {
		key = scoreKey(descending.endScore(c) + 1)
		copy(c.Append(key[:], field, len(value)), value)
	}
	s.form = formWith(keyspace.Hash, s.form, c.Len(), field, value)
	return !found
}

func hset(s *Session, args [][]byte) error {
	repliesOK := len(args[0]) == len("hmset")
	if len(args)%2 != 0 {
		return errArityOf(args)
	}
	c, err := s.editToAdd(args[1], keyspace.Hash, args[2:])
	if err != nil {
		return err
	}
	added := 0
	for pair := range slices.Chunk(args[2:], 2) {
		if s.setField(c, pair[0], pair[1]) {
			added++
		}
	}
	s.form = formWith(keyspace.Hash, s.form, len(args)/2-1, nil, nil)
	if s.save(keyspace.Hash, c, "hset"); repliesOK {
		s.Out.OK()
	} else {
		s.Out.Int(added)
	}
	return nil
}

// changeField gives a field the value that change returns, unless that is nil.
func (s *Session) changeField(args [][]byte, event string, change func(old []byte, found bool) ([]byte, error)) error {
	c, err := s.editToAdd(args[1], keyspace.Hash, args[2:])
	if err != nil {
		return err
	}
	var old ordered.Row
	found := c.Get(args[2], &old)
	value, err := change(old.Value, found)
	if value != nil {
		s.setField(c, args[2], value)
		s.save(keyspace.Hash, c, event)
	}
	return err
}

func hsetnx(s *Session, args [][]byte) error {
	return s.changeField(args, "hset", func(_ []byte, found bool) ([]byte, error) {
		if s.Out.Flag(!found); found {
			return nil, nil
		}
		return append([]byte{}, args[3]...), nil
	})
}

func hincrby(s *Session, args [][]byte) error {
	by, err := parseInt(args[3])
	if err != nil {
		return err
	}
	return s.changeField(args, "hincrby", func(old []byte, found bool) ([]byte, error) {
		return s.increment(old, found, by, "ERR hash value is not an integer")
	})
}

// increment adds to a whole number in text, and replies with the sum.
func (s *Session) increment(old []byte, found bool, by int, notInteger Error) ([]byte, error) {
	v, ok := number.ParseInt(old)
	if found && !ok {
		return nil, notInteger
	}
	sum := int(v) + by
	if sum > int(v) != (by > 0) {
		return nil, Error("ERR increment or decrement would overflow")
	}
	s.Out.Int(sum)
	return strconv.AppendInt(s.digits[:0], int64(sum), 10), nil
}

func hincrbyfloat(s *Session, args [][]byte) error {
	by, ok := number.ParseLong(args[3])
	if !ok {
		return errNotFloat
	} else if by.IsInf() {
		return Error("ERR value is NaN or Infinity")
	}
	return s.changeField(args, "hincrbyfloat", func(old []byte, found bool) ([]byte, error) {
		return s.incrementFloat(old, found, args[3], "ERR hash value is not a float")
	})
}

// incrementFloat is increment for any number.
func (s *Session) incrementFloat(old []byte, found bool, by []byte, notFloat Error) ([]byte, error) {
	if !found {
		old = []byte("0")
	}
	a, ok := number.ParseLong(old)
	if !ok {
		return nil, notFloat
	}
	b, ok := number.ParseLong(by)
	if !ok {
		return nil, errNotFloat
	}
	sum, ok := number.AddLong(a, b)
	if !ok {
		return nil, Error("ERR increment would produce NaN or Infinity")
	}
	s.Out.Bulk(sum)
	return sum, nil
}

func hmgetall(s *Session, args [][]byte) error {
	views, err := s.views(args[1:], keyspace.Hash)
	if err != nil {
		return err
	}
	s.do(views.cost(), func() {
		defer views.close()
		s.Out.Array(len(views))
		for _, view := range views {
			s.writeRange(&view.Rows, whole(&view.Rows), ascending, fields|asMap)
		}
	})
	return nil
}
