//go:build integration && unix

package integration

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestMirrors starts the databases once, as that takes longer than most of its cases. At full size:
//
//	go test -tags integration ./integration -run Mirrors -v -mirror-rows 1000000 -mirror-outage 60s -mirror-pause
func TestMirrors(t *testing.T) {
	mirrors := startMirrorServers(t)
	for _, each := range []struct {
		name string
		test func(*testing.T, []*mirrorServer)
	}{
		{"Follow", mirrorsFollowChanges},
		{"Restore", mirrorsRestore},
		{"OtherData", mirrorsRefuseOtherData},
		{"Outage", mirrorsCatchUp},
		{"LongPeriod", mirrorsTakeLongPeriod},
		{"KilledLeader", mirrorsOutliveKilledLeader},
		{"PausedLeader", mirrorsOutlivePausedLeader},
		{"Passwords", mirrorsKeepPasswords},
	} {
		t.Run(each.name, func(t *testing.T) {
			for _, m := range mirrors {
				m.empty(t)
			}
			each.test(t, mirrors)
		})
	}
}

func mirrorFlags(mirrors []*mirrorServer) (flags []string) {
	for _, m := range mirrors {
		flags = append(flags, "--mirror", m.url, "--mirror-keys", "z*")
	}
	return flags
}

// startMirrored starts a Laurel with a manual clock.
func startMirrored(t *testing.T, data string, mirrors ...*mirrorServer) (*server, client) {
	t.Helper()
	s := serveWith(t, append(mirrorFlags(mirrors), "--data", data, "--clock", "manual"))
	if !s.started() {
		t.Fatal("Laurel did not start")
	}
	return s, dial(t, s)
}

