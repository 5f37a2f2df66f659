package command

import (
	"strings"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
)

var transactionCommands = []Command{
	{Name: "multi", Arity: 1, Role: RoleReader, Flags: Control | NoScript | WhileBusy, Run: multi},
	{Name: "exec", Arity: 1, Role: RoleReader, Flags: Control | NoScript | Unwatches, Run: exec},
	{Name: "discard", Arity: 1, Role: RoleReader, Flags: Control | NoScript | Unwatches | WhileBusy, Run: discard},
	{Name: "watch", Arity: -2, Role: RoleReader, Flags: Control | NoScript, Keys: allArgs, Run: watchKeys},
	{Name: "unwatch", Arity: 1, Role: RoleReader, Flags: NoScript | Unwatches | WhileBusy, Run: unwatch},
}

const queuedArgBytes = 64 // what keeping an argument costs, besides its bytes

// transaction is a session's MULTI state.
type transaction struct {
	queueing      bool
	aborted       bool // a command could not be queued
	queue         []Call
	queuedBytes   int
	queuedFlags   Flags
	queuedStripes keyspace.Stripes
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
		if s.queuedStripes |= c.stripes(); flags&Roams != 0 && roams(c.Args) {
			s.queuedStripes = keyspace.AllStripes // a transaction cannot start again
		}
		// The whole is admitted only where each of its writes would be.
		if flags &= deletes | steady; flags&Frees != 0 {
			flags |= Steady
		}
		if s.queuedFlags == 0 {
			s.queuedFlags = flags
		} else if flags != 0 {
			s.queuedFlags &= flags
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
	var recalls []recall
	for _, c := range s.queue {
		recalls = appendRecall(recalls, s.db, c.command, c.Args)
	}
	if s.recall(recalls) {
		return errAgain
	}
	s.inPlace = true
	defer func() { s.inPlace = false }()
	queue, aborted, broken := s.queue, s.aborted, s.watchBroken()
	s.endTransaction()
	if aborted {
		return Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if broken {
		s.Out.NullArray()
		return nil
	}
	s.Out.Array(len(queue))
	for _, c := range queue {
		if err := s.permit(c.command, c.Args); err != nil {
			s.Out.Error(err.Error())
		} else if c.command.Flags&deletes == Writes && s.store.Keys.Full(s.held) {
			s.Out.Error(errStripeFull.Error())
		} else {
			s.timed(c.command, c.Args)
		}
	}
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
