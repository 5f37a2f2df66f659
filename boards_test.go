package laurel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/page"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func withManualClock(disk *memfs.FS) Config {
	config := onDisk(disk)
	config.Clock = ClockManual
	return config
}

// each sends a command for each number below n, with that in place of every #.
func (c client) each(n int, command string) {
	c.t.Helper()
	var commands [][]string
	for i := range n {
		commands = append(commands, strings.Fields(strings.ReplaceAll(command, "#", fmt.Sprint(i))))
	}
	if reply := c.pipeline(commands...)[n-1].String(); reply[0] == '-' {
		c.t.Fatal(reply)
	}
}

// blockOn sends a command, and once it is blocked returns a function that waits for its reply.
func blockOn(t *testing.T, s *Server, command string) func() string {
	c, before := connect(t, s), s.engine.Store.Stats().Blocked
	if err := c.SendRaw(testclient.Encode(strings.Fields(command))); err != nil {
		t.Fatal(err)
	}
	eventually(t, command+" blocks", func() bool { return s.engine.Store.Stats().Blocked > before })
	return func() string {
		reply, err := c.Receive()
		if err != nil {
			t.Fatal(err)
		}
		return reply.String()
	}
}

func TestWatchWaitsUntilTheTopChanges(t *testing.T) {
	s := start(t, withManualClock(memfs.New()))
	c := connect(t, s)
	c.expect("LB.CLOCK 2027-01-02T12:00:00Z", "+OK")
	for _, step := range []struct{ quiet, change, want string }{
		{"SET other 1", "ZADD b 1 ann", `[[:1 "ann" "1"]]`},
		{"ZADD b 0 bo", "DEL b", `[]`},
		{`LB.CREATE b {"period":{"every":"day"}}`, "LB.SUBMIT b ann 5", `[[:1 "ann" "5"]]`},
		{"LB.SUBMIT b bo 4", "LB.HIDE b ann", `[[:1 "bo" "4"]]`},
		{"LB.SUBMIT b ann 9", "LB.CLOCK 2027-01-03T00:00:00Z", `[]`}, // only the timer sees that the day has ended
		{"LB.SET b ann 1 PERIOD previous", "LB.SUBMIT b cy 1", `[[:1 "cy" "1"]]`},
		{"LB.SUBMIT b cy 0", "FLUSHALL", `[]`},
	} {
		version := c.do("LB.WATCH", "b", "0", "COUNT", "1").Items[0].Text
		reply := blockOn(t, s, "LB.WATCH b "+version+" COUNT 1 BLOCK 0")
		c.do(strings.Fields(step.quiet)...)
		c.expect("LB.WATCH b "+version+" COUNT 1 BLOCK 5", "*-1")
		c.do(strings.Fields(step.change)...)
		if got := reply(); !strings.HasSuffix(got, `" `+step.want+"]") {
			t.Fatalf("after %s the watcher gets %s, want %s", step.change, got, step.want)
		}
	}
}

func TestWatchTimesOutOnABusyBoard(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	c := connect(t, s)
	c.expect("LB.CREATE b", "+OK")
	c.do("LB.SUBMIT", "b", "ann", "1e9")
	reply := blockOn(t, s, "LB.WATCH b "+c.do("LB.WATCH", "b", "0", "COUNT", "1").Items[0].Text+" COUNT 1 BLOCK 300")
	got := make(chan string, 1)
	go func() { got <- reply() }()
	for i := 0; len(got) == 0; i++ {
		c.do("LB.SUBMIT", "b", "bo", fmt.Sprint(i))
	}
	if got := <-got; got != "*-1" {
		t.Fatal(got)
	}
}

