package tabular

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"
)

// records gives the wanted cells of each of a file's rows, as they were written.
type records struct {
	*scanner
	*layout
	o       *Options
	columns []string

	wanted  [][]byte
	literal []bool // the cell is a JSON number, which has one reading
	ascii   bool
	rank    []byte // if the file has a column of them

	narrowest, widest rowWidth // of the rows so far; the latter only of those that could show a shift
	audit             audit

	aliases []string
	rankKey string
	object  map[string]json.RawMessage
	met     []bool   // some object has had the column
	keys    []string // of the first object
	whole   bool     // some object was read to its end
}

func openRecords(src io.Reader, o *Options) (*records, error) {
	text, err := decode(src, o.Encoding)
	if err != nil {
		return nil, err
	}
	r := &records{o: o, columns: o.columns(), aliases: o.aliases()}
	if r.scanner, err = newScanner(text); err != nil {
		return nil, err
	} else if r.layout, err = findLayout(r.scanner, o); err != nil {
		return nil, err
	}
	r.separator, r.exported = r.splitAt, r.exported && !o.edited
	r.wanted, r.literal, r.met = make([][]byte, len(r.columns)), make([]bool, len(r.columns)), make([]bool, len(r.columns))
	return r, nil
}

// next moves to the next row that is not blank. It returns a malformed, io.EOF, or what ends the reading.
func (r *records) next() error {
	for {
		err := r.scan()
		if err != nil && !isMalformed(err) {
			return err
		} else if r.o.LastLine > 0 && r.line > r.o.LastLine {
			return io.EOF
		}
		// An export may hold the replacement character, since a player may choose it.
		if r.ascii = isASCII(r.raw); !r.ascii && !r.o.Verbatim && !isText(r.raw) && (!r.exported || r.o.Encoding != "" || !utf8.Valid(r.raw)) {
			return errEncoding(r.line)
		}
		switch {
		case r.line <= r.headerLine || r.line < r.o.FirstLine:
		case err != nil:
			return err
		case isBlank(r.cells):
		case r.json:
			return r.pickValues()
		default:
			return r.pickCells()
		}
	}
}

func (r *records) pickCells() error {
	if err := r.checkWidth(); err != nil {
		return err
	}
	if r.rank = nil; r.rankPlace >= 0 && r.rankPlace < len(r.cells) {
		r.rank = r.cells[r.rankPlace]
	}
	for i, place := range r.places {
		r.wanted[i] = r.cells[place]
	}
	return nil
}

func (r *records) pickValues() error {
	clear(r.object)
	if err := json.Unmarshal(r.cells[0], &r.object); err != nil || r.object == nil {
		return malformed("the line is not one whole JSON object, as each of JSON Lines must be")
	} else if r.keys == nil {
		r.keys = slices.Sorted(maps.Keys(r.object))
		if i := slices.IndexFunc(r.keys, isRank); i >= 0 {
			r.rankKey = r.keys[i]
		}
	}
	if r.rankKey != "" {
		r.rank = r.object[r.rankKey]
	}
	for i, name := range r.columns {
		value, err := r.valueOf(name, r.aliases[i])
		r.met[i], r.wanted[i], r.literal[i] = r.met[i] || value != nil, nil, false
		switch {
		case err != nil:
			return err
		case value == nil || string(value) == "null":
		case value[0] == '{' || value[0] == '[':
			return malformed(fmt.Sprintf("%q holds %.40s; it must be a string or a number", name, value))
		case value[0] != '"':
			r.wanted[i], r.literal[i] = value, true
		case !bytes.ContainsRune(value, '\\'):
			r.wanted[i] = value[1 : len(value)-1]
		default:
			var text string
			if json.Unmarshal(value, &text) != nil || !r.exported && !r.o.Verbatim && !isText([]byte(text)) {
				return malformed(fmt.Sprintf("%q holds an escape that is no character; mend it, or take it as U+FFFD with --verbatim", name))
			}
			r.wanted[i] = []byte(text)
		}
	}
	r.whole = true
	return nil
}

func (r *records) valueOf(name, alias string) (json.RawMessage, error) {
	if found, ok := r.object[alias]; ok {
		return found, nil
	}
	found, exact := r.object[name]
	if exact {
		return found, nil
	}
	for key, value := range r.object {
		if same := SameName(key, name); same && found != nil {
			return nil, malformed(fmt.Sprintf("two keys fit %q; spell the name as the file does", name))
		} else if same {
			found = value
		}
	}
	return found, nil
}

// checkKeys refuses a column that no object had, which would else pass for an empty one.
func (r *records) checkKeys() error {
	if i := slices.Index(r.met, false); r.whole && i >= 0 {
		return fmt.Errorf("no line has the key %q; the first has %.40q", r.columns[i], r.keys)
	}
	return nil
}
