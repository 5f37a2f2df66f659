//go:build integration

package integration

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

func TestVersion(t *testing.T) {
	got := run(t, exec.Command(laurelBinary(t), "version"))
	if !regexp.MustCompile(`^laurel \d+\.\d+\.\d+\n$`).MatchString(got) {
		t.Errorf("laurel version printed %q, want laurel X.Y.Z", got)
	}
}

func TestHealthz(t *testing.T) {
	web := http.Client{Timeout: patience}
	response, err := web.Get(startLaurel(t, serveFlags{}).url + "/healthz")
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("GET /healthz = %s, want 200", response.Status)
	}
}

func TestDataFolderIsPrivate(t *testing.T) {
	folder, err := os.Stat(startLaurel(t, serveFlags{}).flags.data)
	must(t, err)
	if mode := folder.Mode().Perm(); mode != 0o700 {
		t.Errorf("the data folder has mode %#o, want 0700", mode)
	}
}

func TestOnlyLoopbackWithoutAPassword(t *testing.T) {
	launchLaurel(t, serveFlags{listen: "0.0.0.0:0"}).wantRefusal("loopback")
	launchLaurel(t, serveFlags{http: "0.0.0.0:0"}).wantRefusal("loopback")
}

func TestOneServerToAFolder(t *testing.T) {
	first := startLaurel(t, serveFlags{})
	c := dial(t, first)
	c.want("ZADD board 1 ada", ":1")

	launchLaurel(t, first.flags).wantRefusal("in use")

	// The one that was refused must not have touched the log.
	c.want("ZADD board 2 bo", ":1")
	first.kill()
	dial(t, startLaurel(t, first.flags)).want("ZRANGE board 0 -1", `["ada" "bo"]`)
}

func TestCleanStopKeepsEverything(t *testing.T) {
	laurel, redis := startLaurel(t, serveFlags{fsync: "everysec"}), startRedis(t)
	fill(dialPair(t, laurel, redis, "2"))

	// Neither a blocked client nor an open transaction may hold up the stop.
	idle := dial(t, laurel)
	must(t, dial(t, laurel).Send("BZPOPMIN", "missing", "0"))
	waitUntil(t, "a client is blocked", func() bool { return idle.blocked() == 1 })
	idle.want("MULTI", "+OK")
	idle.want("FLUSHALL", "+QUEUED")

	// The second stop has nothing new to save, and must not lose what the first one did.
	for range 2 {
		laurel.stop()
		laurel = startLaurel(t, laurel.flags)
		dialPair(t, laurel, redis, "2").compareState()
	}
}

func TestDeadlinesPassWhileStopped(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	c := dial(t, laurel)
	c.want("MULTI", "+OK")
	c.want("ZADD board 1 ada", "+QUEUED")
	c.want("PEXPIRE board 1", "+QUEUED")
	c.want("ZADD board 2 bo", "+QUEUED")
	c.want("EXEC", "[:1 :1 :1]")
	laurel.kill()

	// A replay that read the clock would drop the set early, and make a new one for bo that never expires.
	c = dial(t, startLaurel(t, laurel.flags))
	waitUntil(t, "the set is gone", func() bool { return c.do("EXISTS", "board").Text == "0" })
}

// fill writes some of all that a data folder can hold, on both sides of a snapshot.
func fill(p pair) {
	g := newGenerator(*firstSeed, 2000, []form{
		{1, "ZADD zset crowd"},
		{4, "ZADD key {score member}"},
		{4, "SET string text [PXAT unixmillis]"},
		{2, "EXPIREAT key unixtime"},
		{1, "SELECT db"},
	})
	for i := range 200 {
		if i == 150 {
			p.do("SAVE")
		}
		p.do(g.command()...)
	}
}
