package script

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// A jsonDecoder reads what cjson does, which is not quite JSON: strings are any bytes, and numbers are C's.
type jsonDecoder struct {
	*jsonOptions
	c    call
	text string
	next int // offset

	// The last token.
	start   int
	kind    string     // cjson's name for it, or else what is wrong with it
	literal lua.LValue // or nil
}

var jsonPunctuation = [256]string{
	'{': "T_OBJ_BEGIN", '}': "T_OBJ_END", '[': "T_ARR_BEGIN", ']': "T_ARR_END", ':': "T_COLON", ',': "T_COMMA", 0: "T_END",
}

func jsonDecode(c call, options *jsonOptions) int {
	d := jsonDecoder{jsonOptions: options, c: c, text: c.text(1)}
	if len(d.text) >= 2 && (d.text[0] == 0 || d.text[1] == 0) {
		panic(c.errorf("JSON parser does not support UTF-16 or UTF-32"))
	}
	d.scan()
	v := d.value(1)
	d.scan()
	d.expect("T_END", "the end")
	return c.give(v)
}

func (d *jsonDecoder) expect(kind, description string) {
	if d.kind != kind {
		panic(d.c.errorf("Expected %s but found %s at character %d", description, d.kind, d.start+1))
	}
}

// value reads the value that starts with the last token.
func (d *jsonDecoder) value(depth int) lua.LValue {
	if d.literal != nil {
		return d.literal
	}
	isList := d.kind == "T_ARR_BEGIN"
	end, afterItem := "T_ARR_END", "comma or array end"
	if !isList {
		d.expect("T_OBJ_BEGIN", "value")
		end, afterItem = "T_OBJ_END", "comma or object end"
	}
	if depth > min(d.decodeDepth, maxDataDepth) {
		panic(d.c.errorf("Found too many nested data structures (%d) at character %d", depth, d.next))
	}
	t := newTable(0)
	if d.scan(); d.kind == end {
		return t
	}
	for i := 1; ; i++ {
		if isList {
			d.c.setAt(t, i, d.value(depth+1))
		} else {
			t.RawSet(d.key(), d.value(depth+1))
		}
		if d.scan(); d.kind == end {
			return t
		}
		d.expect("T_COMMA", afterItem)
		d.scan()
	}
}

func (d *jsonDecoder) key() lua.LValue {
	d.expect("T_STRING", "object key string")
	key := d.literal
	d.scan()
	d.expect("T_COLON", "colon")
	d.scan()
	return key
}

// peek returns the byte at an offset, and zero past the end.
func (d *jsonDecoder) peek(i int) byte {
	if i < len(d.text) {
		return d.text[i]
	}
	return 0
}

func (d *jsonDecoder) scan() {
	d.c.r.step()
	for strings.IndexByte(" \t\r\n", d.peek(d.next)) >= 0 {
		d.next++
	}
	d.start, d.literal = d.next, nil
	switch first, rest := d.peek(d.next), d.text[d.next:]; {
	case jsonPunctuation[first] != "":
		d.accept(jsonPunctuation[first], nil, 1)
	case first == '"':
		d.scanString()
	case strings.HasPrefix(rest, "true"):
		d.accept("T_BOOLEAN", lua.LTrue, len("true"))
	case strings.HasPrefix(rest, "false"):
		d.accept("T_BOOLEAN", lua.LFalse, len("false"))
	case strings.HasPrefix(rest, "null"):
		d.accept("T_NULL", jsonNull, len("null"))
	default:
		d.scanNumber(rest)
	}
}

func (d *jsonDecoder) accept(kind string, literal lua.LValue, size int) {
	d.kind, d.literal, d.next = kind, literal, d.next+size
}

var (
	// cNumber is what strtod takes from the start of a text.
	cNumber = regexp.MustCompile(`^(?i)[-+]?(inf(inity)?|nan|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[-+]?\d+)?|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)`)
	// onlyCNumber is the start of one that JSON forbids.
	onlyCNumber = regexp.MustCompile(`^(?i)(\+|-?(inf|nan|0[x\d]))`)
)

func (d *jsonDecoder) scanNumber(rest string) {
	plain := isDigit(rest[0]) || rest[0] == '-'
	if d.kind = "invalid number"; !plain {
		if d.decodeInvalid == "off" || !onlyCNumber.MatchString(rest) {
			d.kind = "invalid token"
			return
		}
	} else if d.decodeInvalid == "off" && onlyCNumber.MatchString(rest) {
		return
	}
	if end := strings.IndexAny(rest, ",]}\x00"+spaces); end >= 0 {
		rest = rest[:end]
	}
	f, ok := parseNumber(rest)
	if !ok {
		rest = cNumber.FindString(rest)
		f, ok = parseNumber(rest)
	}
	if ok {
		d.accept("T_NUMBER", lua.LNumber(f), len(rest))
	}
}

func (d *jsonDecoder) scanString() {
	var b []byte
	for d.next++; ; {
		from := d.next
		for char := d.peek(from); char != '"' && char != '\\' && char != 0; char = d.peek(d.next) {
			d.next++
		}
		plain := d.text[from:d.next]
		if d.peek(d.next) == '"' {
			if b != nil {
				d.c.r.spend(len(b) + len(plain))
				plain = string(b) + plain
			}
			d.accept("T_STRING", lua.LString(plain), 1)
			return
		}
		char, size, problem := d.escape()
		if problem != "" {
			d.kind, d.start = problem, d.next
			return
		}
		b = utf8.AppendRune(append(d.c.r.grow(b, len(plain)+utf8.UTFMax), plain...), char)
		d.next += size
	}
}

func (d *jsonDecoder) escape() (char rune, size int, problem string) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	const unitSize = len(`\u0000`)
	if d.peek(d.next) == 0 {
		return 0, 0, "unexpected end of string"
	}
	letter := d.peek(d.next + 1)
	if i := strings.IndexByte(letters, letter); i >= 0 {
		return rune(meanings[i]), 2, ""
	}
	if letter != 'u' {
		return 0, 0, "invalid escape code"
	}
	unit := func(i int) (rune, bool) {
		if i+unitSize > len(d.text) || d.text[i:i+2] != `\u` {
			return 0, false
		}
		v, err := strconv.ParseUint(d.text[i+2:i+unitSize], 16, 16)
		return rune(v), err == nil
	}
	char, ok := unit(d.next)
	if size = unitSize; ok && utf16.IsSurrogate(char) {
		low, _ := unit(d.next + unitSize)
		char, size = utf16.DecodeRune(char, low), 2*unitSize
		ok = char != utf8.RuneError
	}
	if !ok {
		return 0, 0, "invalid unicode escape code"
	}
	return char, size, ""
}
