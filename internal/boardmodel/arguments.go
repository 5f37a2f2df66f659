package boardmodel

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// The limits that users are promised.
const (
	maxNameBytes = 1024
	maxMetaBytes = 4096
	maxCount     = 10_000
	maxAhead     = 5 * 60 * 1000 // of an AT, in milliseconds
)

// arguments are the words of a command that have not been read yet.
type arguments []string

func (a *arguments) next() string {
	require(len(*a) > 0, "ERR too few arguments")
	word := (*a)[0]
	*a = (*a)[1:]
	return word
}

func (a *arguments) end() { require(len(*a) == 0, "ERR too many arguments") }

// widths says how many words follow each option. MEMBERS says so itself.
var widths = map[string]int{
	"ID": 1, "AT": 1, "META": 1, "PERIOD": 1, "WINDOW": 1, "TIER": 1, "SEGMENT": 2, "COHORT": 1,
	"COUNT": 1, "OFFSET": 1, "AFTER": 1, "SET": 1, "SELF": 1, "WITHSEGMENT": 1,
}

type option struct {
	name  string
	words []string
}

type options []option

// options reads the rest of a command, which may hold only these names.
func (a *arguments) options(allowed ...string) (all options) {
	for len(*a) > 0 {
		o := option{name: strings.ToUpper(a.next())}
		require(slices.Contains(allowed, o.name), "ERR unknown option")
		width := widths[o.name]
		if o.name == "MEMBERS" {
			width = parseCount(a.next(), len(*a))
		}
		for range width {
			o.words = append(o.words, a.next())
		}
		all = append(all, o)
	}
	all.count(0) // a bad number is a matter of syntax, and comes before all else
	all.offset()
	return all
}

// every returns the words of each use of an option.
func (all options) every(name string) (uses [][]string) {
	for _, o := range all {
		if o.name == name {
			uses = append(uses, o.words)
		}
	}
	return uses
}

func (all options) has(name string) bool { return len(all.every(name)) > 0 }

func (all options) word(name, otherwise string) string {
	if uses := all.every(name); len(uses) > 0 {
		return uses[0][0]
	}
	return otherwise
}

func (all options) count(otherwise int) int {
	if !all.has("COUNT") {
		return otherwise
	}
	return parseCount(all.word("COUNT", ""), maxCount)
}

func (all options) offset() int { return parseCount(all.word("OFFSET", "0"), forever) }

// meta returns nil if there is none.
func (all options) meta() *string {
	if !all.has("META") {
		return nil
	}
	meta := all.word("META", "")
	require(len(meta) <= maxMetaBytes, "ERR META is too long")
	return &meta
}

func parseCount(text string, most int) int {
	n, err := strconv.Atoi(text)
	require(err == nil && n >= 0 && n <= most, "ERR not a count")
	return n
}

func parseName(text string) string {
	require(len(text) >= 1 && len(text) <= maxNameBytes, "ERR not a name")
	return text
}

func parseTime(text string) int64 {
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ms
	}
	t, err := time.Parse(time.RFC3339, text)
	require(err == nil, "ERR not a time")
	return t.UnixMilli()
}

func formatTime(ms int64) string {
	if ms%1000 == 0 {
		return time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05Z")
	}
	return time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z")
}
