package command

import (
	"bytes"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var keyCommands = []Command{
	{Name: "del", Arity: -2, Flags: deletes, Keys: allArgs, Run: del},
	{Name: "unlink", Arity: -2, Flags: deletes, Keys: allArgs, Run: del},
	{Name: "exists", Arity: -2, Keys: allArgs, Run: exists},
	{Name: "touch", Arity: -2, Keys: allArgs, Run: exists},
	{Name: "type", Arity: 2, Keys: oneKey, Run: keyType},
	{Name: "rename", Arity: 3, Flags: steady, Keys: twoKeys, Run: rename},
	{Name: "renamenx", Arity: 3, Flags: steady, Keys: twoKeys, Run: renameNX},
	{Name: "move", Arity: 3, Flags: steady, Keys: oneKey, Run: move},
	{Name: "copy", Arity: -3, Flags: Writes, Keys: twoKeys, Run: copyKey},
	{Name: "object|encoding", Arity: 3, Keys: Keys{First: 2, Last: 2}, Run: objectEncoding},
	{Name: "memory|usage", Arity: -3, Keys: Keys{First: 2, Last: 2}, Run: memoryUsage},
}

const (
	errNoKey   = Error("ERR no such key")
	errSameKey = Error("ERR source and destination objects are the same")
)

func del(s *Session, args [][]byte) error {
	n := 0
	for i, key := range args[1:] {
		s.keysAhead(args[1:], i, 1)
		if e := s.find(key); e.exists() {
			s.remove(e)
			n++
		}
	}
	s.Out.Int(n)
	return nil
}

func exists(s *Session, args [][]byte) error {
	n := 0
	for i, key := range args[1:] {
		s.keysAhead(args[1:], i, 1)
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
func (s *Session) transfer(key []byte, db int, destination []byte, verb string) {
	e := s.find(key)
	v := e.shard.Take(key, e.Value)
	s.changed(e, genericEvent, "")
	from := *e
	// Redis tells of a new key before it tells where that came from.
	e = s.findIn(db, destination)
	e.shard.Set(destination, e.Value, v)
	s.dirty = true
	s.signal(e, s.Mailbox)
	s.announce(e, newEvent, "new")
	s.announce(&from, genericEvent, verb+"_from")
	s.announce(e, genericEvent, verb+"_to")
}

func rename(s *Session, args [][]byte) error {
	if !s.find(args[1]).exists() {
		return errNoKey
	}
	if !bytes.Equal(args[1], args[2]) {
		s.transfer(args[1], s.db, args[2], "rename")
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
		s.transfer(args[1], s.db, args[2], "rename")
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
		s.transfer(args[1], db, args[1], "move")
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
	if err := s.spareBoard(db, args[2]); err != nil {
		return err
	}
	if s.consult(args[1]).Type == keyspace.Board {
		return Error("ERR a board cannot be copied; create another, and send it the scores")
	}
	copies := s.find(args[1]).exists() && (replace || !s.findIn(db, args[2]).exists())
	if s.Out.Flag(copies); !copies {
		return nil
	}
	if e := s.findIn(db, args[2]); e.exists() {
		s.announce(e, newEvent, "new") // Redis deletes it first
	}
	v := s.find(args[1]).Value
	if v.Large() == nil {
		v.Bytes = bytes.Clone(v.Bytes)
		s.set(s.findIn(db, args[2]), v, genericEvent, "copy_to")
		return nil
	}
	view := v.Rows(nil).View()
	s.produce(db, args[2], product{v, cost(&view.Rows, view.Len()), true, "copy_to", func() *ordered.Collection {
		defer view.Close()
		return view.Copy(s.breathe, whole(&view.Rows))
	}})
	return nil
}

func objectEncoding(s *Session, args [][]byte) error {
	s.reading = false // it is neither a hit nor a miss
	if e := s.find(args[2]); e.exists() {
		s.Out.String(s.encoding(e))
	} else {
		s.Out.Null()
	}
	return nil
}

// keyOverhead is about what a key takes in its shard's index and tree.
const keyOverhead = 24

func memoryUsage(s *Session, args [][]byte) error {
	for option := range slices.Chunk(args[3:], 2) {
		if len(option) < 2 || !Is(option[0], "samples") {
			return ErrSyntax
		} else if n, err := parseInt(option[1]); err != nil {
			return err
		} else if n < 0 {
			return ErrSyntax
		}
	}
	switch e := s.find(args[2]); {
	case !e.exists():
		s.Out.Null()
	case e.Type == keyspace.Board:
		s.Out.Int(keyOverhead + len(e.key) + e.Board().Bytes())
	case e.Large() != nil:
		s.Out.Int(keyOverhead + len(e.key) + e.Large().Bytes())
	default:
		s.Out.Int(keyOverhead + len(e.key) + len(e.Bytes))
	}
	return nil
}
