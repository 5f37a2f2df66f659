package command

import (
	"bytes"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

var setCommands = []Command{
	{Name: "sadd", Arity: -3, Flags: Writes, Keys: oneKey, Run: sadd, Ahead: aheadName},
	{Name: "srem", Arity: -3, Flags: deletes, Keys: oneKey, Run: removeNames(keyspace.Set, "srem"), Ahead: aheadPlace(2)},
	{Name: "smove", Arity: 4, Flags: steady, Keys: twoKeys, Run: smove},
	{Name: "spop", Arity: -2, Flags: deletes | Slow, Keys: oneKey, Run: spop},
	{Name: "scard", Arity: 2, Keys: oneKey, Run: countRows(keyspace.Set)},
	{Name: "sismember", Arity: 3, Keys: oneKey, Run: lookUp(keyspace.Set, false, replyFound), Ahead: aheadName},
	{Name: "smismember", Arity: -3, Keys: oneKey, Run: lookUp(keyspace.Set, true, replyFound)},
	{Name: "smembers", Arity: 2, Keys: oneKey, Run: allRows(keyspace.Set, withName|asSet)},
	{Name: "srandmember", Arity: -2, Keys: oneKey, Run: randomRows(keyspace.Set, "", withName)},
	{Name: "sscan", Arity: -3, Keys: oneKey, Run: scanRows(keyspace.Set)},
}

// A member's score is its value while the set has only integers. From then on it
// is a place in the order of arrival, in steps so long that it is past them all.
const arrivalStep = 1 << 64

func memberScore(form uint8, name []byte, last float64) float64 {
	if form == formCompact {
		n, _ := number.ParseInt(name)
		return float64(n)
	}
	return max(last, 0) + arrivalStep
}

func (s *Session) addMembers(key []byte, names [][]byte) (added int, err error) {
	c, err := s.editToAdd(key, keyspace.Set, names)
	if err != nil {
		return 0, err
	}
	if c.Len() == 0 || s.form != formCompact {
		s.form = formWith(keyspace.Set, s.form, len(names), names[0], nil)
	}
	for i, name := range names {
		if s.ahead.names(&c.Rows, names, i, false); c.Get(name, new(ordered.Row)) {
			continue
		}
		s.form = formWith(keyspace.Set, s.form, c.Len()+1, name, nil)
		if s.form == formCompact {
			put(c, memberScore(s.form, name, 0), name)
		} else {
			key := scoreKey(memberScore(s.form, name, descending.endScore(c)))
			c.Append(key[:], name, 0)
		}
		added++
	}
	if added > 0 {
		s.save(keyspace.Set, c, "sadd")
	}
	return added, nil
}

func sadd(s *Session, args [][]byte) error {
	added, err := s.addMembers(args[1], args[2:])
	if err == nil {
		s.Out.Int(added)
	}
	return err
}

func smove(s *Session, args [][]byte) error {
	if !s.find(args[1]).exists() {
		s.Out.Int(0)
		return nil
	}
	if _, err := s.editToAdd(args[2], keyspace.Set, args[3:]); err != nil {
		return err
	}
	c, err := s.edit(args[1], keyspace.Set)
	if err != nil {
		return err
	}
	found := c.Get(args[3], new(ordered.Row))
	if s.Out.Flag(found); found && !bytes.Equal(args[1], args[2]) {
		c.Delete(args[3])
		s.save(keyspace.Set, c, "srem")
		_, err = s.addMembers(args[2], args[3:])
	}
	return err
}

// spop is logged as what it removed, since replay would pick others.
func spop(s *Session, args [][]byte) (err error) {
	count := 1
	if len(args) > 3 {
		return ErrSyntax
	} else if len(args) == 3 {
		if count, err = parsePopCount(args[2]); err != nil {
			return err
		}
	}
	c, err := s.edit(args[1], keyspace.Set)
	switch {
	case err != nil:
		return err
	case len(args) == 2 && c.Len() == 0:
		s.Out.Null()
		return nil
	case len(args) == 3 && count >= c.Len():
		s.popRows(c, ascending, count, withName|asSet, "spop") // nothing is left to chance
		return nil
	case len(args) == 3:
		s.Out.Set(count)
	}
	removal := [][]byte{[]byte("srem"), args[1]}
	for rank := range pick(c.Len(), count, true) {
		removal = append(removal, bytes.Clone(c.At(rank).Name))
	}
	for _, name := range removal[2:] {
		s.Out.Bulk(name)
	}
	if count > 0 && !s.overflowing() {
		for _, name := range removal[2:] {
			c.Delete(name)
		}
		s.save(keyspace.Set, c, "spop")
		s.logInstead(removal)
	}
	return nil
}
