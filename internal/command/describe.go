package command

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/glob"
)

var describeCommands = []Command{
	{Name: "command", Arity: -1, Role: RoleReader, Run: commandInfo},
	{Name: "command|info", Arity: -2, Role: RoleReader, Run: commandInfo},
	{Name: "command|count", Arity: 2, Role: RoleReader, Run: commandCount},
	{Name: "command|list", Arity: -2, Role: RoleReader, Run: commandList},
	{Name: "command|docs", Arity: -2, Role: RoleReader, Run: commandDocs},
	{Name: "command|getkeys", Arity: -3, Role: RoleReader, Run: commandGetKeys},
}

// All returns the commands, without subcommands, in order of name.
func (t *Table) All() []*Command { return sorted(t.byName) }

// Families returns their names, in the order that they were added.
func (t *Table) Families() (names []string) {
	for _, c := range t.numbered {
		if !slices.Contains(names, c.Family) {
			names = append(names, c.Family)
		}
	}
	return names
}

// Subcommands returns them in order of name.
func (c *Command) Subcommands() []*Command { return sorted(c.subcommands) }

func sorted(commands map[string]*Command) []*Command {
	return slices.SortedFunc(maps.Values(commands), func(a, b *Command) int { return strings.Compare(a.Name, b.Name) })
}

// asked returns the commands that are named, with nil for an unknown one, or all if none is.
func (t *Table) asked(names [][]byte) (commands []*Command) {
	if len(names) == 0 {
		return t.All()
	}
	for _, name := range names {
		parent, sub, isSub := bytes.Cut(name, []byte("|"))
		c := named(t.byName, parent)
		if c != nil && isSub {
			c = named(c.subcommands, sub)
		}
		commands = append(commands, c)
	}
	return commands
}

func commandInfo(s *Session, args [][]byte) error {
	s.describe(s.store.Table.asked(args[min(2, len(args)):]))
	return nil
}

func (s *Session) describe(commands []*Command) {
	s.Out.Array(len(commands))
	for _, c := range commands {
		if c == nil {
			s.Out.Null()
			continue
		}
		s.Out.Array(10)
		s.Out.String(c.Name)
		s.Out.Int(c.Arity)
		flags := c.flagNames()
		s.Out.Set(len(flags))
		for _, flag := range flags {
			s.Out.Status(flag)
		}
		s.Out.Int(c.Keys.First)
		s.Out.Int(c.Keys.Last)
		s.Out.Int(min(c.Keys.First, 1) + c.Keys.Skip)
		for range 3 { // ACL categories, tips and key specifications
			s.Out.Set(0)
		}
		s.describe(c.Subcommands())
	}
}

func (c *Command) flagNames() (names []string) {
	if c.Flags&Writes != 0 {
		names = append(names, "write")
	} else if c.Keys != (Keys{}) && c.Flags&NoScript == 0 {
		names = append(names, "readonly")
	}
	if c.Flags&(deletes|steady) == Writes {
		names = append(names, "denyoom")
	}
	if c.Flags&NoScript != 0 {
		names = append(names, "noscript")
	}
	if c.Flags&NoMulti != 0 {
		names = append(names, "no_multi")
	}
	if c.Keys.Count > 0 {
		names = append(names, "movablekeys")
	}
	return names
}

func commandCount(s *Session, _ [][]byte) error {
	s.Out.Int(len(s.store.Table.byName))
	return nil
}

func commandList(s *Session, args [][]byte) error {
	pattern := []byte("*")
	if len(args) == 5 && Is(args[2], "filterby") && Is(args[3], "pattern") {
		pattern = bytes.ToLower(args[4])
	} else if len(args) > 2 {
		return ErrSyntax
	}
	var names []string
	for _, parent := range s.store.Table.All() {
		for _, c := range append(parent.Subcommands(), parent) {
			if glob.Match(pattern, []byte(c.Name)) {
				names = append(names, c.Name)
			}
		}
	}
	s.Out.Strings(names)
	return nil
}

// commandDocs names the commands, with no text: clients call it as they connect.
func commandDocs(s *Session, args [][]byte) error {
	commands := slices.DeleteFunc(s.store.Table.asked(args[2:]), func(c *Command) bool { return c == nil })
	s.Out.Map(len(commands))
	for _, c := range commands {
		s.Out.String(c.Name)
		s.Out.Map(0)
	}
	return nil
}

func commandGetKeys(s *Session, args [][]byte) error {
	args = args[2:]
	c, err := s.store.Table.find(args)
	switch {
	case err != nil:
		return Error("ERR Invalid command specified")
	case c.Keys == Keys{}:
		return Error("ERR The command has no key arguments")
	case !c.takes(len(args)):
		return Error("ERR Invalid number of arguments specified for command")
	}
	keys := slices.Collect(c.Keys.In(args))
	if i := slices.IndexFunc(args[2:], func(arg []byte) bool { return Is(arg, "store") }); c.Name == "sort" && i >= 0 && i+3 < len(args) {
		keys = append(keys, args[i+3])
	}
	s.Out.Array(len(keys))
	for _, key := range keys {
		s.Out.Bulk(key)
	}
	return nil
}

// help lists a command's subcommands.
func help(s *Session, args [][]byte) error {
	parent := named(s.store.Table.byName, args[0])
	s.Out.Array(1 + len(parent.subcommands))
	s.Out.Status(strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, c := range parent.Subcommands() {
		s.Out.Status(strings.ToUpper(c.Name[len(parent.Name)+1:]))
	}
	return nil
}
