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
	return slices.Collect(slices.Chunk(splitLines(stream), replyLines))
}

func splitLines(stream string) []string {
	return each(strings.Split(strings.TrimSuffix(stream, "\n"), "\n"), strings.TrimSpace)
}

// values returns the strings and integers in some lines, without their framing.
func values(lines []string) []string {
	var out []string
	for _, line := range lines {
		if !isLength(line) && !strings.HasPrefix(line, "*") {
			out = append(out, strings.TrimPrefix(line, ":"))
		}
	}
	return out
}

// interpret returns what a reply says, to be compared with the reply to another request.
func (r row) interpret(request string, reply []string) []string {
	if r.meaning == nil {
		return values(reply)
	}
	return r.meaning(values(splitLines(request)), values(reply))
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
