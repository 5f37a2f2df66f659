package command

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
)

var transactionCommands = []Command{
	{Name: "multi", Arity: 1, Flags: Control, Run: multi},
	{Name: "exec", Arity: 1, Flags: Control | Unwatches, Run: exec},
	{Name: "discard", Arity: 1, Flags: Control | Unwatches, Run: discard},
	{Name: "watch", Arity: -2, Flags: Control, Keys: allArgs, Run: watch},
	{Name: "unwatch", Arity: 1, Flags: Unwatches, Run: unwatch},
}

const (
	queuedArgBytes = 64 // what keeping an argument costs, besides its bytes

	// EXEC's reply is made under locks, so it cannot wait for the client to read it.
	maxExecReplyBytes = 1 << 30
)

// transaction is a session's MULTI and WATCH state.
type transaction struct {
	queueing      bool
	aborted       bool // a command could not be queued
	queue         []Call
	queuedBytes   int
	queuedFlags   Flags
	queuedStripes keyspace.Stripes

	watched        []dbKey
	watchedStripes keyspace.Stripes
	watchBroken    atomic.Bool // set by other sessions, each under one stripe's lock
}

func multi(s *Session, _ [][]byte) error {
	if s.queueing {
		return Error("ERR MULTI calls can not be nested")
	}
	s.queueing = true
	s.Out.OK()
	return nil
}

func (s *Session) enqueue(c *Call) {
	flags := c.command.Flags
	if flags&NoMulti != 0 {
		s.reject(c, Error("ERR Command not allowed inside a transaction"))
		return
	}
	if s.queuedBytes += totalLen(c.Args) + len(c.Args)*queuedArgBytes; s.queuedBytes > resp.MaxRequestBytes {
		s.reject(c, Error("ERR a transaction may queue at most 1 GiB"))
		return
	}
	if !s.aborted {
		s.queue = append(s.queue, Call{Args: cloneArgs(c.Args), command: c.command})
		s.queuedStripes |= c.stripes()
		// The whole only frees if each of its writes does.
		if flags&Writes != 0 && s.queuedFlags != Writes {
			s.queuedFlags = flags & deletes
		}
	}
	s.Out.Status("QUEUED")
}

// reject answers a call that cannot run, which dooms a transaction.
func (s *Session) reject(c *Call, err error) {
	if c.command != nil && c.command.Name == "exec" {
		s.endTransaction()
		s.Out.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
		return
	}
	s.aborted, s.queue = s.queueing, nil
	s.Out.Error(err.Error())
}

func exec(s *Session, _ [][]byte) error {
	if !s.queueing {
		return Error("ERR EXEC without MULTI")
	}
	for _, k := range s.watched {
		s.findIn(k.db, []byte(k.key)) // an expiry breaks the watch
	}
	queue, aborted, broken := s.queue, s.aborted, s.watchBroken.Load()
	s.endTransaction()
	if aborted {
		return Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if broken {
		s.Out.NullArray()
		return nil
	}
	s.inPlace = true
	s.Out.Array(len(queue))
	for _, c := range queue {
		before := len(s.Out.Buf)
		if s.call(c.command, c.Args); len(s.Out.Buf) > maxExecReplyBytes {
			s.Out.Buf = s.Out.Buf[:before]
			s.Out.Error("ERR the command ran, but its reply is left out: a transaction's replies may have at most 1 GiB")
		}
	}
	s.inPlace = false
	return nil
}

func discard(s *Session, _ [][]byte) error {
	if !s.queueing {
		return Error("ERR DISCARD without MULTI")
	}
	s.endTransaction()
	s.Out.OK()
	return nil
}

func (s *Session) endTransaction() {
	s.unwatch()
	s.transaction = transaction{}
}

func watch(s *Session, args [][]byte) error {
	if s.queueing {
		return Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range args[1:] {
		// Finding it first keeps an expiry that is already due from breaking the watch.
		e := s.findIn(s.db, key)
		if in := s.store.interestIn(dbKey{s.db, string(key)}); !slices.Contains(in.watchers, s) {
			in.watchers, s.watched = append(in.watchers, s), append(s.watched, in.dbKey)
			s.watchedStripes |= 1 << e.stripe
		}
	}
	s.Out.OK()
	return nil
}

func unwatch(s *Session, _ [][]byte) error {
	s.unwatch()
	s.Out.OK()
	return nil
}

func (s *Session) unwatch() {
	for _, k := range s.watched {
		in := s.store.interestIn(k)
		in.watchers = slices.DeleteFunc(in.watchers, func(other *Session) bool { return other == s })
		s.store.dropIfIdle(in)
	}
	s.watched, s.watchedStripes = nil, 0
	s.watchBroken.Store(false)
}
