//go:build integration

package integration

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var fullMigration = flag.Bool("full-migration", false, "migrate ten million members and a million keys, and report the time and memory")

func TestMigrateWhileTheSourceChanges(t *testing.T) {
	zset, list := filling("ZADD k", 3000, "#", "m#"), filling("RPUSH k", 3000, "e#")
	for name, c := range map[string]struct {
		value  []string
		before string // the command that the change comes just before
		nth    int
		change string
	}{
		"a small key is deleted":        {[]string{"SET", "k", "v"}, "GET", 1, "DEL k"},
		"a small key changes type":      {[]string{"SADD", "k", "v"}, "SSCAN", 1, "SET k v"},
		"a small key grows large":       {[]string{"RPUSH", "k", "v"}, "LRANGE", 1, join(list)},
		"a large key expires":           {zset, "ZSCAN", 4, "PEXPIREAT k 1"},
		"a large key changes type":      {zset, "ZSCAN", 4, "SET k v"},
		"a large key gets a deadline":   {zset, "ZSCAN", 4, "PEXPIREAT k " + farOff},
		"a large list shifts":           {list, "LRANGE", 4, "LMOVE k k RIGHT LEFT"},
		"a large string is overwritten": {[]string{"SET", "k", strings.Repeat("a", 1<<20)}, "GETRANGE", 3, "SET k " + strings.Repeat("b", 1<<20)},
		"a key moves to a new database": {zset, "ZSCAN", 4, "MOVE k 7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, laurel := startRedis(t), startLaurel(t, serveFlags{})
			dial(t, source).all(c.value)
			g := newGate(t, source, c.before, c.nth)
			p := laurel.migrate(g.addr)
			g.meanwhile(p, func() { dial(t, source).lines(c.change) })
			p.wantFindings()
			wantSameContents(t, laurel, source)
		})
	}
}

func TestMigrateSparesAKeyThatIsMadeMeanwhile(t *testing.T) {
	for before, members := range map[string]int{"ZRANGE": 3, "ZSCAN": 3000} {
		for _, c := range []struct{ rule, make, check, want string }{
			{"", "ZADD k 1 own", "ZCARD k", ":1"},
			{"max", "ZADD k 99 m1", "ZMSCORE k m1 m2", `["99" "2"]`},
			{"replace", "LB.CREATE k", "TYPE k", "+board"},
		} {
			t.Run(before+c.rule, func(t *testing.T) {
				t.Parallel()
				source, laurel := startRedis(t), startLaurel(t, serveFlags{})
				dial(t, source).all(filling("ZADD k", members, "#", "m#"))
				g := newGate(t, source, before, 1)
				p := laurel.migrate(g.addr, "--merge="+c.rule)
				g.meanwhile(p, func() { dial(t, laurel).lines(c.make) })
				p.wantExit(map[string]int{"": 2, "max": 0, "replace": 2}[c.rule])
				dial(t, laurel).want(c.check, c.want)
				dial(t, laurel).want("DBSIZE", ":1")
			})
		}
	}
}

func TestMigrateThatIsKilledLeavesNoHalfOfAKey(t *testing.T) {
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(filling("RPUSH k", 5000, "#"))
	g, l := newGate(t, source, "LRANGE", 5), dial(t, laurel)
	p := laurel.migrate(g.addr)
	g.meanwhile(p, func() {
		waitUntil(t, "some has arrived", func() bool { return l.do("DBSIZE").Text == "1" })
		p.kill()
	})
	l.want("EXISTS k", ":0")
	staged := l.do("RANDOMKEY").Text
	if left, _ := strconv.Atoi(l.do("TTL", staged).Text); left < 1 || left > 60 {
		t.Errorf("%q has %d s to live, want up to a minute", staged, left)
	}
	laurel.migrate(source.addr).wantFindings()
	l.do("DEL", staged)
	wantSameContents(t, laurel, source)
}

func TestMigrateStopsIfItsStagedValueIsLost(t *testing.T) {
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(filling("RPUSH k", 5000, "#"))
	g, l := newGate(t, source, "LRANGE", 5), dial(t, laurel)
	p := laurel.migrate(g.addr)
	g.meanwhile(p, func() {
		waitUntil(t, "some has arrived", func() bool { return l.do("DBSIZE").Text == "1" })
		l.lines("FLUSHALL")
	})
	p.wantFailure("stalled")
	l.want("DBSIZE", ":0")
}