func TestPeriodsWaitsForTheNextToClose(t *testing.T) {
	s := start(t, withManualClock(memfs.New()))
	c := connect(t, s)
	c.expect("LB.CLOCK 2027-01-02T12:00:00Z", "+OK")
	c.expect(`LB.CREATE b {"period":{"every":"day","grace":"1h"}}`, "+OK")
	reply := blockOn(t, s, "LB.PERIODS b BLOCK 0")
	c.do("LB.SUBMIT", "b", "ann", "1")
	c.expect("LB.CLOCK 2027-01-03T00:30:00Z", "+OK")
	c.expect("LB.PERIODS b BLOCK 5", "[]")
	c.expect("LB.CLOCK 2027-01-03T01:00:00Z", "+OK")
	if got := reply(); got != `[["2027-01-02" "2027-01-02T00:00:00Z" "2027-01-03T00:00:00Z" :1]]` {
		t.Fatal(got)
	}
}

// A transaction writes a score and a profile together, so no read may see them differ.
func TestProfilesAreReadAtTheSameMomentAsTheirRows(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	connect(t, s).expect(`LB.CREATE b {"keep":"last","profile":"p:{member}"}`, "+OK")
	var clients sync.WaitGroup
	for i := range 4 {
		writer, reader := connect(t, s), connect(t, s)
		clients.Go(func() {
			for n := range 200 {
				member, score := fmt.Sprint("m", (n+i)%20), fmt.Sprint(n)
				writer.pipeline([]string{"MULTI"}, []string{"LB.SUBMIT", "b", member, score}, []string{"HSET", "p:" + member, "n", score},
					[]string{"SADD", "friends", member}, []string{"EXEC"}, []string{"HSET", "p:" + member, "x", ""}, []string{"HDEL", "p:" + member, "x"})
			}
		})
		clients.Go(func() {
			read := strings.Fields([]string{"LB.TOP b COUNT 20 WITHPROFILE", "LB.AMONG b SET friends WITHPROFILE"}[i%2])
			for range 200 {
				replies := reader.pipeline(read, []string{"MULTI"}, read, []string{"EXEC"})
				for _, row := range slices.Concat(replies[0].Items, replies[3].Items[0].Items) {
					if row.Items[3].Items[1].Text != row.Items[2].Text {
						t.Error(row)
					}
				}
			}
		})
	}
	clients.Wait()
}

// The snapshot and the crash fall in the middle of work that is done in slices, and writes race it.
func TestUnfinishedWorkSurvivesACrash(t *testing.T) {
	const members = 6000
	before := page.InUse()
	for _, work := range []string{
		"LB.CLOCK 2027-01-03T00:00:00Z", `LB.ALTER b {"ranks":"dense","windows":{"x":{"calendar":"month","combine":"best"}}}`,
		`LB.ALTER b {"max_size":10}`, "LB.LOAD b z", "LB.LOAD b bad",
	} {
		disk := memfs.New()
		s := start(t, withManualClock(disk))
		c, other := connect(t, s), connect(t, s)
		c.expect("LB.CLOCK 2027-01-02T12:00:00Z", "+OK")
		c.expect(`LB.CREATE b {"period":{"every":"day"},"publish":"1d","segments":["s"],"windows":{"w":{"last":2,"combine":"sum","weights":[2,1]}}}`, "+OK")
		c.each(members, "LB.SUBMIT b m# # SEGMENT s a")
		c.fill("z", "z", members)
		c.fill("bad", "z", members)
		c.do("ZADD", "bad", "-0.5", "last")
		var racing sync.WaitGroup
		racing.Go(func() { c.pipeline(strings.Fields(work), []string{"LB.COUNT", "b", "WINDOW", "w"}) })
		for i := range 3 {
			other.expect("SAVE", "+OK")
			other.do("LB.SUBMIT", "b", fmt.Sprint("m", i), "9999", "SEGMENT", "s", "b")
			other.do("LB.REMOVE", "b", fmt.Sprint("m", 100+i), "PERIOD", "2027-01-02")
		}
		racing.Wait()
		read := func(c client) (all string) {
			for _, view := range []string{"", "WINDOW w", "WINDOW w SEGMENT s a", "WINDOW w PUBLISHED", "WINDOW x"} {
				all += c.do(strings.Fields("LB.EXPORT b WITHTIME " + view)...).String()
			}
			return all
		}
		want := read(c)
		disk = disk.Crash(rand.New(rand.NewPCG(1, 1)))
		s.Close()
		s = start(t, withManualClock(disk))
		if got := read(connect(t, s)); got != want || strings.Contains(got, `"z0"`) != (work == "LB.LOAD b z") {
			t.Fatalf("%s: after a restart\n got %.300s\nwant %.300s", work, got, want)
		}
		s.Close()
	}
	eventually(t, "every page is free", func() bool { return page.InUse() <= before })
}

