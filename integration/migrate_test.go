//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

const (
	farOff      = "4102444800123"
	leastRights = "~* +@read +@connection +@transaction +info +time" // as the manual gives them
)

// everyKind makes small and large values of each type, with awkward names and contents.
func everyKind(smallKeys int) [][]string {
	commands := [][]string{
		{"SET", "", ""},
		{"SET", "\x00\xff\r\n\x1b[2J", "\x00\xff\r\n"},
		{"SET", "{}{tag}", "007"},
		{"SET", "forever", "x", "PXAT", "9223372036854775807"},
		{"ZADD", "scores", "inf", "top", "-inf", "bottom", "0.1", "", "1e300", "nx", "5e-324", "\xff", "9007199254740993", "odd"},
		{"HSET", "{tag}hash", "", "", "\xfe", "\x00"},
		{"SADD", "{tag}set", "", "1", "01"},
		{"RPUSH", "list", "a", "", "a", "a"},
		{"SET", "large:string", strings.Repeat("0123456789abcdef", 3<<14)}, // ends just where a piece does
		filling("ZADD large:zset inf top", 3000, "#.1", "m#\xff"),
		filling("HSET large:hash", 3000, "f#", "v#"),
		filling("SADD large:set", 3000, "#"),
		filling("RPUSH large:list", 1500, "again", "", "e#"),
		filling("RPUSH wide:list", 12, strings.Repeat("x", 100_000)+"#"),
		{"HSET", "wide:hash", "small", "1", "huge", strings.Repeat("y", 2<<20)},
		filling("RPUSH bound:at", 1024, "#"),
		filling("RPUSH bound:past", 1025, "#"),
		filling("ZADD bound:zset", 1025, "1", "#"),
	}
	for _, key := range []string{"list", "scores", "large:string", "large:zset", "large:list"} {
		commands = append(commands, []string{"PEXPIREAT", key, farOff})
	}
	for i := range smallKeys {
		commands = append(commands, smallKey(i)...)
	}
	return commands
}

func smallKey(i int) [][]string {
	key, n := fmt.Sprint("small:", i, "\xff"), fmt.Sprint(i)
	commands := [][]string{[][]string{
		{"SET", key, "value " + n},
		{"ZADD", key, n, "ann", "2.5", "bo", "-1", "cy"},
		{"HSET", key, "name", "player " + n, "country", "KR"},
		{"SADD", key, "ann", "bo", n},
		{"RPUSH", key, "a", n, "a"},
	}[i%5]}
	if i%3 == 0 {
		commands = append(commands, []string{"PEXPIREAT", key, farOff})
	}
	return commands
}

func TestMigrateCopiesEveryKind(t *testing.T) {
	for _, tool := range []string{"redis-7.2", "valkey"} {
		t.Run(tool, func(t *testing.T) {
			source, laurel := startSource(t, tool), startLaurel(t, serveFlags{})
			c := dial(t, source)
			c.all(everyKind(1200)...)
			c.lines("SELECT 15", "SET list other", "CONFIG RESETSTAT")
			p := laurel.migrate(source.addr)
			p.wantFindings()
			if want := "Copied 1219 of 1219 keys.\nCompared 1219 keys: all agree.\n"; p.stdout() != want || p.stderr() != "" {
				t.Errorf("it printed %q and %q, want only %q", p.stdout(), p.stderr(), want)
			}
			stats := c.do("INFO", "commandstats").Text
			for _, whole := range []string{"keys", "hgetall", "smembers", "dump"} {
				if strings.Contains(stats, "cmdstat_"+whole+":") {
					t.Errorf("it used %s, which can stall the source", whole)
				}
			}
			wantSameContents(t, laurel, source)

			again := laurel.migrate(source.addr)
			again.wantFindings()
			wantPrinted(t, again.stdout(), "Copied 0 of 1219 keys.")
		})
	}
}

func TestMigrateFromRedisCluster(t *testing.T) {
	t.Parallel()
	nodes, laurel := startRedisCluster(t), startLaurel(t, serveFlags{})
	for _, node := range nodes {
		dial(t, node).all(everyKind(600)...)
		dial(t, node).lines("ACL SETUSER mover on >secret " + leastRights + " +cluster|slots")
	}
	laurel.migrate("mover:secret@" + nodes[1].addr).wantFindings()
	wantSameContents(t, laurel, nodes...)

	dial(t, laurel).lines("MSET a 1 b 1 c 1", "SELECT 2", "SET d 1")
	laurel.migrate(nodes[2].addr, "--verify-only").wantFindings( // one belongs on each node
		`only in Laurel: db 0 "a": a string`, `only in Laurel: db 0 "b": a string`, `only in Laurel: db 0 "c": a string`)

	// A key that is on its way between two nodes may be on neither when they are scanned.
	from, to := dial(t, nodes[1]), dial(t, nodes[0])
	slot := from.do("CLUSTER", "KEYSLOT", "{tag}").Text
	host, port := nodes[0].hostPort()
	to.lines("CLUSTER SETSLOT " + slot + " IMPORTING " + from.do("CLUSTER", "MYID").Text)
	from.lines("CLUSTER SETSLOT "+slot+" MIGRATING "+to.do("CLUSTER", "MYID").Text, "MIGRATE "+host+" "+port+" {tag}set 0 5000")
	laurel.migrate(nodes[0].addr).wantFailure("has moved slots")
}

