package laurel

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/page"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

var (
	digestSeeds = flag.Uint64("digest-seeds", 2, "how many random histories of each kind to digest")
	digestSeed  = flag.Uint64("digest-seed", 0, "the first of their seeds")
)

// sums are by database and key.
type sums map[string]uint64

func sumsOf(t *testing.T, e *engine.Engine, p *keyspace.Picture, now int64) sums {
	t.Helper()
	all := sums{}
	if err := e.Digest(t.Context(), p, now, nil, func(db int, key []byte, sum uint64) { all[fmt.Sprint(db, " ", string(key))] = sum }); err != nil {
		t.Fatal(err)
	}
	return all
}

func (s sums) differences(other sums) (keys []string) {
	both := maps.Clone(s)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return s[key] == other[key] })
}

// A digested is a server with a manual clock, whose digest can be compared with that of its disk.
type digested struct {
	client
	t      *testing.T
	server *Server
	disk   *memfs.FS
}

func startDigested(t *testing.T) *digested {
	before := page.InUse()
	t.Cleanup(func() { eventually(t, "every page is free", func() bool { return page.InUse() <= before }) })
	d := &digested{t: t, disk: memfs.New()}
	config := onDisk(d.disk)
	config.Clock = ClockManual
	d.server = start(t, config)
	d.client = connect(t, d.server)
	return d
}

func (d *digested) sums() sums {
	e := d.server.engine
	return sumsOf(d.t, e, e.Picture(func() {}), e.Store.Clock.Last())
}

// check takes a picture and cuts the power at one moment, and compares their digests after something else has been done.
func (d *digested) check(meanwhile func()) {
	d.t.Helper()
	var now int64
	var err error
	var disk *memfs.FS
	live := d.server.engine
	picture := live.Picture(func() {
		now, err = live.Store.Clock.Last(), d.server.journal.Wait(d.server.journal.Cut())
		disk = d.disk.Crash(rand.New(rand.NewPCG(uint64(now), 0)))
	})
	meanwhile()
	want := sumsOf(d.t, live, picture, now)

	// It is no server, whose timer would go on from where the log ends.
	config := onDisk(disk)
	e := engine.New(command.NewStore(config.Logger))
	defer e.Store.Keys.Free()
	j, openErr := journal.Open(config.journalOptions(), func(r *journal.SnapshotReader) error { return e.Restore(r) }, e.Replayer())
	if err = errors.Join(err, openErr); err != nil {
		d.t.Fatal(err)
	}
	defer j.Close()
	if keys := want.differences(sumsOf(d.t, e, e.Picture(func() {}), now)); len(keys) > 0 {
		d.t.Fatalf("after recovery, the sums of %q differ", keys)
	}
}

func (d *digested) save() { d.expect("SAVE", "+OK") }

func eachDigestSeed(t *testing.T, perSeed uint64, run func(d *digested, seed uint64)) {
	for seed := *digestSeed; seed < *digestSeed+*digestSeeds*perSeed; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { run(startDigested(t), seed) })
	}
}

// Pictures and snapshots fall among promises and loads, and stay open while the keys change.
func TestDigestSurvivesRecoveryOfAnyWrites(t *testing.T) {
	eachDigestSeed(t, 1, func(d *digested, seed uint64) {
		members := []string{"SADD", "bigset"}
		for i := range 4200 {
			members = append(members, fmt.Sprint("m", i))
		}
		d.expect("LB.CLOCK 1000000", "+OK")
		d.do(members...)
		d.fill("big", "m", 4200)
		d.do("LB.CREATE", "b0", boardForm)
		for round := range uint64(3) {
			var clients sync.WaitGroup
			for i := range uint64(2) {
				c, rng := connect(d.t, d.server), rand.New(rand.NewPCG(seed, 2*round+i))
				clients.Go(func() {
					for step := range uint64(30) {
						c.pipeline(randomWrite(rng), randomWrite(rng), randomWrite(rng), randomWrite(rng), []string{"LB.CLOCK", fmt.Sprint(1000000 + 30*round + step)})
					}
				})
			}
			d.do("DBSIZE")
			if round == 1 {
				d.check(d.save)
			} else {
				d.check(clients.Wait)
			}
			clients.Wait()
		}
		if seed%2 == 1 {
			d.check(func() { d.expect("FLUSHALL", "+OK") })
		}
	})
}

func TestDigestSurvivesRecoveryOfAnyBoard(t *testing.T) {
	eachDigestSeed(t, 4, func(d *digested, seed uint64) {
		dice := newBoardDice(seed)
		dice.model.Unranked = true // it only tells the dice what there is
		send := func(commands ...[]string) {
			for i := range d.pipeline(commands...) {
				dice.model.Do(commands[i]...)
			}
		}
		dice.crowd = min(dice.crowd, 300) // the model is slow with more, and package board tests work in slices
		send(dice.opening()...)
		for round := range 4 {
			if round%2 == 1 {
				send(dice.crowdWrites()...)
			}
			for range 50 {
				send(dice.command())
			}
			send(dice.burst()[:1]...)
			if dice.oneIn(3) {
				d.save()
			}
			d.check(func() { send(dice.burst()...) })
		}
	})
}

