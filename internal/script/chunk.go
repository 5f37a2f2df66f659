package script

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// maxSourceBytes bounds the syntax tree, which can be a hundred times the size of its source.
const maxSourceBytes = 4 << 20

// A chunk is what errors need to know about one piece of compiled source.
type chunk struct {
	source string // "@name" or "=name", or else the text itself
	sites  []site
}

// A site is an operation that may fail. All that the interpreter tells of a
// failure's place is a line number, so the rewriter gives the nth site line -n.
type site struct {
	line     int
	operands []variable
}

// A variable is where an operand came from, such as local 'x'. The zero value is no variable.
type variable struct{ kind, name string }

func (ch *chunk) site(line int) site {
	if line < 0 {
		return ch.sites[-line-1]
	}
	return site{line: line}
}

func (s site) operand(i int) variable {
	if i < 0 || i >= len(s.operands) {
		return variable{}
	}
	return s.operands[i]
}

// name is how Lua's messages refer to the chunk.
func (ch *chunk) name() string {
	const maxName, maxQuoted = 59, 43
	if strings.HasPrefix(ch.source, "@") || strings.HasPrefix(ch.source, "=") {
		return ch.source[1:min(len(ch.source), 1+maxName)]
	}
	start := ch.source[:min(len(ch.source), maxQuoted)]
	if end := strings.IndexAny(start, "\r\n"); end >= 0 {
		start = start[:end]
	}
	if len(start) < len(ch.source) {
		start += "..."
	}
	return `[string "` + start + `"]`
}

// A syntaxError is a fault in source, at a line or a site.
type syntaxError struct {
	line    int
	message string
}

func (e syntaxError) Error() string { return e.message }

func compile(text, source string) (*lua.LFunction, error) {
	ch := &chunk{source: source}
	main, err := ch.compile(text)
	if err != nil {
		e := reword(err, text)
		return nil, fmt.Errorf("%s:%d: %s", ch.name(), ch.site(e.line).line, e.message)
	}
	// The globals need no face here, since the rewriter lets nothing assign to one.
	return &lua.LFunction{Proto: main, Env: globals}, nil
}

func (ch *chunk) compile(text string) (main *lua.FunctionProto, err error) {
	if len(text) > maxSourceBytes {
		return nil, fmt.Errorf("chunk is longer than %d bytes", maxSourceBytes)
	}
	defer func() {
		if p := recover(); p != nil {
			if err, _ = p.(error); err == nil {
				err = fmt.Errorf("%v", p)
			}
		}
	}()
	tree, err := parse.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	w := newRewriter(ch)
	if main, err = lua.Compile(w.main(tree), ""); err != nil {
		return nil, err
	}
	main.IsVarArg &^= lua.VarArgNeedsArg // or each run would build a table that nothing can name
	w.link(main, &lua.LUserData{Value: ch})
	return main, nil
}

// chunkOf returns the chunk that link left after a function's constants.
func chunkOf(f *lua.LFunction) *chunk {
	return f.Proto.Constants[len(f.Proto.Constants)-1].(*lua.LUserData).Value.(*chunk)
}

// syntaxWords gives Lua's words for gopher-lua's.
var syntaxWords = map[string]string{
	"syntax error":                  "unexpected symbol",
	"Invalid token":                 "unexpected symbol",
	"Invalid '~' token":             "unexpected symbol",
	"parse error":                   "'=' expected",
	"illegal hexadecimal number":    "malformed number",
	"unterminated string":           "unfinished string",
	"unterminated multiline string": "unfinished long string",
	"invalid multiline comment":     "unfinished long comment",
	"invalid multiline string":      "invalid long string delimiter",
}

func reword(err error, text string) syntaxError {
	if e, ok := errors.AsType[syntaxError](err); ok {
		return e
	}
	if e, ok := errors.AsType[*lua.CompileError](err); ok {
		return syntaxError{e.Line, e.Message}
	}
	e, ok := errors.AsType[*parse.Error](err)
	if !ok {
		return syntaxError{1, err.Error()}
	}
	line, message, token := e.Pos.Line, e.Message, e.Token
	if line == parse.EOF {
		line, token = 1+strings.Count(text, "\n"), "<eof>"
	}
	if words, ok := syntaxWords[message]; ok {
		message = words
	}
	return syntaxError{line, fmt.Sprintf("%s near '%s'", message, token)}
}
