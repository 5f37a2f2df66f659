package keyspace

import (
	"testing"

	"github.com/laurel/laurel/internal/board"
)

func TestUntendedPassesOverBoardsThatWaitForTheLeader(t *testing.T) {
	const day = 86_400_000
	var k Keyspace
	defer k.Free()
	stripe, m := &k[0], &board.Moment{Now: day}
	shard := stripe.Shard(0)
	for name, text := range map[string]string{"waiting": `{"period":{"every":"hour"}}`, "sweeping": `{"dedupe":"2h"}`} {
		def, err := board.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		shard.Set([]byte(name), Value{}, OfBoard(board.New(m, def)))
	}
	key := []byte("sweeping")
	v := shard.Get(key)
	if err := v.Board().Submit(m, &board.Submission{Member: key, Score: []byte("1"), ID: key}, new(board.Result)); err != nil {
		t.Fatal(err)
	}
	m.Begin(2 * day)
	for _, want := range []string{"sweeping", ""} {
		shard.Rearm(key, &v)
		_, alarmed, _ := stripe.Alarmed(m.Now)
		if _, untended, _ := stripe.Untended(m.Now); string(untended) != want || string(alarmed) != "waiting" {
			t.Errorf("%q is untended and %q alarmed, want %q and waiting", untended, alarmed, want)
		}
		_, _ = v.Board().Tend(m)
	}
}