func TestMigrateFindsPlantedDifferences(t *testing.T) {
	t.Parallel()
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(everyKind(10)...)
	laurel.migrate(source.addr).wantFindings()
	var want []string
	for _, plant := range [][2]string{
		{`SET "" x`, `different: db 0 "": its length is 0 in the source, 1 in Laurel`},
		{`DEL "\x00\xff\r\n\x1b[2J"`, `not copied: db 0 "\x00\xff\r\n\x1b[2J": Laurel lacks this string`},
		{`ZADD scores 0.10000000000000002 ""`, `different: db 0 "scores": member "" has 0.1 in the source, 0.10000000000000002 in Laurel`},
		{`HDEL {tag}hash ""`, `different: db 0 "{tag}hash": field "" is only in the source`},
		{`SADD {tag}set 2`, `different: db 0 "{tag}set": member "2" is only in Laurel`},
		{`LMOVE list list LEFT RIGHT`, `different: db 0 "list": element 0 differs`},
		{`SETRANGE large:string 700000 !`, `different: db 0 "large:string": byte 700000 differs`},
		{`ZADD large:zset 5 top`, `different: db 0 "large:zset": member "top" has inf in the source, 5 in Laurel`},
		{`HSET large:hash f2999 v`, `different: db 0 "large:hash": field "f2999" has another value`},
		{`SADD large:set extra`, `different: db 0 "large:set": member "extra" is only in Laurel`},
		{`LSET large:list -1 x`, `different: db 0 "large:list": element 4499 differs`},
		{`RPUSH bound:at x`, `different: db 0 "bound:at": its length is 1024 in the source, 1025 in Laurel`},
		{`ZREM bound:zset 7`, `different: db 0 "bound:zset": member "7" is only in the source`},
		{`SET wide:hash x`, `different: db 0 "wide:hash": a hash in the source, a string in Laurel`},
		{`PERSIST "small:3\xff"`, `different: db 0 "small:3\xff": it expires at 2100-01-01T00:00:00Z in the source, never in Laurel`},
	} {
		dial(t, laurel).lines(plant[0])
		want = append(want, plant[1])
	}
	dial(t, laurel).lines("SELECT 9", "SET extra 1", "LB.CREATE arcade")
	stray := `only in Laurel: db 9 "extra": a string`
	for range 2 { // so the first has written nothing
		laurel.migrate(source.addr, "--verify-only").wantFindings(append(want, stray)...)
	}
	laurel.migrate(source.addr, "--merge", "replace").wantFindings(stray)
	dial(t, laurel).lines("SELECT 9", "FLUSHDB")
	wantSameContents(t, laurel, source)
}

func TestMigrateNamesWhatItCannotTake(t *testing.T) {
	t.Parallel()
	source, laurel := startSource(t, "valkey", "--databases", "20"), startLaurel(t, serveFlags{})
	c, l := dial(t, source), dial(t, laurel)
	c.all(filling("ZADD season", 2000, "#", "m#"), filling("HSET sessions", 2000, "f#", "v"))
	c.lines("XADD events * a 1", "ZADD arcade 1 ann", "SET fine 1", "HSET cart a 1 b 2", "HSET plain a 1",
		"HEXPIRE cart 1000 FIELDS 1 b", "HEXPIRE sessions 1000 FIELDS 1 f1999", "SELECT 16", "SET far 1")
	l.lines("LB.CREATE arcade", "LB.CREATE season", "LB.SUBMIT arcade bo 5")
	laurel.migrate(source.addr, "--merge", "replace").wantFindings(
		`not copied: db 0 "events": its type is stream`,
		`not copied: db 0 "arcade": Laurel has a board of this name`,
		`not copied: db 0 "season": Laurel has a board of this name`,
		`not copied: db 16 "far": Laurel's databases are 0 to 15; end both URLs in a database to move this one`,
		`different: db 0 "cart": some of its fields expire in the source, and no field does in Laurel`,
		`different: db 0 "sessions": some of its fields expire in the source, and no field does in Laurel`)
	l.want("LB.COUNT arcade", ":1")
	l.want("LB.COUNT season", ":0")
	l.want("GET fine", `"1"`)

	moved := laurel.migrate(source.addr+"/16", "--server", "redis://"+laurel.addr+"/3")
	moved.wantFindings()
	wantPrinted(t, moved.stderr(), "also has keys in databases [0]")
	l.lines("SELECT 3")
	l.want("KEYS *", `["far"]`)
}

