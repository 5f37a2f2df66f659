package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Inputs within these bounds use the same array from run to run, which keeps their strings alive meanwhile.
const (
	maxReusedWords = 16
	maxReusedBytes = 4 << 10
)

// An input is the table of KEYS or of ARGV. New ones would be most of what a short
// script allocates, and no value outlives its run, so every run gets the same one.
type input struct {
	table *lua.LTable
	empty lua.LTable // with the array to use again
}

func newInput() input {
	t := newTable(maxReusedWords)
	return input{t, *t}
}

// fill cuts all the strings from one allocation.
func (in *input) fill(words [][]byte) {
	size := 0
	for _, word := range words {
		size += len(word)
	}
	if len(words) > maxReusedWords || size > maxReusedBytes {
		*in.table = *newTable(len(words))
	}
	var all strings.Builder
	all.Grow(size)
	for i, word := range words {
		all.Write(word)
		in.table.RawSetInt(i+1, lua.LString(all.String()[all.Len()-len(word):]))
	}
}

// reset undoes all that a script can do to a table.
func (in *input) reset() { *in.table = in.empty }