func TestMigrateIntoAFullServer(t *testing.T) {
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(everyKind(10)...)
	dial(t, laurel).lines("CONFIG SET maxmemory 1")
	laurel.migrate(source.addr).wantFailure("Laurel at "+laurel.addr, "OOM")
	dial(t, laurel).lines("CONFIG SET maxmemory 0")
	laurel.migrate(source.addr).wantFindings()
}

func TestMigrateWhileAnApplicationWritesToBoth(t *testing.T) {
	for rule, writes := range map[string][]string{
		"max":     {"ZADD big GT N m#", "ZADD z# GT N ann", "HSET profiles new# N", "SADD seen N"},
		"replace": {"ZINCRBY big 1 m#", "ZREM big m#", "INCR count#", "HINCRBY profiles f# 1", "RPUSH log# N", "DEL z#"},
	} {
		t.Run(rule, func(t *testing.T) {
			source, laurel := startRedis(t), startLaurel(t, serveFlags{fsync: "everysec"})
			s, l, random := dial(t, source), dial(t, laurel), newRand(*firstSeed)
			s.all(filling("ZADD big", 30_000, "#", "m#"), filling("HSET profiles", 5000, "f#", "#"), filling("MSET", 500, "count#", "#"))
			for i := range 500 {
				s.lines(fmt.Sprintf("ZADD z%d 500 ann 1 bo", i), fmt.Sprintf("RPUSH log%d a b", i))
			}
			p := laurel.migrate(source.addr, "--merge", rule)
			for ; !p.exited(); time.Sleep(200 * time.Microsecond) {
				line := strings.NewReplacer("#", fmt.Sprint(random.IntN(500)), " N", fmt.Sprint(" ", random.IntN(1000))).Replace(writes[random.IntN(len(writes))])
				s.lines(line)
				l.lines(line)
			}
			wantPrinted(t, p.stdout(), "Compared")
			got, wrong := contents(t, laurel), 0
			for key, want := range contents(t, source) {
				if got[key] != want {
					wrong++
				}
			}
			// An increment that is held up between the two sides while its key is last mended counts twice.
			if most := map[string]int{"max": 0, "replace": 2}[rule]; wrong > most {
				t.Errorf("%d keys differ, want at most %d; it printed %s", wrong, most, clip(p.stdout()))
			}
			laurel.migrate(source.addr, "--merge", rule).wantFindings()
			wantSameContents(t, laurel, source)
		})
	}
}

func TestMigrateAtFullSize(t *testing.T) {
	if !*fullMigration {
		t.Skip("needs -full-migration, a few minutes and 3 GB")
	}
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	s, l, random := dial(t, source), dial(t, laurel), newRand(*firstSeed)
	for thousand := range 10_000 {
		args := []string{"ZADD", "season"}
		for i := range 1000 {
			args = append(args, strconv.Itoa(random.IntN(1e9)), fmt.Sprint("player:", thousand*1000+i))
		}
		s.all(args)
	}
	for thousand := range 1000 {
		commands := [][]string{{"SELECT", strconv.Itoa(thousand % 4)}}
		for i := range 1000 {
			commands = append(commands, smallKey(thousand*1000+i)...)
		}
		s.all(commands...)
	}
	s.lines("SELECT 0", "CONFIG SET slowlog-log-slower-than 10000", "SLOWLOG RESET")

	start, copied := time.Now(), time.Duration(0)
	p := laurel.migrate(source.addr)
	for ; !p.exited(); time.Sleep(50 * time.Millisecond) {
		if copied == 0 && p.stdout() != "" {
			copied = time.Since(start)
		}
	}
	p.wantFindings()
	t.Logf("%scopied in %v, compared by %v; %v of CPU; peak memory %d MiB; %s commands took the source over 10 ms", p.stdout(), copied, time.Since(start),
		p.cmd.ProcessState.UserTime()+p.cmd.ProcessState.SystemTime(), p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10, s.do("SLOWLOG", "LEN").Text)
	l.want("ZCARD season", ":10000000")
	l.want("ZRANGE season 5000000 5000009 WITHSCORES", s.do("ZRANGE", "season", "5000000", "5000009", "WITHSCORES").String())

	l.lines("ZREM season player:7654321")
	p = laurel.migrate(source.addr, "--verify-only")
	<-p.done
	p.wantFindings(`different: db 0 "season": member "player:7654321" is only in the source`)
}