func TestMigrateMatch(t *testing.T) {
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).lines("MSET lb:a 1 other 2", "XADD events * a 1")
	dial(t, laurel).lines("SET own 1")
	laurel.migrate(source.addr, "--match", "lb:*").wantFindings()
	dial(t, laurel).want("MGET lb:a other own", `["1" $-1 "1"]`)
}

func TestMigrateMerges(t *testing.T) {
	kept := []string{
		`different: db 0 "h": field "both" has another value`,
		`different: db 0 "l": its length is 2 in the source, 1 in Laurel`,
		`different: db 0 "text": byte 0 differs`,
	}
	for rule, c := range map[string]struct {
		scores, hash, set, list, text, deadline string
		findings                                []string
	}{
		"max":     {`["5" "7" "1" "2"]`, `["ours" "1" "2"]`, "[:1 :1]", `["c"]`, `"new"`, ":" + farOff, kept},
		"min":     {`["3" "4" "1" "2"]`, `["ours" "1" "2"]`, "[:1 :1]", `["c"]`, `"new"`, ":" + farOff, kept},
		"replace": {`["5" "4" "1" $-1]`, `["theirs" "1" $-1]`, "[:1 :0]", `["a" "b"]`, `"old"`, ":" + farOff, nil},
		"":        {`["3" "7" $-1 "2"]`, `["ours" $-1 "2"]`, "[:0 :1]", `["c"]`, `"new"`, ":-1", nil},
	} {
		for _, padding := range []int{1, 2000} {
			t.Run(fmt.Sprint(rule, padding), func(t *testing.T) {
				t.Parallel()
				source, laurel := startRedis(t), startLaurel(t, serveFlags{})
				s, l := dial(t, source), dial(t, laurel)
				s.all(filling("ZADD z 5 up 4 down 1 theirs", padding, "#", "p#"), filling("HSET h both theirs theirs 1", padding, "p#", "#"), filling("SADD s theirs", padding, "p#"))
				s.lines("RPUSH l a b", "SET text old", "PEXPIREAT z "+farOff)
				l.lines("ZADD z 3 up 7 down 2 ours", "HSET h both ours ours 2", "SADD s ours", "RPUSH l c", "SET text new")
				if p := laurel.migrate(source.addr, "--merge="+rule); rule != "" {
					p.wantFindings(c.findings...)
				} else {
					p.wantExit(2)
					wantPrinted(t, p.stdout()+p.stderr(), "Copied 0 of 5 keys", "5 different", "only with --merge")
				}
				l.want("ZMSCORE z up down theirs ours", c.scores)
				l.want("HMGET h both theirs ours", c.hash)
				l.want("SMISMEMBER s theirs ours", c.set)
				l.want("LRANGE l 0 -1", c.list)
				l.want("GET text", c.text)
				l.want("PEXPIRETIME z", c.deadline)
			})
		}
	}
}

// Hosts take commands away, and Redis before 7 has no PEXPIRETIME.
func TestMigrateFromASourceWithFewCommands(t *testing.T) {
	source := startSource(t, "redis-7.2", "--rename-command", "MEMORY", "", "--rename-command", "PEXPIRETIME", "", "--rename-command", "HELLO", "")
	laurel := startLaurel(t, serveFlags{})
	dial(t, source).all(everyKind(10)...)
	laurel.migrate(source.addr).wantFindings()
	l := dial(t, laurel)
	l.want("LLEN wide:list", ":12")
	l.want("TTL wide:list", ":-1")
	if got := l.do("EXPIRETIME", "large:zset").Text; !strings.HasPrefix(got, "41024448") {
		t.Errorf("it expires at %s, want %s ms", got, farOff)
	}
}

func TestMigrateKeepsTheTimeToLiveWhereClocksDisagree(t *testing.T) {
	source := startRedis(t)
	t.Setenv("LAUREL_CLOCK", "manual")
	laurel := startLaurel(t, serveFlags{})
	dial(t, laurel).lines("LB.CLOCK 2090-01-01T00:00:00Z")
	dial(t, source).lines("SET token x EX 86400")
	laurel.migrate(source.addr).wantFindings()
	if left := dial(t, laurel).do("TTL", "token").Text; len(left) != len("86400") {
		t.Errorf("it has %s s to live, want about a day", left)
	}
}

