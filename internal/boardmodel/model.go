// Package boardmodel says what the LB commands should reply, in the slowest and
// plainest way: it keeps each period as a map, and works out every window,
// segment, tier and rank afresh on each read.
//
// It shares no code with the server, so that tests can hold one to the other.
// Its clock is manual, and nothing in it blocks.
package boardmodel

import "strings"

// Model is one database, and the clock.
type Model struct {
	now      int64          // Unix milliseconds, like all times here
	keys     map[string]any // a *board, a set or a hash
	versions map[string]versions

	// Unranked accepts any ranks in replies to writes, since sorting
	// after each of thousands of submissions takes too long.
	Unranked bool
}

// New returns an empty model.
func New() *Model {
	return &Model{keys: map[string]any{}, versions: map[string]versions{}}
}

var commands = map[string]func(*Model, *arguments) Reply{
	"LB.CREATE": (*Model).create, "LB.ALTER": (*Model).alter, "LB.CLOCK": (*Model).clock, "LB.CLOSE": (*Model).close,
	"LB.SUBMIT": (*Model).submit, "LB.SET": (*Model).set, "LB.MOVE": (*Model).move, "LB.REMOVE": (*Model).remove,
	"LB.HIDE": (*Model).hide, "LB.SHOW": (*Model).show, "LB.SEAL": (*Model).seal, "LB.ERASE": (*Model).erase,
	"LB.LOAD": (*Model).load, "LB.IMPORT": (*Model).importRows,

	"LB.TOP": (*Model).top, "LB.RANK": (*Model).rank, "LB.AROUND": (*Model).around, "LB.AMONG": (*Model).among,
	"LB.RANKOF": (*Model).rankOf, "LB.COUNT": (*Model).count, "LB.QUANTILES": (*Model).quantiles,
	"LB.SEGMENTS": (*Model).segments, "LB.PERIODS": (*Model).periods, "LB.WATCH": (*Model).watch, "LB.INFO": (*Model).info,
	"LB.EXPORT": (*Model).export, "LB.HIDDEN": (*Model).hiddenMembers, "LB.MEMBER": (*Model).member,

	"DEL": (*Model).del, "RENAME": (*Model).rename, "ZADD": (*Model).zadd, "SADD": (*Model).sadd, "HSET": (*Model).hset,
	"SAVE": func(*Model, *arguments) Reply { return okay },
}

// Do carries out a command and returns the reply to expect.
func (m *Model) Do(args ...string) (reply Reply) {
	rest := arguments(args[1:])
	if cause := refused(func() { reply = commands[strings.ToUpper(args[0])](m, &rest) }); cause != "" {
		return failure(string(cause))
	}
	return reply
}

// refused runs a step, and returns the refusal that ended it, if one did.
func refused(step func()) (cause refusal) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case refusal:
			cause = thrown
		default:
			panic(thrown)
		}
	}()
	step()
	return ""
}

// A refusal is an error's text. Commands check everything before they change anything.
type refusal string

// require ends the command with an error unless the rule holds.
func require(rule bool, otherwise refusal) {
	if !rule {
		panic(otherwise)
	}
}

func (m *Model) clock(args *arguments) Reply {
	t := parseTime(args.next())
	args.end()
	require(t >= m.now || len(m.keys) == 0, "ERR backwards")
	m.now = t
	for _, value := range m.keys {
		if b, ok := value.(*board); ok {
			b.advance(t)
		}
	}
	return okay
}
