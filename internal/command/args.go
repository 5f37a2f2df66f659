package command

import (
	"bytes"
	"fmt"
	"math"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
)

// An Error is a reply whose first word is its code. Where Redis has the same
// error the text is Redis's, because clients match on it.
type Error string

func (e Error) Error() string { return string(e) }

// ErrSyntax is the reply to an option that a command does not have.
const ErrSyntax = Error("ERR syntax error")

const (
	errWrongType  = Error("WRONGTYPE Operation against a key holding the wrong kind of value")
	errNotInteger = Error("ERR value is not an integer or out of range")
	errNotFloat   = Error("ERR value is not a valid float")
	errNoDatabase = Error("ERR DB index is out of range")
	errStripeFull = Error("OOM the keys that share this key's stripe fill the 4 GiB that it holds; delete some")
	errFull       = Error("OOM the value would outgrow 8 GiB, the most that one collection holds; split it over several keys")
)

func errorf(format string, a ...any) error { return Error("ERR " + fmt.Sprintf(format, a...)) }

func errArity(name string) error { return errorf("wrong number of arguments for '%s' command", name) }

func errArityOf(args [][]byte) error { return errArity(string(bytes.ToLower(args[0]))) }

func errSubcommandSyntax(args [][]byte) error {
	return errorf("unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], bytes.ToUpper(args[0]))
}

// An error repeats no more than this of what a client sent.
const maxQuotedBytes = 128

func quoted(arg []byte, limit int) []byte {
	arg, _, _ = bytes.Cut(arg[:min(len(arg), limit)], []byte{0})
	return arg
}

func toLower(c byte) byte {
	if c-'A' <= 'Z'-'A' {
		return c + 'a' - 'A'
	}
	return c
}

// Is reports whether an argument is a lower-case word, in any case.
func Is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, c := range arg {
		if toLower(c) != word[i] {
			return false
		}
	}
	return true
}

func parseInt(arg []byte) (int, error) {
	v, ok := number.ParseInt(arg)
	if !ok {
		return 0, errNotInteger
	}
	return int(v), nil
}

// parseAtLeast gives one error for both what is too small and what is no number.
func parseAtLeast(arg []byte, least int, otherwise Error) (int, error) {
	v, err := parseInt(arg)
	if err != nil || v < least {
		return 0, otherwise
	}
	return v, nil
}

func parseBetween(arg []byte, least, most int) (int, error) {
	v, err := parseInt(arg)
	if err == nil && (v < least || v > most) {
		return 0, errorf("value is out of range, value must between %d and %d", least, most)
	}
	return v, err
}

func parseInt32(arg []byte) (int, error) { return parseBetween(arg, math.MinInt32, math.MaxInt32) }

func parseDatabase(arg []byte) (int, error) {
	db, err := parseInt32(arg)
	if err == nil && uint(db) >= keyspace.Databases {
		return 0, errNoDatabase
	}
	return db, err
}

func cloneArgs(args [][]byte) [][]byte {
	all, clone := bytes.Join(args, nil), make([][]byte, len(args))
	for i, arg := range args {
		clone[i], all = all[:len(arg):len(arg)], all[len(arg):]
	}
	return clone
}

func totalLen(args [][]byte) (n int) {
	for _, arg := range args {
		n += len(arg)
	}
	return n
}