func TestMigrateSignsInAndHidesPasswords(t *testing.T) {
	certificate, err := testclient.NewCertificate(t.TempDir())
	must(t, err)
	secure := unusedPort(t)
	source := startSource(t, "redis-7.2", "--requirepass", "secret/1", "--tls-port", secure, "--tls-auth-clients", "no",
		"--tls-cert-file", certificate.CertFile, "--tls-key-file", certificate.KeyFile)
	dial(t, source).lines("AUTH secret/1", "ACL SETUSER mover on >secret2 "+leastRights)
	c := dial(t, source)
	c.lines("AUTH secret/1")
	c.all(everyKind(5)...)
	mute := startSource(t, "redis-7.2", "--rename-command", "AUTH", "", "--rename-command", "HELLO", "")
	open, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, open).lines("SET forever x PXAT 9223372036854775807")

	laurel.migrate("mover:secret2@" + source.addr).wantFindings()
	laurel.migrate("mover@"+source.addr, "--source-password", "secret2").wantFindings()
	laurel.migrate(":secret%2F1@" + source.addr).wantFindings()
	laurel.migrate(":secret@"+open.addr, "--match", "forever").wantFindings()
	laurel.prints("", "migrate rediss://127.0.0.1:"+secure+" --source-password secret/1 --source-tls-ca "+certificate.CertFile)

	for _, c := range []struct{ line, want string }{
		{"redis://:secret3@" + source.addr, "WRONGPASS"},
		{"redis://secret3@" + source.addr, "LAUREL_SOURCE_PASSWORD"},
		{"redis://" + source.addr + " --password secret/1", "NOAUTH"}, // that one is Laurel's
		{"redis://:secret/1@" + source.addr, "the source must be host:port"},
		{"redis://:secret@" + source.addr + "/x", "the source must be host:port"},
		{"redis://:secret@" + mute.addr, "unknown command"},
		{"rediss://:secret@127.0.0.1:" + secure, "certificate"},
		{"redis://:secret@" + open.addr + " redis://:secret@" + open.addr, "unexpected argument"},
		{"redis://:secret@" + laurel.addr, "the same server"},
		{"redis://" + strings.Replace(laurel.addr, "127.0.0.1", "localhost", 1), "the same server"},
		{"redis://:a secret@" + open.addr, "unexpected argument"},
		{"redis://" + laurel.addr + " --server redis://:secret@" + open.addr, "is not Laurel"},
		{"redis://" + open.addr + " --server redis://:secret@" + mute.addr, "unknown command"},
		{"redis://" + open.addr + " --server redis://" + laurel.addr + "/2", "names database 2"},
	} {
		p := laurel.feed("", "migrate "+c.line)
		waitUntil(t, "it exits", p.exited)
		if said := p.stdout() + p.stderr(); p.cmd.ProcessState.Success() || strings.Contains(said, "secret") || !strings.Contains(said, c.want) {
			t.Errorf("migrate %s said %q, want a failure with %q and no password", c.line, said, c.want)
		}
	}
}

func TestMigrateIntoAServerWithAMirror(t *testing.T) {
	t.Setenv("LAUREL_MIRROR", "redis://"+startRedis(t).addr)
	t.Setenv("LAUREL_MIRROR_KEYS", "*")
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).lines("ZADD weekly 1 ada")
	laurel.migrate(source.addr).wantFindings()
	c := dial(t, laurel)
	c.lines("SELECT 15")
	waitUntil(t, "the server has the mirror's mark", func() bool { return len(c.do("KEYS", "*").Items) > 0 })
	laurel.migrate(source.addr, "--verify-only").wantFindings()
}

func TestMigrateNeedsOnlyAWriter(t *testing.T) {
	t.Setenv("LAUREL_WRITE_PASSWORD", "writer")
	t.Setenv("LAUREL_READ_PASSWORD", "reader")
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(everyKind(5)...)
	laurel.migrate(source.addr, "--password", "reader").wantFailure("NOPERM")
	laurel.migrate(source.addr, "--password", "writer").wantFindings()
	laurel.migrate(source.addr, "--password", "writer", "--merge", "replace").wantFindings()
	laurel.migrate(source.addr, "--password", "reader", "--verify-only").wantFindings()
}

func TestMigrateShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	source, laurel := startRedis(t), startLaurel(t, serveFlags{})
	dial(t, source).all(filling("ZADD z", 3000, "#", "m#"), filling("MSET", 9, "k#", "#"))
	g := newGate(t, source, "ZSCAN", 4)
	p := spawn(t, exec.Command("script", "-qefc", laurelBinary(t)+" migrate "+g.addr+" --server "+laurel.addr, "/dev/null"))
	g.meanwhile(p, func() {
		waitUntil(t, "it shows a bar", func() bool { return strings.Contains(p.stdout(), "rows of large keys") })
	})
	p.wantExit(0)
	wantPrinted(t, p.stdout(), "copying", "/10", "Compared 10 keys: all agree.")
}
