//go:build integration

package integration

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/laurel/laurel/internal/testclient"
)

// The model follows one member, x, through three sorted sets. Zero means that a set has no x.
type tallies [3]int

// An operation's step changes the model, and returns the numbers that its last reply must have.
type operation struct {
	commands [][]string
	writes   bool
	step     func(*tallies) []int
}

const (
	crowdRows  = 4200 // enough to make a union heavy, so that it finishes after its turn
	addOther   = `return redis.call('ZINCRBY', KEYS[1], (redis.call('ZSCORE', KEYS[2], 'x') or 0) % 1000 + 1, 'x')`
	largeBytes = 1200 << 10 // three of Raft's entries
)

var (
	largeValue = strings.Repeat("v", largeBytes)
	readAll    = operation{
		commands: [][]string{{"MULTI"}, {"ZSCORE", "k0", "x"}, {"ZSCORE", "k1", "x"}, {"ZSCORE", "k2", "x"}, {"EXEC"}},
		step:     func(s *tallies) []int { return s[:] },
	}
	didNotRun = regexp.MustCompile(`^(READONLY|LOADING|MASTERDOWN|EXECABORT) `)
)

func randomOperation(rng *rand.Rand, writes bool) operation {
	a, b, n := rng.IntN(3), rng.IntN(3), 1+rng.IntN(1000)
	keyA, keyB := fmt.Sprint("k", a), fmt.Sprint("k", b)
	addA, addB := []string{"ZINCRBY", keyA, strconv.Itoa(n), "x"}, []string{"ZINCRBY", keyB, strconv.Itoa(n), "x"}
	add := func(s *tallies, key, n int) int { s[key] += n; return s[key] }
	switch pick := rng.IntN(400); {
	case pick < 50:
		return readAll
	case pick < 130 || !writes:
		return operation{[][]string{{"ZSCORE", keyA, "x"}}, false, func(s *tallies) []int { return []int{s[a]} }}
	case pick < 230:
		return operation{[][]string{addA}, true, func(s *tallies) []int { return []int{add(s, a, n)} }}
	case pick < 310:
		return operation{[][]string{{"MULTI"}, addA, addB, {"EXEC"}}, true, func(s *tallies) []int { return []int{add(s, a, n), add(s, b, n)} }}
	case pick < 390:
		return operation{[][]string{{"EVAL", addOther, "2", keyA, keyB}}, true, func(s *tallies) []int { return []int{add(s, a, s[b]%1000+1)} }}
	case pick < 398:
		return operation{[][]string{{"ZUNIONSTORE", keyA, "2", keyB, "crowd", "AGGREGATE", "MAX"}}, true, func(s *tallies) []int {
			s[a] = s[b]
			return []int{crowdRows + min(s[a], 1)}
		}}
	default:
		return operation{[][]string{{"MULTI"}, addA, {"SET", keyA + ":large", largeValue}, addB, {"EXEC"}}, true, func(s *tallies) []int {
			return []int{add(s, a, n), 0, add(s, b, n)}
		}}
	}
}

// A history is what the leaders' clients asked and were told since the last check.
type history struct {
	t       *testing.T
	began   time.Time
	initial tallies
	written atomic.Int64 // when the latest write to be answered was sent

	mu                sync.Mutex
	operations        []porcupine.Operation
	answered, unknown int // in all
}

func (h *history) now() int64 { return int64(time.Since(h.began)) }

// asLeader returns a connection if the node says that it leads. The node closes it when that ceases to be so.
func asLeader(addr string) *testclient.Conn {
	conn, err := testclient.Dial(addr)
	if err != nil {
		return nil
	} else if r, err := conn.Do("ROLE"); err != nil || len(r.Items) == 0 || r.Items[0].Text != "master" {
		conn.Close()
		return nil
	}
	return conn
}

// attend is a client that stays with one node, and uses it whenever it claims to lead. So an
// old leader and a new one both have clients. It never gives up on a reply, however late.
func (h *history) attend(ctx context.Context, id int, addr string, next func() operation) {
	for rest(ctx, 10*time.Millisecond) {
		if conn := asLeader(addr); conn != nil {
			for ok := true; ok && ctx.Err() == nil; {
				_, ok = h.run(conn, id, next())
			}
			conn.Close()
		}
	}
}

// run records an operation, and reports whether it was answered.
func (h *history) run(conn *testclient.Conn, id int, o operation) (numbers []int, ok bool) {
	record := porcupine.Operation{ClientId: id, Input: o, Call: h.now(), Return: math.MaxInt64}
	var last reply
	err := conn.SendRaw(testclient.Encode(o.commands...))
	for i := 0; i < len(o.commands) && err == nil; i++ {
		last, err = conn.Receive()
	}
	switch {
	case os.IsTimeout(err):
		h.t.Errorf("%s got no reply, and its connection stayed open", clip(o.commands))
	case err != nil && !o.writes, last.Kind == testclient.Error && didNotRun.MatchString(last.Text):
		return nil, false
	case err == nil:
		if numbers = []int{number(last)}; last.Kind == testclient.Array {
			numbers = nil
			for _, item := range last.Items {
				numbers = append(numbers, number(item))
			}
		}
		record.Output, record.Return = numbers, h.now()
		if last.Kind == testclient.Error {
			h.t.Errorf("%s = %s", clip(o.commands), last)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.operations = append(h.operations, record); err != nil {
		h.unknown++
	} else if h.answered++; o.writes {
		h.written.Store(max(h.written.Load(), record.Call))
	}
	return numbers, err == nil
}

func number(r reply) int {
	n, _ := strconv.Atoi(r.Text) // 0 for a null or an OK
	return n
}

// check ends the history with a read of everything, from which the next one starts. The
// clients have stopped. A write with no answer has been kept or lost for good by then,
// since its connection closed only as its leader fell, and a later one answers the read.
func (h *history) check(c *trio) {
	h.t.Helper()
	var final []int
	waitUntil(h.t, "the leader answers a read", func() (ok bool) {
		if conn := asLeader(c.settle().addr); conn != nil {
			defer conn.Close()
			final, ok = h.run(conn, 0, readAll)
		}
		return ok
	})
	model := porcupine.Model{
		Init: func() any { return h.initial },
		Step: func(state, input, output any) (bool, any) {
			s := state.(tallies)
			want := input.(operation).step(&s)
			return output == nil || slices.Equal(want, output.([]int)), s // one that was lost fits at the very end
		},
		DescribeOperation: func(input, output any) string { return fmt.Sprint(clip(input.(operation).commands), " = ", output) },
	}
	if result, info := porcupine.CheckOperationsVerbose(model, h.operations, patience); result != porcupine.Ok {
		picture, err := os.CreateTemp("", "laurel-history-*.html")
		must(h.t, err)
		defer picture.Close()
		must(h.t, porcupine.Visualize(model, info, picture))
		h.t.Fatalf("Porcupine finds a history of %d operations %s; see %s", len(h.operations), result, picture.Name())
	}
	h.initial, h.operations = tallies(final), nil
}

// rest reports whether it lasted, and ctx did not end.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
