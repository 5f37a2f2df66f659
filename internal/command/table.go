// Package command is the command table and the commands that read and change
// data. It touches no socket, file or lock: the engine holds the stripes that a
// call names, gives it the time, and logs the record that it leaves.
package command

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// A Command is one entry of the table.
type Command struct {
	Name  string // in lower case; a subcommand's is "parent|name"
	Arity int    // the number of arguments with the name, or minus the least number
	Role  Role   // the least that may run it; if none is given, only an admin may
	Flags Flags
	Keys  Keys
	Run   Handler

	// Ahead, if set, says what the command will read of a large collection, or of a board, at its first key.
	Ahead func(l *lookahead, rows *ordered.Rows, args [][]byte)

	Family      string // set by Table.Add
	number      int
	subcommands map[string]*Command
}

// A Handler writes one reply, or returns an error before it has written or changed anything.
// It must do the same on replay, given the same data and Session.Now.
type Handler func(s *Session, args [][]byte) error

// Flags say how a command must be run.
type Flags uint32

// The flags.
const (
	Writes          Flags = 1 << iota // may change data
	Frees                             // only removes, so it is admitted on a full disk or out of memory
	Steady                            // adds next to nothing, so it is admitted out of memory
	AllKeys                           // needs every stripe
	Control                           // runs at once inside MULTI, and changes how later calls are planned
	Unwatches                         // needs the stripes of the watched keys
	Slow                              // may take long under its lock, even with few arguments
	Publishes                         // is refused in a script that only reads
	NoMulti                           // is refused inside MULTI
	NoScript                          // is refused in a script
	Unseen                            // is not shown by MONITOR
	WhileSubscribed                   // is allowed to a RESP2 subscriber
	WhileBusy                         // is allowed while a script runs for too long
	WhileUnsound                      // is allowed while the node has no data to trust
	Roams                             // may read keys that Keys does not name; see reach
	Recalls                           // may read all of a board's history; see recall
	beforeAuth                        // is allowed to a client that has no role
	replayed                          // is only ever read from the log

	Admin = NoScript | Unseen

	deletes = Writes | Frees
	steady  = Writes | Steady
)

// Keys says which arguments are keys: those from First to Last, which counts
// from the end if it is negative, skipping Skip after each, and then as many as
// argument Count says, right after it. Zero means none.
type Keys struct{ First, Last, Skip, Count int }

var (
	oneKey        = Keys{First: 1, Last: 1}
	twoKeys       = Keys{First: 1, Last: 2}
	allArgs       = Keys{First: 1, Last: -1}
	allButLast    = Keys{First: 1, Last: -2}
	everyOther    = Keys{First: 1, Last: -1, Skip: 1}
	storeAndCount = Keys{First: 1, Last: 1, Count: 2}
)

// In yields the keys among the arguments of a call with the right arity.
func (k Keys) In(args [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, run := range k.runs(args) {
			for i := 0; i < len(run); i += 1 + k.Skip {
				if !yield(run[i]) {
					return
				}
			}
		}
	}
}

func (k Keys) runs(args [][]byte) (runs [2][][]byte) {
	if k.First > 0 {
		runs[0] = args[k.First : (k.Last+len(args))%len(args)+1]
	}
	if k.Count > 0 {
		// A count that is wrong makes the handler fail before it uses any key.
		if n, ok := number.ParseInt(args[k.Count]); ok && n > 0 && n < int64(len(args)-k.Count) {
			runs[1] = args[k.Count+1:][:n]
		}
	}
	return runs
}

// A Table finds commands by name.
type Table struct {
	byName   map[string]*Command
	replayed map[string]*Command
	numbered []*Command
}

func newTable() *Table {
	t := &Table{byName: map[string]*Command{}, replayed: map[string]*Command{}}
	for _, family := range []struct {
		name     string
		commands []Command
	}{
		{boardFamily, slices.Concat(boardCommands, boardReadCommands, boardListCommands, boardBulkCommands, mirrorCommands, memberCommands, clockCommands)},
		{"Sorted sets", onValues(zsetCommands, zrangeCommands, zsetPopCommands, zsetCombineCommands)},
		{"Strings", onValues(stringCommands)},
		{"Hashes", onValues(hashCommands)},
		{"Sets", onValues(setCommands, setCombineCommands)},
		{"Lists", onValues(listCommands, listPopCommands)},
		{"Keys", onValues(keyCommands, expiryCommands, sortCommands)},
		{"Databases", databaseCommands},
		{"Transactions", transactionCommands},
		{"Scripts", evalCommands},
		{"Pub/sub", pubsubCommands},
		{"Connection", slices.Concat(connectionCommands, clientCommands, trackingCommands)},
		{"Server", slices.Concat(describeCommands, configCommands, observeCommands)},
	} {
		t.Add(family.name, family.commands...)
	}
	return t
}

// Add adds a family's commands, before the table is in use. A parent comes before its subcommands, if it is a command itself.
func (t *Table) Add(family string, commands ...Command) {
	for _, c := range commands {
		c.Family, c.number, t.numbered = family, len(t.numbered), append(t.numbered, &c)
		c.Role = cmp.Or(c.Role, RoleAdmin)
		parent, name, isSub := strings.Cut(c.Name, "|")
		if c.Flags&replayed != 0 {
			t.replayed[c.Name] = &c
			continue
		} else if !isSub {
			t.byName[c.Name] = &c
			continue
		}
		if t.byName[parent] == nil {
			t.Add(family, Command{Name: parent, Arity: -2})
		}
		if t.byName[parent].subcommands == nil {
			t.byName[parent].subcommands = map[string]*Command{}
			t.Add(family, Command{Name: parent + "|help", Arity: 2, Role: RoleReader, Run: help})
		}
		t.byName[parent].subcommands[name] = &c
	}
}

const maxNameBytes = 32

func named(commands map[string]*Command, name []byte) *Command {
	var lower [maxNameBytes]byte
	if len(name) > len(lower) {
		return nil
	}
	for i, c := range name {
		lower[i] = toLower(c)
	}
	return commands[string(lower[:len(name)])]
}

// find returns the command that the arguments name.
func (t *Table) find(args [][]byte) (*Command, error) {
	c := named(t.byName, args[0])
	if c == nil {
		if err := errOmitted(args[0]); err != nil {
			return nil, err
		}
		var rest strings.Builder
		for _, arg := range args[1:] {
			if rest.Len() < maxQuotedBytes {
				fmt.Fprintf(&rest, "'%s' ", quoted(arg, maxQuotedBytes-rest.Len()))
			}
		}
		return nil, errorf("unknown command '%s', with args beginning with: %s", quoted(args[0], maxQuotedBytes), &rest)
	}
	if c.subcommands == nil || len(args) == 1 {
		return c, nil
	}
	if sub := named(c.subcommands, args[1]); sub != nil {
		return sub, nil
	}
	return nil, errorf("unknown subcommand '%s'. Try %s HELP.", quoted(args[1], maxQuotedBytes), strings.ToUpper(c.Name))
}

func (c *Command) takes(args int) bool { return args == c.Arity || c.Arity < 0 && args >= -c.Arity }