// These differ only in ways that a database may ignore or refuse.
var awkwardNames = []string{"ada", "Ada", "ada ", "ada  ", "adá", `o'neil "x" \`, "'; DROP TABLE laurel_standings; --", "?", "$1", "🦊", "🐺",
	"\xff", "\xfe", "\ufffd", "a\x00", "a", "\U0010feff", "\xf4\x8f", "{x}", "NULL"}

// playSeasons fills boards of every kind. The clock then stands on 2027-03-02, within the grace of the day before.
func playSeasons(c client, top int) {
	mirror := fmt.Sprintf(`"mirror":{"top":%d,"every":"100ms"}}`, top)
	c.lines("LB.CLOCK 2027-02-26T12:00:00Z",
		`LB.CREATE daily {"keep":"sum","ranks":"competition","period":{"every":"day","grace":"13h"},"segments":["land"],`+
			`"windows":{"month":{"calendar":"month"},"Month":{"last":2},"ever":{"calendar":"all"}},"bounds":{"max":"3"},`+mirror,
		`LB.CREATE Daily {"keep":"last","ties":"last","period":{"every":"hour","zone":"Asia/Kolkata","history":50},`+mirror,
		`LB.CREATE league {"period":{"every":"manual"},"segments":["land"],"cohorts":{"size":4,"within":"land"},"ranks":"dense",`+mirror,
		`LB.CREATE hot {"keep":"sum","half_life":"12h",`+mirror,
		`LB.CREATE unasked`, "ZADD zset inf ada -inf Ada 0.1 bo 0.1 cy 1e300 dee", "ZADD other 1 ada", "SELECT 1")
	exact := "daily \xff"
	c.all([]string{"LB.CREATE", exact, `{"ties":"name","fields":[{"name":"a","decimals":9},{"name":"b","order":"asc"}],` + mirror},
		[]string{"LB.SUBMIT", exact, "big", "9223372036.854775807,1", "META", "", "AT", "0001-01-01T00:00:00Z"},
		[]string{"LB.SUBMIT", exact, "less", "9223372036.854775806,1"}, []string{"SELECT", "0"})
	rng := newRand(*firstSeed)
	for day := range 5 {
		commands := [][]string{{"LB.CLOCK", time.Date(2027, 2, 26+day, 12, 0, 0, 0, time.UTC).Format(time.RFC3339)}}
		for range 3 * len(awkwardNames) {
			name, score := awkwardNames[rng.IntN(len(awkwardNames))], strconv.Itoa(1+rng.IntN(3))
			land := awkwardNames[len(name)*7%len(awkwardNames)]
			commands = append(commands,
				[]string{"LB.SUBMIT", "daily", name, score, "SEGMENT", "land", land, "META", name},
				[]string{"LB.SUBMIT", "league", name, score, "SEGMENT", "land", awkwardNames[len(name)%2]},
				[]string{"LB.SUBMIT", "Daily", name, score}, []string{"LB.SUBMIT", "unasked", name, score},
				[]string{"LB.SUBMIT", "hot", name + strconv.Itoa(day), score})
		}
		if day < 4 {
			commands = append(commands, []string{"LB.CLOSE", "league", strconv.Itoa(day + 1)})
		}
		c.all(commands...)
	}
}

// written returns when each of a SQL mirror's closed lists was read, by the server's clock.
func (m *mirrorServer) written(t *testing.T) map[string]time.Time {
	rows, err := m.db.Query("SELECT board, window_name, period, as_of FROM laurel_lists WHERE state = 'closed'")
	must(t, err)
	defer rows.Close()
	all := map[string]time.Time{}
	for rows.Next() {
		var board, window, period string
		var at time.Time
		must(t, rows.Scan(&board, &window, &period, &at))
		all[board+" "+window+" "+period] = at.UTC()
	}
	must(t, rows.Err())
	return all
}

func mirrorsFollowChanges(t *testing.T, mirrors []*mirrorServer) {
	data := t.TempDir()
	s, c := startMirrored(t, data, mirrors...)
	playSeasons(c, 7)
	wantMirrored(c, mirrors...)
	for _, m := range mirrors[:2] {
		var members, current int
		must(t, m.db.QueryRow("SELECT COUNT(DISTINCT member) FROM laurel_standings WHERE board = 'daily' AND member IN ('ada', 'Ada ', '🦊')").Scan(&members))
		must(t, m.db.QueryRow("SELECT COUNT(*) FROM laurel_lists WHERE board = 'daily' AND state = 'current'").Scan(&current))
		if members != 2 || current != 4 {
			t.Errorf("%s finds %d members and %d current lists, want 2 and 4", m.name, members, current)
		}
	}

	// A killed server comes back by replay, and then only two closed lists change.
	s.kill()
	s, c = startMirrored(t, data, mirrors...)
	c.lines("LB.CLOCK 2027-03-02T12:01:00Z", "LB.SET daily late 99 PERIOD 2027-02-27", "LB.SUBMIT league new 9", "LB.HIDE league new",
		"LB.SUBMIT daily ada 3", `LB.ALTER league {"segments":["land","unused"]}`)
	wantMirrored(c, mirrors...)
	for _, m := range mirrors[:2] {
		written := m.written(t)
		maps.DeleteFunc(written, func(_ string, at time.Time) bool { return at.Minute() == 0 })
		if got := slices.Sorted(maps.Keys(written)); !slices.Equal(got, []string{"daily  2027-02-27", "daily month 2027-02"}) {
			t.Errorf("after a restart and one correction, %s had these closed lists written again: %q", m.name, got)
		}
	}

	for _, changes := range [][]string{
		{"LB.HIDE daily ada", "LB.ERASE Ada", "LB.REMOVE league 🦊 PERIOD 2", `LB.ALTER Daily {"ranks":"dense","mirror":{"top":2}}`, "DEL hot"},
		{"LB.SHOW daily ada", `LB.ALTER daily {"windows":{"month":null},"segments":null,"period":{"history":1}}`, "LB.CLOSE league 5"},
		{"LB.CLOCK 2027-03-04T00:00:00Z", `LB.ALTER league {"mirror":null}`, "RENAME Daily renamed", `LB.ALTER unasked {"mirror":{}}`},
	} {
		c.lines(changes...)
		wantMirrored(c, mirrors...)
	}

	// The longest name fits, and one that is longer holds up no other.
	longest := strings.Repeat("🦊", 400)
	c.lines("LB.CREATE "+longest+" "+seasonBoard, "LB.CREATE x"+longest+" "+seasonBoard, "LB.SUBMIT "+longest+" ada 1")
	s.awaitComplaints(2, "rename the key")
	c.lines("DEL x" + longest)
	wantMirrored(c, mirrors...)
}

func mirrorsRestore(t *testing.T, mirrors []*mirrorServer) {
	wantNoRestore(t, mirrors[2].url, "it holds no boards")
	original := t.TempDir()
	old, c := startMirrored(t, original, mirrors...)
	playSeasons(c, 1000)
	c.lines("LB.SET daily late 99 PERIOD 2027-02-27", "LB.SUBMIT daily ada 1 AT 2027-02-26T12:00:00Z BACKFILL")
	wantMirrored(c, mirrors...)
	want := map[bool]standings{true: mirrorable(c, true), false: mirrorable(c, false)}
	maps.DeleteFunc(want[false], isWindowList)
	old.kill()
	_, c = startMirrored(t, original)
	const probe = "LB.SUBMIT league newcomer 1 SEGMENT land ada\nLB.RANK league newcomer WITHSEGMENT cohort\nLB.SUBMIT Daily newcomer 3\nLB.PERIODS league"
	next := func(c client) (replies []reply) {
		for line := range strings.Lines(probe) {
			replies = append(replies, c.do(split(t, line)...))
		}
		return replies
	}
	wantNext := next(c)

	for _, m := range mirrors {
		data := filepath.Join(t.TempDir(), "data")
		restore(t, m.url, data).wantExit(0)
		restore(t, m.url, data).wantFailure("already holds data")
		s, c := startMirrored(t, data, m)
		got, history := mirrorable(c, m.db != nil), m.db != nil
		if !history {
			maps.DeleteFunc(got, isWindowList)
		}
		if difference := got.differ(want[history]); difference != "" {
			t.Fatalf("restored from %s, %s", m.name, difference)
		}
		n := map[bool]int{true: 4, false: 3}[history] // Redis has no closed periods to list
		if got := next(c); !slices.EqualFunc(got[:n], wantNext[:n], reply.Equal) {
			t.Errorf("restored from %s, the server goes on with %s, want %s", m.name, got, wantNext)
		}
		wantMirrored(c, m) // it carries on in the same mirror
		s.kill()
	}
	for _, m := range mirrors[:2] {
		m.edit(t, "DELETE FROM laurel_standings WHERE board = 'league' AND period = '2' AND position = 3")
		wantNoRestore(t, m.url, "the period 2 should have")
	}
}

func isWindowList(name string, _ []string) bool {
	return strings.Count(name, `"`) > 2 && !strings.Contains(name, `" "" "`)
}

func (s *server) awaitComplaints(n int, text string) {
	s.t.Helper()
	waitUntil(s.t, "each mirror logs "+text, func() bool { return strings.Count(s.stderr(), text) >= n })
}

func mirrorsRefuseOtherData(t *testing.T, mirrors []*mirrorServer) {
	const create = `LB.CREATE b {"period":{"every":"manual"},"mirror":{"every":"100ms"}}`
	data, older := t.TempDir(), t.TempDir()
	var want map[bool]standings
	for start := range 3 { // each start moves the mark on
		s, c := startMirrored(t, data, mirrors...)
		c.lines(create, fmt.Sprint("LB.SUBMIT b ada ", start), fmt.Sprint("LB.CLOSE b ", start+1), "LB.SUBMIT b bo 1")
		wantMirrored(c, mirrors...)
		want = map[bool]standings{true: mirrorable(c, true), false: mirrorable(c, false)}
		if start == 2 {
			c.lines("MULTI", "FLUSHALL", create, "EXEC")
			s.awaitComplaints(len(mirrors), "made from other data")
		}
		if s.kill(); start == 0 {
			must(t, os.CopyFS(older, os.DirFS(data)))
		}
	}
	wantUntouched := func(by string) {
		t.Helper()
		for _, m := range mirrors {
			got, err := m.held(t)
			if must(t, err); got.differ(want[m.db != nil]) != "" {
				t.Fatalf("after %s, in %s %s", by, m.name, got.differ(want[m.db != nil]))
			}
		}
	}
	wantUntouched("FLUSHALL")

	s, _ := startMirrored(t, older, mirrors...)
	s.awaitComplaints(len(mirrors), "newer than this server's data")
	s.kill()
	wantUntouched("a start on older data")

	s, c := startMirrored(t, t.TempDir(), mirrors...)
	c.lines(create, "LB.SUBMIT b cy 1")
	s.awaitComplaints(len(mirrors), "made from other data")
	wantUntouched("a start with no data")

	for _, m := range mirrors {
		m.edit(t, "DELETE FROM laurel_mirror", "DEL", "{laurel}:mirror")
	}
	wantMirrored(c, mirrors...)

	// Another leader takes over between two looks at the claim, so only the write itself can find out.
	want = map[bool]standings{true: mirrorable(c, true), false: mirrorable(c, false)}
	for _, m := range mirrors {
		m.edit(t, "UPDATE laurel_mirror SET mark = mark + 10", "APPEND", "{laurel}:mirror", "0")
	}
	c.lines("LB.SUBMIT b dee 2")
	waitUntil(t, "all the mirrors lag", func() bool { return slices.Min(slices.Collect(maps.Values(s.mirrorLags()))) > 0.3 })
	wantUntouched("a deposed leader's write")
}

func mirrorsKeepPasswords(t *testing.T, mirrors []*mirrorServer) {
	var flags, printed []string
	for _, m := range mirrors {
		wrong := strings.Replace(m.url, "s3cr3t", "s3cr3t-wrong", 1)
		flags = append(flags, "--mirror", wrong)
		p := restore(t, wrong, t.TempDir())
		p.wantExit(1)
		printed = append(printed, p.stdout(), p.stderr())
	}
	s := serveWith(t, flags)
	s.started()
	s.awaitComplaints(len(mirrors), "falling behind")
	lags := s.mirrorLags()
	if len(lags) != len(mirrors) {
		t.Errorf("the lags are %v, want one for each mirror", lags)
	}
	printed = append(printed, s.stderr(), fmt.Sprint(lags))

	addr := s.addr
	for _, url := range []string{
		"mysql://u:s3cr3t@" + addr, "mysql://u:s3cr3t@" + addr + "/d?tls=odd", "mysql://" + addr + "/d?password=s3cr3t", "http://u:s3cr3t@" + addr,
		"postgres://u:s3cr3t%zz@" + addr, "postgres://u:1/s3cr3t@" + addr, "postgres://u:1?s3cr3t@" + addr, "postgres://u:1#s3cr3t@" + addr,
		"postgres://u:s3cr3t", "postgres://" + addr + "/d?password=s3cr3t&sslmode=odd", "redis://:s3cr3t@" + addr + "/x", "redis://:a s3cr3t@" + addr,
	} {
		p := spawn(t, exec.Command(laurelBinary(t), "serve", "--data", t.TempDir(), "--listen", anyLoopbackPort, "--http", anyLoopbackPort, "--mirror", url))
		p.wantFailure("mirror")
		printed = append(printed, p.stderr())
	}
	for _, text := range printed {
		if strings.Contains(text, "s3cr3t") {
			t.Errorf("a password is shown in %s", text)
		}
	}
}
