package command

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/keyspace"
)

func TestLongTrimLeavesTheTimerForOtherBoards(t *testing.T) {
	const day = 24 * 60 * 60 * 1000
	store := NewStore(slog.New(slog.DiscardHandler))
	defer store.Keys.Free()
	s := store.NewSession()
	run := func(line string) {
		calls := make([]Call, 1)
		calls[0].Args = bytes.Fields([]byte(line))
		s.Plan(&calls[0], nil)
		s.Begin(day, keyspace.AllStripes, nil)
		s.Run(calls)
		if s.End(); s.Out.Buf[0] == '-' {
			t.Fatalf("%s: %s", line, s.Out.Buf)
		}
		s.Out.Buf = nil
	}
	stripe, neighbour := keyspace.StripeOf([]byte("long")), "daily"
	for i := 0; keyspace.StripeOf([]byte(neighbour)) != stripe; i++ {
		neighbour = fmt.Sprint("daily", i)
	}
	run("LB.CREATE " + neighbour + ` {"period":{"every":"day"}}`)
	run("LB.CREATE long")
	for i := range 3000 {
		run(fmt.Sprint("LB.SUBMIT long m", i, " ", i))
	}
	run(`LB.ALTER long {"max_size":1}`)

	tend := func() (record string, more bool) {
		s.Begin(2*day, keyspace.AllStripes, nil)
		more = s.Tend(stripe)
		logged, _ := s.End()
		return string(logged), more
	}
	record, more := tend()
	if !strings.Contains(record, neighbour) || !more {
		t.Fatalf("the first turn logged %q, and more is due: %v", record, more)
	}
	for more {
		_, more = tend()
	}
	if v := store.Keys[stripe].Shard(0).Peek([]byte("long")); v.Board().Current(s.moment()).Rows != 1 {
		t.Fatal("the timer did not finish the trim")
	}
}
