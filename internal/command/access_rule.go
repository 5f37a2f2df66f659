package command

import (
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
)

// onValues gives commands on Redis's values their roles, which follow from whether they write.
func onValues(lists ...[]Command) []Command {
	commands := slices.Concat(lists...)
	for i := range commands {
		if commands[i].Role = RoleReader; commands[i].Flags&Writes != 0 {
			commands[i].Role = RoleWriter
		}
	}
	return commands
}

const errNoAuth = Error("NOAUTH Authentication required.")

func errAdminOnly(what string) error { return Error("NOPERM " + what + " needs the admin password") }

// permit refuses a call that the session's role may not make. Everything that a
// client, a transaction or a script runs passes here. Replay does not, nor does
// a blocked command when it is served, as it passed before it blocked.
func (s *Session) permit(c *Command, args [][]byte) error {
	if s.role == RoleAdmin {
		return nil
	}
	return s.permitLesser(c, args)
}

func (s *Session) permitLesser(c *Command, args [][]byte) error {
	switch {
	case c.Flags&beforeAuth != 0:
		return nil
	case s.role == RoleNone:
		return errNoAuth
	case s.role < c.Role:
		return Error(fmt.Sprintf("NOPERM User %s has no permissions to run the '%s' command; it needs the %s password", defaultUser, c.Name, c.Role))
	case c.Flags&Writes == 0 || c.Family == boardFamily || s.queueing: // a queued call has no locks yet, and passes here again
		return nil
	}
	// Before the handler, which could not take back its first keys on meeting a board.
	for key := range c.Keys.In(args) {
		if err := s.spareBoard(s.db, key); err != nil {
			return err
		}
	}
	return nil
}

// spareBoard keeps boards from the writes of Redis's commands, but for an admin's. A
// handler calls it only for a key that Keys does not name, or that is in another database.
func (s *Session) spareBoard(db int, key []byte) error {
	if s.role == RoleAdmin || s.findIn(db, key).Type != keyspace.Board {
		return nil
	}
	return Error(fmt.Sprintf("NOPERM %.128q is a board: send it scores with LB.SUBMIT; "+
		"to delete, overwrite, rename or expire it needs the admin password", key))
}
