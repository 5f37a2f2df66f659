package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/laurel/laurel/internal/number"
)

// A rowReader reads a RESP2 array of rows one at a time, where a client library would hold them all.
type rowReader struct {
	in    *bufio.Reader
	bytes []byte
	items [][]byte
}

// No item is longer than the longest value that a server takes.
const maxItemBytes = 512 << 20

// line returns a line's kind, its text, and the number that it is.
func (r *rowReader) line() (kind byte, text []byte, n int, err error) {
	line, err := r.in.ReadSlice('\n')
	if err != nil {
		return 0, nil, 0, cutOff(err)
	}
	kind, text = line[0], bytes.TrimSuffix(line[1:], []byte("\r\n"))
	v, ok := number.ParseInt(text)
	if kind == '-' {
		err = errors.New(string(text))
	} else if !ok {
		err = errUnexpected(kind, text)
	}
	return kind, text, int(v), err
}

var errHungUp = errors.New("the server hung up; run it again, and see its log if that fails too")

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

func errUnexpected(kind byte, text []byte) error {
	return fmt.Errorf("the server sent %.64q, which is no part of a row; check that it is Laurel, of this version", string(kind)+string(text))
}

func (r *rowReader) array() (length int, err error) {
	kind, text, length, err := r.line()
	if err == nil && (kind != '*' || length < 0) {
		err = errUnexpected(kind, text)
	}
	return length, err
}

// row returns the items of the next row, which last until the one after. A null is nil.
func (r *rowReader) row(items int) ([][]byte, error) {
	if n, err := r.array(); err != nil {
		return nil, err
	} else if n != items {
		return nil, errUnexpected('*', fmt.Append(nil, n))
	}
	r.bytes, r.items = r.bytes[:0], r.items[:0]
	for range items {
		kind, text, n, err := r.line()
		start := len(r.bytes)
		switch {
		case err != nil:
			return nil, err
		case kind == ':':
			r.bytes = append(r.bytes, text...)
		case kind != '$' || n < -1 || n > maxItemBytes:
			return nil, errUnexpected(kind, text)
		case n == -1:
			r.items = append(r.items, nil)
			continue
		default:
			r.bytes = slices.Grow(r.bytes, n+2)[:start+n]
			if _, err := io.ReadFull(r.in, r.bytes[start:start+n+2]); err != nil {
				return nil, cutOff(err)
			}
		}
		r.items = append(r.items, r.bytes[start:])
	}
	return r.items, nil
}
