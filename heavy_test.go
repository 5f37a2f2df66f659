package laurel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

func TestScanByPrefixVisitsOnlyMatchesAndMissesNone(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	const others, matches, count = 30_000, 3000, 10
	set := []string{"MSET"}
	for i := range others {
		set = append(set, fmt.Sprint("sales:7:", i), "x", fmt.Sprint("sales:77:", i%matches), "x")
	}
	c.do(set...)
	seen, steps := map[string]bool{}, 0
	for cursor := "0"; steps == 0 || cursor != "0"; steps++ {
		reply := c.do("SCAN", cursor, "MATCH", "sales:77:*", "COUNT", fmt.Sprint(count))
		cursor = reply.Items[0].Text
		if _, err := strconv.ParseUint(cursor, 10, 53); err != nil {
			t.Fatal(err)
		}
		// Keys come and go on the way, the next one to be returned among them.
		commands := [][]string{{"SET", fmt.Sprint("sales:77:new", steps), "x"}, {"DEL", fmt.Sprint("sales:77:new", steps-3)}}
		for _, key := range reply.Items[1].Items {
			if seen[key.Text] = true; steps%2 == 0 {
				commands = append(commands, []string{"DEL", key.Text})
			}
		}
		c.pipeline(commands...)
	}
	for i := range matches {
		if !seen[fmt.Sprint("sales:77:", i)] {
			t.Fatalf("the scan missed key %d", i)
		}
	}
	if steps > 2*matches/count {
		t.Fatalf("%d matches took %d steps", matches, steps)
	}
}

// The shortcut for a union into its own source must give what the long way does.
func TestAUnionIntoItsOwnSourceEqualsOneIntoAnotherKey(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	for _, rows := range []int{1, 6000} { // the larger is left for later
		for _, aggregate := range []string{"SUM", "MIN", "MAX"} {
			c.do("FLUSHALL")
			c.fill("board", "m", 20_000)
			c.fill("day", "m", rows)
			c.expect("ZADD extra 0.1 m0 0.7 new", ":2")
			c.expect("EXPIRE board 1000", ":1")
			for _, into := range []string{"other", "board"} {
				c.expect("ZUNIONSTORE "+into+" 3 board day extra WEIGHTS 1 0.1 -3 AGGREGATE "+aggregate, ":20001")
			}
			got := c.pipeline([]string{"ZRANGE", "board", "0", "-1", "WITHSCORES"}, []string{"ZRANGE", "other", "0", "-1", "WITHSCORES"})
			if !got[0].Equal(got[1]) {
				t.Fatalf("%s with %d rows: the two differ", aggregate, rows)
			}
			c.expect("TTL board", ":-1")
		}
	}
}

func TestInsertingAtOnePlaceKeepsAListInOrder(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	c.expect("RPUSH list first pivot last", ":3")
	var inserts [][]string
	var before, after []string
	for i := range 1500 {
		before, after = append(before, fmt.Sprint("b", i)), append(after, fmt.Sprint("a", i))
		inserts = append(inserts, []string{"LINSERT", "list", "BEFORE", "pivot", before[i]}, []string{"LINSERT", "list", "AFTER", "pivot", after[i]})
	}
	c.pipeline(inserts...)
	slices.Reverse(after)
	want := slices.Concat([]string{"first"}, before, []string{"pivot"}, after, []string{"last"})
	got := c.do("LRANGE", "list", "0", "-1").Items
	for i := range want {
		if len(got) != len(want) || got[i].Text != want[i] {
			t.Fatalf("element %d of %d is wrong", i, len(got))
		}
	}
}

func TestAPromisedSetHasTheFormThatReplayGivesIt(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	for _, key := range []string{"s1", "s2"} {
		members := []string{"SADD", key, "a", "b"}
		for i := range 5000 {
			members = append(members, fmt.Sprint(key, i))
		}
		c.do(members...)
	}
	c.expect("SINTERSTORE both s1 s2", ":2")
	c.expect("SADD both 5", ":1")
	c.expect("SMEMBERS both", `["a" "b" "5"]`)
}

func TestWorkLeftForLaterKeepsQuietWhenAsked(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	c.fill("board", "m", 50_000)
	for _, command := range []string{"SAVE", "ZRANGE board 0 -1", "ZUNIONSTORE copy 1 board"} {
		if err := c.SendRaw([]byte("CLIENT REPLY SKIP\r\n" + command + "\r\n")); err != nil {
			t.Fatal(err)
		}
		c.expect("PING", "+PONG")
	}
	c.expect("ZCARD copy", ":50000")
}

func TestALongScriptIsCompiledAheadAndKept(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	padding := "--" + strings.Repeat("x", 20_000) + "\n"
	replies := c.pipeline([]string{"EVAL", padding + "return 1", "0"}, []string{"EVAL", padding + "return (", "0"},
		[]string{"SCRIPT", "LOAD", padding + "return 2"}, []string{"EVAL", padding + "return 1", "0"})
	if replies[0].Text != "1" || !strings.HasPrefix(replies[1].Text, "ERR Error compiling") || replies[3].Text != "1" {
		t.Fatalf("got %v", replies)
	}
	c.expect("EVALSHA "+replies[2].Text+" 0", ":2")
}

func TestAClientBlockedOnAHeavyStoreIsServedBeforeLaterOnes(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	maker, waiter, wrongType, rival := connect(t, s), connect(t, s), connect(t, s), connect(t, s)
	maker.fill("board", "m", 30_000)
	if err := wrongType.Send("BLPOP", "built", "0"); err != nil {
		t.Fatal(err)
	}
	for range 10 {
		maker.do("DEL", "built")
		if err := waiter.Send("BZPOPMIN", "built", "0"); err != nil {
			t.Fatal(err)
		}
		eventually(t, "both are blocked", func() bool { return maker.reports("blocked_clients:2") })
		if err := maker.Send("ZUNIONSTORE", "built", "1", "board"); err != nil {
			t.Fatal(err)
		}
		popped := "[]"
		for popped == "[]" {
			popped = rival.do("ZPOPMIN", "built").String()
		}
		first, err1 := waiter.Receive()
		stored, err2 := maker.Receive()
		if first.String() != `["built" "m0" "0"]` || popped != `["m1" "1"]` || stored.Text != "30000" {
			t.Fatalf("the waiter got %v, its rival %v and the maker %v; %v, %v", first, popped, stored, err1, err2)
		}
	}
	maker.expect("ZUNIONSTORE built 2 board board", ":30000") // with only a waiter of another type
	maker.expect("ZREMRANGEBYRANK built 0 9999", ":10000")
}
