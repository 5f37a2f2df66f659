//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A tally is the number of lines of reply that a connection is still owed.
//
// Parsing replies would make the load slower than the server. But all replies to
// a row have the same number of lines, and only errors hold a space, so two
// vectorised scans do the job, wherever the reads happen to cut the stream.
type tally int

// count takes the lines that end in chunk off the tally.
func (t *tally) count(chunk []byte) error {
	if before, _, found := bytes.Cut(chunk, []byte(" ")); found {
		line, _, _ := bytes.Cut(chunk[bytes.LastIndexByte(before, '\n')+1:], []byte("\r"))
		return fmt.Errorf("error reply %q", line)
	}
	if *t -= tally(bytes.Count(chunk, []byte("\n"))); *t < 0 {
		return errors.New("the replies have more lines than the row expects")
	}
	return nil
}

// splitReplies cuts a stream that a tally has passed into replies, and those into lines.
func splitReplies(stream string, replyLines int) [][]string {
	lines := strings.Split(strings.TrimSuffix(stream, "\n"), "\n")
	return slices.Collect(slices.Chunk(each(lines, strings.TrimSpace), replyLines))
}

// sameLine lets servers print one score in two ways, and so with two lengths.
func sameLine(a, b string) bool {
	if a == b || isLength(a) && isLength(b) {
		return true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && x == y
}

func isLength(line string) bool {
	return strings.HasPrefix(line, "$") && line != "$-1"
}