func TestReplayReadsNoTimeZone(t *testing.T) {
	disk := memfs.New()
	s := start(t, withManualClock(disk))
	c := connect(t, s)
	c.expect("LB.CLOCK 2027-01-02T12:00:00Z", "+OK")
	c.expect(`LB.CREATE b {"keep":"sum","period":{"every":"day","zone":"Asia/Thimphu","history":3},"windows":{"w":{"calendar":"week"}}}`, "+OK")
	c.expect("LB.SUBMIT b ann 1 AT 2027-01-01T17:59:00Z BACKFILL", "[:1")
	c.expect("LB.SUBMIT b bo 1", "[:1")
	c.expect("LB.CLOCK 2027-01-04T12:00:00Z", "+OK")
	want := fmt.Sprint(c.do("LB.PERIODS", "b"), c.do("LB.PERIODS", "b", "WINDOW", "w"))
	disk = disk.Crash(rand.New(rand.NewPCG(1, 1)))
	s.Close()

	zone, _ := calendar.LoadZone("Asia/Thimphu")
	other, _ := calendar.LoadZone("America/Lima")
	was := *zone
	*zone = *other
	s = start(t, withManualClock(disk))
	c = connect(t, s)
	got := fmt.Sprint(c.do("LB.PERIODS", "b"), c.do("LB.PERIODS", "b", "WINDOW", "w"))
	s.Close()
	if *zone = was; got != want || !strings.Contains(got, `["2027-01-01" "2026-12-31T18:00:00Z"`) {
		t.Fatalf("with other zone data\n got %s\nwant %s", got, want)
	}
}

func TestExportIsOnePictureThoughTheBoardChanges(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	c, exporter := connect(t, s), connect(t, s)
	c.expect(`LB.CREATE b {"segments":["s"],"tiers":[{"name":"top","top":"50%"}]}`, "+OK")
	c.each(9000, "LB.SUBMIT b m# # SEGMENT s a META "+strings.Repeat("x", 1000))
	c.expect("LB.HIDE b m77", ":1")
	view := " SEGMENT s a WITHTIER WITHMETA WITHPERCENTILE"
	want := c.do(strings.Fields("LB.TOP b COUNT 10000" + view)...).String()
	if err := exporter.SendRaw(testclient.Encode(strings.Fields("LB.EXPORT b" + view))); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the export has begun", func() bool { return strings.Contains(c.do("INFO", "commandstats").Text, "lb.export") })
	c.each(9000, "LB.SUBMIT b m# 9# SEGMENT s b")
	c.expect("DEL b", ":1")
	if got, err := exporter.Receive(); err != nil || got.String() != want {
		t.Fatalf("the export is %.200s, %v", got, err)
	}
}

