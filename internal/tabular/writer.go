package tabular

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// A Column holds text, which anyone may have chosen, or else numbers.
type Column struct {
	Name string
	Text bool
}

// A Writer writes rows as they come. Nothing is sure to be out until Flush.
type Writer struct {
	out     *bufio.Writer
	columns []Column
	keys    [][]byte // in JSON Lines, what goes before each cell
}

const bufferBytes = 64 << 10

// NewWriter starts a file in a format, CSV or JSONLines.
func NewWriter(w io.Writer, format string, columns []Column) (*Writer, error) {
	t := &Writer{out: bufio.NewWriterSize(w, bufferBytes), columns: columns}
	switch format {
	case CSV:
		var header []byte
		for _, c := range columns {
			header = append(appendCSV(header, []byte(c.Name)), ',')
		}
		return t, t.endLine(header)
	case JSONLines:
		before := "{"
		for _, c := range columns {
			t.keys, before = append(t.keys, append(appendJSON([]byte(before), []byte(c.Name)), ':')), ","
		}
		return t, nil
	}
	return nil, fmt.Errorf("%.64q is not a format; use %s or %s", format, CSV, JSONLines)
}

// Write adds a row, which has a cell for each column. A nil cell is empty in CSV, and null in JSON.
func (w *Writer) Write(cells [][]byte) error {
	if len(cells) != len(w.columns) {
		return fmt.Errorf("a row has %d cells for %d columns, so the board was replaced meanwhile; export it again", len(cells), len(w.columns))
	}
	line := w.out.AvailableBuffer()
	if w.keys == nil {
		for i, cell := range cells {
			if w.columns[i].Text {
				line = append(appendCSV(line, cell), ',')
			} else {
				line = append(append(line, cell...), ',')
			}
		}
		return w.endLine(line)
	}
	for i, cell := range cells {
		switch line = append(line, w.keys[i]...); {
		case cell == nil:
			line = append(line, "null"...)
		case w.columns[i].Text || !endsInDigit(cell): // JSON has no number for a sorted set's inf
			line = appendJSON(line, cell)
		default:
			line = append(line, cell...)
		}
	}
	return w.endLine(append(line, "},"...))
}

// endLine writes a line, whose last comma becomes its end.
func (w *Writer) endLine(line []byte) error {
	_, err := w.out.Write(append(line[:max(len(line)-1, 0)], '\n'))
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func isDigit(c byte) bool       { return c-'0' <= 9 }
func endsInDigit(b []byte) bool { return len(b) > 0 && isDigit(b[len(b)-1]) }

// appendCSV quotes whatever a reader might split or trim, with any separator.
func appendCSV(b, text []byte) []byte {
	quoted := len(trim(text)) != len(text) || slices.ContainsFunc(text, func(c byte) bool {
		return c < ' ' || c == '"' || c == ',' || c == ';' || c == '|'
	})
	if quoted {
		b = append(b, '"')
	}
	if needsGuard(text) {
		b = append(b, guard)
	}
	if !quoted {
		return append(b, text...)
	}
	for _, c := range text {
		if b = append(b, c); c == '"' {
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func appendJSON(b, text []byte) []byte {
	if slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf }) {
		quoted, _ := json.Marshal(string(text))
		return append(b, quoted...)
	}
	return append(append(append(b, '"'), text...), '"')
}
