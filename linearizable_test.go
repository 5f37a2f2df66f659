package laurel

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

// The model follows one member, x, through three sorted sets. Unions also take
// in a large set, which makes them heavy; zero means that a set has no x.
type scores [3]int

type operation struct {
	kind string
	a, b int
}

func (o operation) commands() [][]string {
	a, b := fmt.Sprint("k", o.a), fmt.Sprint("k", o.b)
	return map[string][][]string{
		"add":    {{"ZINCRBY", a, "1", "x"}},
		"read":   {{"ZSCORE", a, "x"}},
		"remove": {{"ZREM", a, "x"}},
		"union":  {{"ZUNIONSTORE", a, "2", b, "large", "AGGREGATE", "MAX"}},
		"both":   {{"MULTI"}, {"ZINCRBY", a, "1", "x"}, {"ZINCRBY", b, "1", "x"}, {"EXEC"}},
		"script": {{"EVAL", "redis.call('ZINCRBY', ARGV[1], 1, 'x') return redis.call('ZINCRBY', KEYS[1], 1, 'x')", "1", b, a}},
		"pop":    {{"BZPOPMAX", fmt.Sprint("queue", o.a), "0.002"}},
		"push":   {{"ZINCRBY", fmt.Sprint("queue", o.a), "1", "x"}},
	}[o.kind]
}

type state struct{ sets, queues scores }

func (o operation) step(s state) (next state, reply int) {
	switch o.kind {
	case "add":
		s.sets[o.a]++
		reply = s.sets[o.a]
	case "read":
		reply = s.sets[o.a]
	case "remove":
		reply, s.sets[o.a] = min(s.sets[o.a], 1), 0
	case "union":
		s.sets[o.a] = s.sets[o.b]
		reply = largeRows + min(s.sets[o.a], 1)
	case "both", "script":
		s.sets[o.a]++
		s.sets[o.b]++
		reply = s.sets[o.b]
	case "pop":
		reply, s.queues[o.a] = s.queues[o.a], 0
	case "push":
		s.queues[o.a]++
		reply = s.queues[o.a]
	}
	return s, reply
}

const largeRows = 4200

func TestHistoriesAreLinearizable(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	connect(t, s).fill("large", "m", largeRows)
	kinds := []string{"add", "add", "add", "read", "read", "read", "both", "script", "remove", "union", "pop", "push"}
	var clock atomic.Int64
	var mu sync.Mutex
	var history []porcupine.Operation
	var clients sync.WaitGroup
	for id := range 5 {
		c, rng := connect(t, s), rand.New(rand.NewPCG(1, uint64(id)))
		clients.Go(func() {
			for step := range 600 {
				o := operation{kinds[rng.IntN(len(kinds))], rng.IntN(3), rng.IntN(3)}
				called := clock.Add(1)
				replies := c.pipeline(o.commands()...)
				returned := clock.Add(1)
				last := replies[len(replies)-1]
				if n := len(last.Items); n > 0 {
					last = last.Items[n-1]
				}
				reply, _ := strconv.Atoi(last.Text)
				mu.Lock()
				history = append(history, porcupine.Operation{ClientId: id, Input: o, Call: called, Output: reply, Return: returned})
				mu.Unlock()
				if step%100 == 0 {
					c.do("BGSAVE")
				}
			}
		})
	}
	clients.Wait()
	model := porcupine.Model{
		Init: func() any { return state{} },
		Step: func(s, input, output any) (bool, any) {
			next, reply := input.(operation).step(s.(state))
			return reply == output, next
		},
	}
	if result := porcupine.CheckOperationsTimeout(model, history, time.Minute); result != porcupine.Ok {
		t.Fatalf("a history of %d operations is %s", len(history), result)
	}
	history[len(history)/2].Output = -1
	if porcupine.CheckOperationsTimeout(model, history, time.Minute) != porcupine.Illegal {
		t.Fatal("the check passes a wrong reply")
	}
}
