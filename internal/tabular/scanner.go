package tabular

import (
	"bytes"
	"errors"
	"io"
)

// A quote that is never closed must not take the rest of the file into memory.
const maxRecordBytes = 1 << 20

// A scanner cuts text into records. Unlike encoding/csv it takes a bare CR for a
// line's end, leaves line ends within quotes as they are, and bounds a record.
type scanner struct {
	src       io.Reader // nil once it has ended
	buf, rest []byte
	separator byte // zero where a line is one cell
	nextLine  int

	// The latest record.
	line     int
	raw      []byte
	cells    [][]byte
	unquoted []byte
}

// A malformed is what is wrong with one record. Scanning can go on after it.
type malformed string

func (m malformed) Error() string { return string(m) }

func isMalformed(err error) bool {
	_, ok := errors.AsType[malformed](err)
	return ok
}

const (
	errOpenQuote  = malformed(`a quote is never closed; close it, or write it as "" within quotes`)
	errStrayQuote = malformed(`text follows a closing quote; put the whole cell in quotes, and write those within it as ""`)
)

var errMore = errors.New("the record may go on")

func newScanner(src io.Reader) (*scanner, error) {
	s := &scanner{src: src, buf: make([]byte, maxRecordBytes), nextLine: 1}
	return s, s.fill()
}

func (s *scanner) fill() error {
	n := copy(s.buf, s.rest)
	for n < len(s.buf) && s.src != nil {
		read, err := s.src.Read(s.buf[n:])
		if n += read; errors.Is(err, io.EOF) {
			s.src = nil
		} else if err != nil {
			return err
		}
	}
	s.rest = s.buf[:n]
	return nil
}

// ahead returns a scanner of the text that is in memory, which leaves this one as it is.
func (s *scanner) ahead(separator byte) *scanner {
	return &scanner{rest: s.rest, separator: separator, nextLine: s.nextLine}
}

// scan reads the next record, or returns io.EOF.
func (s *scanner) scan() error {
	for {
		if len(s.rest) == 0 && s.src == nil {
			return io.EOF
		}
		s.line = s.nextLine
		end, err := s.split()
		if err == nil || !errors.Is(err, errMore) {
			s.raw, s.rest = s.rest[:end], s.rest[end:]
			return err
		}
		if s.nextLine = s.line; len(s.rest) == len(s.buf) {
			return Fault{Line: s.line, Problem: "the row is longer than 1 MiB; look for a quote that is never closed"}
		} else if err := s.fill(); err != nil {
			return err
		}
	}
}

// split finds a record's cells, without the spaces around them, and returns its length.
func (s *scanner) split() (end int, err error) {
	b, separator := s.rest, s.separator
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for i := 0; ; i++ {
		var cell []byte
		if i = skipSpaces(b, i); i < len(b) && b[i] == '"' && separator != 0 {
			if cell, i = s.unquote(i + 1); cell == nil {
				err = errOpenQuote
			}
			i = skipSpaces(b, i)
		}
		start := i
		for i < len(b) && b[i] != '\n' && b[i] != '\r' && (b[i] != separator || separator == 0) {
			i++
		}
		if cell == nil {
			for cell = b[start:i]; len(cell) > 0 && cell[len(cell)-1] == ' '; {
				cell = cell[:len(cell)-1]
			}
		} else if i > start {
			err = errStrayQuote
		}
		s.cells = append(s.cells, cell)
		switch {
		case i+1 >= len(b) && s.src != nil: // an LF may follow a CR, or a quote a quote
			return 0, errMore
		case i == len(b):
			return i, err
		case b[i] != separator:
			if s.nextLine++; b[i] == '\r' && i+1 < len(b) && b[i+1] == '\n' {
				i++
			}
			return i + 1, err
		}
	}
}

func skipSpaces(b []byte, i int) int {
	for i < len(b) && b[i] == ' ' {
		i++
	}
	return i
}

// unquote returns a quoted cell, or nil if it has no end, and where the text goes on.
func (s *scanner) unquote(from int) (cell []byte, next int) {
	b, start := s.rest, len(s.unquoted)
	for i := from; ; i++ {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return nil, len(b)
		}
		s.unquoted, i = append(s.unquoted, b[i:i+n+1]...), i+n+1
		if i == len(b) || b[i] != '"' {
			cell = s.unquoted[start : len(s.unquoted)-1]
			s.nextLine += bytes.Count(cell, []byte("\n")) + bytes.Count(cell, []byte("\r")) - bytes.Count(cell, []byte("\r\n"))
			return cell, i
		}
	}
}
