package cluster

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
)

// setting returns the entries of a batch that sets a key to a value of so many pieces.
func setting(key string, pieces int, term, number uint64) [][]byte {
	var b batch
	for range pieces * 4000 {
		b.add([]byte("\x01\x00\x03\x03set\x01" + key + "\x64" + strings.Repeat("v", 100)))
	}
	return slices.Collect(b.pieces(term, number))
}

func TestOnlyWholeBatchesOfTheirOwnTermAreApplied(t *testing.T) {
	e := engine.New(command.NewStore(slog.New(slog.DiscardHandler)))
	defer e.Store.Keys.Free()
	m := newNode(t.Context(), Config{}, e).machine
	three := setting("x", 3, 2, 2)
	for i, step := range []struct {
		what    string
		term    uint64
		entries [][]byte
		keys    int
	}{
		{"a batch", 1, setting("a", 1, 1, 1), 1},
		{"one that Raft logged in a later term", 2, setting("x", 1, 1, 2), 1},
		{"one after a gap", 2, setting("x", 1, 2, 3), 1},
		{"one again", 2, setting("x", 1, 2, 1), 1},
		{"one that lacks a piece", 2, [][]byte{three[0], three[2]}, 1},
		{"one whose leader died", 2, three[:2], 1},
		{"the next leader's, in pieces", 3, setting("b", 3, 3, 2), 2},
	} {
		for _, entry := range step.entries {
			must(t, m.take(decodePiece(entry), &raft.Log{Index: uint64(i), Term: step.term}))
		}
		if got := e.Store.Keys.Len(); got != step.keys || m.number.Load() != uint64(step.keys) {
			t.Fatalf("after %s there are %d keys and %d batches, want %d", step.what, got, m.number.Load(), step.keys)
		}
	}
}

func TestLostPositionStaysLost(t *testing.T) {
	l := newLedger()
	lost := l.Append([]byte("x"))
	if !l.abandon() {
		t.Error("a write was given up, and the data still counts as clean")
	}
	next := l.Confirm()
	l.cut(nil)
	l.commit()
	if l.Holds(lost) || !errors.Is(l.Wait(lost), errUnknown) || l.Wait(next) != nil {
		t.Errorf("the lost position gives %v, and the next %v", l.Wait(lost), l.Wait(next))
	}
	if l.abandon() {
		t.Error("only reads were given up, and the data counts as changed")
	}
}
