// Package script runs Lua as Redis 7.2 does, in a sandbox that bounds its
// memory and can be stopped. It knows no command and reads no clock: a Host
// runs the commands, and the caller decides when a script has run too long.
//
// The interpreter is gopher-lua, which departs from Lua 5.1 in many silent
// ways. So only its parser, compiler and virtual machine are used. Every
// library is this package's own, and a rewriter steers each script's syntax
// tree around the rest.
package script

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Flags are what a script declares in its first line, as in "#!lua flags=no-writes".
type Flags struct {
	Declared bool // it has such a line
	NoWrites bool
	AllowOOM bool
}

// A Script is compiled Lua. It never changes, and any Runner can run it.
type Script struct {
	SHA   string // of Body, in lower-case hex
	Body  []byte
	Flags Flags

	main *lua.LFunction
}

// Compile copies and compiles body. An error's text is the reply that Redis would give.
func Compile(body []byte) (*Script, error) {
	flags, source, err := cutShebang(string(body))
	if err != nil {
		return nil, err
	}
	main, err := compile(source, "@user_script")
	if err != nil {
		return nil, fmt.Errorf("ERR Error compiling script (new function): %w", err)
	}
	return &Script{SHA: digest(body), Body: bytes.Clone(body), Flags: flags, main: main}, nil
}

func digest(b []byte) string {
	sum := sha1.Sum(b)
	return hex.EncodeToString(sum[:])
}

// cutShebang leaves the end of the first line in the source, so that lines keep their numbers.
func cutShebang(body string) (flags Flags, source string, err error) {
	if !strings.HasPrefix(body, "#!") {
		return flags, body, nil
	}
	line, _, ok := strings.Cut(body, "\n")
	if !ok {
		return flags, "", errors.New("ERR Invalid script shebang")
	}
	if strings.Count(line, `"`)%2 != 0 || strings.Count(line, "'")%2 != 0 {
		return flags, "", errors.New("ERR Invalid engine in script shebang")
	}
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line))
	if words[0] != "#!lua" {
		return flags, "", fmt.Errorf("ERR Unexpected engine in script shebang: %s", words[0])
	}
	for _, option := range words[1:] {
		names, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return flags, "", fmt.Errorf("ERR Unknown lua shebang option: %s", option)
		}
		if err := flags.add(names); err != nil {
			return flags, "", err
		}
	}
	flags.Declared = true
	return flags, body[len(line):], nil
}

func (f *Flags) add(names string) error {
	if names == "" {
		return nil
	}
	for name := range strings.SplitSeq(names, ",") {
		switch name {
		case "no-writes":
			f.NoWrites = true
		case "allow-oom":
			f.AllowOOM = true
		case "allow-stale", "no-cluster", "allow-cross-slot-keys": // these concern Redis's own replication and cluster
		default:
			return fmt.Errorf("ERR Unexpected flag in script shebang: %s", name)
		}
	}
	return nil
}
