package command

import (
	"bytes"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var keyCommands = []Command{
	{Name: "del", Arity: -2, Flags: deletes, Keys: allArgs, Run: del},
	{Name: "unlink", Arity: -2, Flags: deletes, Keys: allArgs, Run: del},
	{Name: "exists", Arity: -2, Keys: allArgs, Run: exists},
	{Name: "touch", Arity: -2, Keys: allArgs, Run: exists},
	{Name: "type", Arity: 2, Keys: oneKey, Run: keyType},
	{Name: "rename", Arity: 3, Flags: Writes, Keys: twoKeys, Run: rename},
	{Name: "renamenx", Arity: 3, Flags: Writes, Keys: twoKeys, Run: renameNX},
	{Name: "move", Arity: 3, Flags: Writes, Keys: oneKey, Run: move},
	{Name: "copy", Arity: -3, Flags: Writes, Keys: twoKeys, Run: copyKey},
}

const (
	errNoKey   = Error("ERR no such key")
	errSameKey = Error("ERR source and destination objects are the same")
)

func del(s *Session, args [][]byte) error {
	n := 0
	for _, key := range args[1:] {
		if e := s.find(key); e.exists() {
			s.set(e, keyspace.Value{})
			n++
		}
	}
	s.Out.Int(n)
	return nil
}

func exists(s *Session, args [][]byte) error {
	n := 0
	for _, key := range args[1:] {
		if s.find(key).exists() {
			n++
		}
	}
	s.Out.Int(n)
	return nil
}

func keyType(s *Session, args [][]byte) error {
	s.Out.Status(s.find(args[1]).Type.String())
	return nil
}

// transfer moves a key's value, with its deadline, over whatever the destination holds.
func (s *Session) transfer(key []byte, db int, destination []byte) {
	e := s.find(key)
	v := e.shard.Take(key, e.Value)
	s.changed(e)
	s.set(s.findIn(db, destination), v)
}

func rename(s *Session, args [][]byte) error {
	if !s.find(args[1]).exists() {
		return errNoKey
	}
	if !bytes.Equal(args[1], args[2]) {
		s.transfer(args[1], s.db, args[2])
	}
	s.Out.OK()
	return nil
}

func renameNX(s *Session, args [][]byte) error {
	if !s.find(args[1]).exists() {
		return errNoKey
	}
	free := !s.find(args[2]).exists()
	if free {
		s.transfer(args[1], s.db, args[2])
	}
	s.Out.Flag(free)
	return nil
}

func move(s *Session, args [][]byte) error {
	db, err := parseDatabase(args[2])
	if err != nil {
		return err
	} else if db == s.db {
		return errSameKey
	}
	moves := s.find(args[1]).exists() && !s.findIn(db, args[1]).exists()
	if moves {
		s.transfer(args[1], db, args[1])
	}
	s.Out.Flag(moves)
	return nil
}

func copyKey(s *Session, args [][]byte) (err error) {
	db, replace := s.db, false
	for i := 3; i < len(args); i++ {
		switch {
		case Is(args[i], "replace"):
			replace = true
		case Is(args[i], "db") && i+1 < len(args):
			i++
			if db, err = parseDatabase(args[i]); err != nil {
				return err
			}
		default:
			return ErrSyntax
		}
	}
	if db == s.db && bytes.Equal(args[1], args[2]) {
		return errSameKey
	}
	copies := s.find(args[1]).exists() && (replace || !s.findIn(db, args[2]).exists())
	if s.Out.Flag(copies); !copies {
		return nil
	}
	v := s.find(args[1]).Value
	if v.Large() == nil {
		v.Bytes = bytes.Clone(v.Bytes)
		s.set(s.findIn(db, args[2]), v)
		return nil
	}
	view := v.Rows(nil).View()
	s.produce(db, args[2], product{v.Type, v.Deadline, view.Len(), true, func() *ordered.Collection {
		defer view.Close()
		return view.Copy(s.breathe, ordered.Span{To: view.Len()})
	}})
	return nil
}