// Each case is two histories that differ in one thing.
func TestDigestShowsEveryDifference(t *testing.T) {
	const b = `LB.CREATE k {"period":{"every":"manual"},"windows":{"w":{"last":2,"combine":"sum"}},"segments":["s"]};LB.SUBMIT k a 1;`
	d := startDigested(t)
	d.expect("LB.CLOCK 1000000", "+OK")
	var pairs strings.Builder
	for i := range 200 {
		fmt.Fprint(&pairs, " ", i, " m", i)
	}
	long := pairs.String()
	for _, each := range [][3]string{
		{"SET k", "a", "b"}, {"SET k a", "", "EX 9"}, {"SET k a EX", "8", "9"}, {"SET k a;", "PING", "DEL k"}, {"", "SADD k a", "RPUSH k a"},
		{"ZADD k", "1 a", "2 a"}, {"ZADD k", "1 a", "1 b"}, {"ZADD k" + long, "0.5 m9", "0.25 m9"}, {"HSET k" + long, "9 a", "9 b"},
		{"HSET k", "a bc", "ab c"}, {"SADD k", "a b", "a c"}, {"RPUSH k", "a b", "b a"}, {"RPUSH k", "a", "a a"}, {"RPUSH k", "ab c", "a bc"},
		{b + "LB.SUBMIT k", "b 1", "c 1"}, {b + "LB.SUBMIT k b", "1", "2"}, {b + "LB.SUBMIT k b 1 META", "x", "y"}, {b + "LB.SUBMIT k b 1 ID", "x", "y"},
		{b + "LB.SUBMIT k b 1 AT", "1000001", "1000002"}, {b + "LB.MOVE k", "a s x", "a s y"}, {b + "LB.MOVE k", "b s x", "b s y"},
		{b + "LB.HIDE k", "a", "b"}, {b + "LB.REMOVE k", "a", "b"}, {b + "LB.ERASE", "a", "b"}, {b + "LB.ALTER k", "{}", `{"public":true}`},
		{b, "PING", "LB.CLOSE k 1"}, {b + "LB.CLOSE k 1;", "PING", "LB.SEAL k 1"}, {b + "LB.IMPORT k", "f 0 ROWS a 0", "g 0 ROWS a 0"},
		{b + `LB.ALTER k {"rate":{"max":9,"per":"1m"}};`, "PING", "LB.SUBMIT k a 0"},
	} {
		var results [2]sums
		for i, ending := range each[1:] {
			var commands [][]string
			for line := range strings.SplitSeq("FLUSHALL;SET other 1;LB.CREATE board;"+each[0]+" "+ending, ";") {
				commands = append(commands, strings.Fields(line))
			}
			if replies := fmt.Sprint(d.pipeline(commands...)); strings.Contains(replies, "ERR") {
				t.Fatalf("%q gives %s", commands, replies)
			}
			results[i] = d.sums()
		}
		if keys := results[0].differences(results[1]); !slices.Equal(keys, []string{"0 k"}) {
			t.Errorf("%.200q: the sums of %q differ, want only that of k", each, keys)
		}
	}
}

func TestDigestIgnoresHowAValueCameAbout(t *testing.T) {
	d := startDigested(t)
	d.fill("shrunk", "m", 300)
	d.expect("ZREMRANGEBYRANK shrunk 100 -1", ":200")
	d.fill("small", "m", 100)
	d.pipeline([]string{"RPUSH", "pushed", "a", "b", "c"}, []string{"LPUSH", "inserted", "c", "a"}, []string{"LINSERT", "inserted", "AFTER", "a", "b"})
	if s := d.sums(); s["0 shrunk"] != s["0 small"] || s["0 pushed"] != s["0 inserted"] || s["0 small"] == s["0 pushed"] {
		t.Errorf("the sums are %v", s)
	}
}

func TestDigestVisitsOnlyWhatItShould(t *testing.T) {
	d := startDigested(t)
	d.expect("LB.CLOCK 1000", "+OK")
	d.pipeline([]string{"SET", "due", "1", "PXAT", "2000"}, []string{"SET", "overdue", "1", "PXAT", "1999"}, []string{"SET", "unwanted", "1"})
	e := d.server.engine
	var visited []string
	visit := func(_ int, key []byte, _ uint64) { visited = append(visited, string(key)) }
	err := e.Digest(t.Context(), e.Picture(func() {}), 2000, func(_ int, key []byte) bool { return string(key) != "unwanted" }, visit)
	if err != nil || !slices.Equal(visited, []string{"due"}) {
		t.Errorf("it visited %q, with the error %v", visited, err)
	}

	// It stops within a value, and still closes the picture.
	d.fill("big", "m", 2000)
	d.pipeline([]string{"LB.CREATE", "board"}, []string{"LB.LOAD", "board", "big"})
	for _, name := range []string{"big", "board"} {
		ctx, cancel := context.WithCancel(t.Context())
		visited = nil
		err = e.Digest(ctx, e.Picture(func() {}), 2000, func(_ int, key []byte) bool {
			if string(key) == name {
				cancel()
			}
			return string(key) == name
		}, visit)
		if cancel(); !errors.Is(err, context.Canceled) || visited != nil {
			t.Errorf("when cancelled in %s it visited %q, with the error %v", name, visited, err)
		}
	}
}

// Whether a union is made in place decides a set's order, so it must not depend on the memory that the sets take, which differs between replicas.
func TestUnionOrderIgnoresMemory(t *testing.T) {
	d := startDigested(t)
	add := func(key, prefix string, n int) {
		args := []string{"SADD", key}
		for i := range n {
			args = append(args, fmt.Sprint(prefix, i))
		}
		d.do(args...)
	}
	add("other", "o", 700)
	add("wide", "m", 600)
	d.pipeline([]string{"SADD", "wide", strings.Repeat("x", 1<<20)}, []string{"SUNIONSTORE", "wide", "other", "wide"})
	if first := d.do("SMEMBERS", "wide").Items[0].Text; first != "o0" {
		t.Errorf("the union starts with %.20q, want o0", first)
	}
}