func TestBoardLimits(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	c.expect(`LB.CREATE b {"segments":["s"],"period":{"every":"day"}}`, "+OK")
	long := func(n int) string { return strings.Repeat("x", n) }
	windows := func(n int) (all string) {
		for i := range n {
			all += fmt.Sprintf(`,"w%d":{"last":1,"combine":"sum"}`, i)
		}
		return `LB.ALTER b {"windows":{` + all[1:] + "}}"
	}
	for limit, commands := range map[int][]func(int) string{
		1024: {
			func(n int) string { return "LB.SUBMIT b " + long(n) + " 1" },
			func(n int) string { return "LB.SUBMIT b ann 1 ID " + long(n) },
			func(n int) string { return "LB.MOVE b ann s " + long(n) },
		},
		4096:    {func(n int) string { return "LB.SET b ann 1 META " + long(n) }},
		10_000:  {func(n int) string { return fmt.Sprint("LB.TOP b COUNT ", n) }, func(n int) string { return fmt.Sprint("LB.QUANTILES b ", n) }},
		100_000: {func(n int) string { return fmt.Sprint("LB.AMONG b SELF ann MEMBERS ", n, strings.Repeat(" ann", n)) }},
		400:     {func(n int) string { return fmt.Sprintf(`LB.ALTER b {"windows":{"w0":{"last":%d,"combine":"sum"}}}`, n) }},
		16:      {windows},
	} {
		for _, command := range commands {
			at, past := c.do(strings.Fields(command(limit))...).String(), c.do(strings.Fields(command(limit+1))...).String()
			if at[0] == '-' || !strings.HasPrefix(past, "-ERR") || !strings.Contains(past, fmt.Sprint(limit)) {
				t.Errorf("%.30s: at %d %.100s, and past it %.100s", command(1), limit, at, past)
			}
		}
	}
}

func TestAWritersCommandsReplay(t *testing.T) {
	disk := memfs.New()
	config := withManualClock(disk)
	config.Password, config.WritePassword = "admin", "writer"
	s := start(t, config)
	admin, writer := connect(t, s), connect(t, s)
	admin.expect("AUTH admin", "+OK")
	writer.expect("AUTH writer", "+OK")
	admin.expect("LB.CLOCK 2030-06-03T10:30:00Z", "+OK")
	writer.expect(`LB.CREATE b {"period":{"every":"hour"}}`, "+OK")
	writer.each(2, "LB.SUBMIT b m# 1 VERBOSE")
	writer.expect("LB.REMOVE b m0 PERIOD 2030-06-03T10:00Z", ":1")
	admin.expect("LB.CLOCK 2030-06-03T11:30:00Z", "+OK")
	writer.expect("LB.REMOVE b m1 PERIOD 2030-06-03T10:00Z", "-NOPERM")
	connect(t, start(t, withManualClock(disk.Crash(rand.New(rand.NewPCG(1, 1)))))).expect("LB.TOP b PERIOD previous", `[[:1 "m1" "1"]]`)
}

func TestADefinitionThatCouldNotBeReadBackIsRefused(t *testing.T) {
	var tiers []string
	for i := range 50 {
		tiers = append(tiers, fmt.Sprintf(`{"name":"%s%d","top":1}`, strings.Repeat("<", 1000), i))
	}
	connect(t, start(t, onDisk(memfs.New()))).expect(`LB.CREATE b {"tiers":[`+strings.Join(tiers, ",")+"]}", "-ERR a definition may have at most")
}

func TestExportsAreFewAndGoFirstWhenMemoryIsShort(t *testing.T) {
	s := start(t, onDisk(memfs.New()))
	c := connect(t, s)
	c.fill("z", strings.Repeat("m", 1000), 30_000)
	var exporters []client
	for i := range 4 {
		exporters = append(exporters, connect(t, s))
		if err := exporters[i].SendRaw(testclient.Encode([]string{"LB.EXPORT", "z"})); err != nil {
			t.Fatal(err)
		}
	}
	eventually(t, "all have begun", func() bool { return strings.Contains(c.do("INFO", "commandstats").Text, "lb.export:calls=4") })
	c.expect("LB.EXPORT z", "-RATELIMIT")
	c.expect("CONFIG SET maxmemory 1", "+OK")
	for _, e := range exporters {
		if _, err := e.Receive(); err == nil {
			t.Fatal("an export went on")
		}
	}
	c.expect("CONFIG SET maxmemory 0", "+OK")
	eventually(t, "there is room for another", func() bool { return len(c.do("LB.EXPORT", "z").Items) == 30_000 })
}
