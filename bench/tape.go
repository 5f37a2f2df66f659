//go:build linux

package main

import (
	"strconv"
	"time"
)

const (
	maxTapeCommands = 8 << 20 // about 600 MB; a turn that would need more is cut short
	firstTurn       = 4096    // commands, enough for a first guess at a server's rate
)

// A tape is a run of commands of one row, encoded and cut into batches.
type tape struct {
	bytes      []byte
	batches    []batch
	replyLines int
	http       bool // it holds requests, not commands
}

type batch struct {
	start, end int // in the tape's bytes
	commands   int
}

// record replaces what is on the tape with n new commands.
func (t *tape) record(r row, d *dataset, n, batchSize int) {
	*t = tape{bytes: t.bytes[:0], batches: t.batches[:0], replyLines: r.replyLines}
	for ; n > 0; n -= batchSize {
		b := batch{start: len(t.bytes), commands: min(n, batchSize)}
		for range b.commands {
			r.record(t, d)
		}
		b.end = len(t.bytes)
		t.batches = append(t.batches, b)
	}
}

// add encodes one command.
func (t *tape) add(args ...string) {
	t.bytes = appendLength(t.bytes, '*', len(args))
	for _, arg := range args {
		t.bytes = appendLength(t.bytes, '$', len(arg))
		t.bytes = append(append(t.bytes, arg...), "\r\n"...)
	}
}

func appendLength(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), "\r\n"...)
}

// batch returns the bytes of batch i, and the tally of the replies that it is owed.
func (t *tape) batch(i int) ([]byte, tally) {
	b := t.batches[i]
	return t.bytes[b.start:b.end], tally(b.commands * t.replyLines)
}

// nextTurn returns how many commands should last the given seconds, if n took so long.
func (r row) nextTurn(n int, took time.Duration, seconds float64) int {
	return max(r.affordable(firstTurn), int(min(perSecond(n, took)*seconds, maxTapeCommands)))
}
