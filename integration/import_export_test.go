//go:build integration

package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

func TestExportImportsBackToTheSameStandings(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	c, rng := dial(t, s), newRand(*firstSeed)
	names := []string{"=1+1", "'=1+1", "-5", " ann", "ann ", "a,b", `"q"`, "a\r\nb", "e\u0301", "é", "\x1b[2J", "007", "\ufffd", "Total"}
	for i := range 4500 {
		names = append(names, fmt.Sprint("m", i))
	}
	for _, ties := range []string{"first", "last", "name"} {
		definition := `{"fields":[{"name":"time","order":"asc","decimals":3},{"name":"+/-"}],"ties":"` + ties + `"}`
		c.do("LB.CREATE", ties, definition)
		var submissions [][]string
		for _, i := range rng.Perm(len(names)) {
			submissions = append(submissions, []string{"LB.SUBMIT", ties, names[i], fmt.Sprintf("%d.120,%d", 1+rng.IntN(3), 9007199254740993*(rng.IntN(3)-1))})
		}
		must(t, c.SendRaw(testclient.Encode(submissions...)))
		for range submissions {
			c.read()
		}
		want := c.do("LB.TOP", ties, "COUNT", "10000")
		if len(want.Items) != len(names) {
			t.Fatalf("the board has %d rows, want %d", len(want.Items), len(names))
		}
		for _, format := range []string{"csv", "jsonl"} {
			file, twin, fresh := s.prints("", "export "+ties+" --format "+format), "twin"+ties+format, "fresh"+ties+format
			if format == "csv" && (!strings.HasPrefix(file, "rank,member,time,'+/-\n") || !strings.Contains(file, ",'=1+1,") || strings.Contains(file, ",=")) {
				t.Errorf("a spreadsheet would find a formula in the export, or not its header: %.100q", file)
			}
			c.do("LB.CREATE", twin, definition)
			s.prints(file, "import "+twin+" -")
			s.prints(file, "import "+fresh+" - --score time,+/-")
			for _, board := range []string{twin, fresh} {
				if got := c.do("LB.TOP", board, "COUNT", "10000"); !got.Equal(want) {
					t.Errorf("%s has %s, want %s", board, clip(got), clip(want))
				}
			}
		}
	}
}

func TestImportFollowsAFilesRanks(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	const file = "rank,member,score\n1,ann,5\n2,bo,9\n"
	for _, c := range [][2]string{
		{"import lap -", "ordered asc, as the file's ranks show"},
		{"import high - --score score:desc", "ranks have it asc"},
		{"import high - --score score:desc --label again", "ranks have it asc"},
	} {
		p := s.feed(file, c[0])
		if p.wantExit(0); !strings.Contains(p.stderr(), c[1]) {
			t.Errorf("%s said %q, want %q", c[0], p.stderr(), c[1])
		}
	}
	s.wantPrinted("", "export lap", file)
	s.wantPrinted("", "export high", "rank,member,score\n1,bo,9\n2,ann,5\n")
	s.feed(file, "import high -").wantFailure("ranks have it asc", "score:desc")
}

func TestImportByAWriterLeavesNoBoard(t *testing.T) {
	s := serveWith(t, nil, "LAUREL_PASSWORD=admin-secret", "LAUREL_WRITE_PASSWORD=writer-secret")
	if !s.started() {
		t.Fatal(s.stderr())
	}
	s.feed("member,score\nann,1\n", "import b - --password writer-secret").wantFailure("NOPERM", "admin")
	s.feed("", "export b --password admin-secret").wantFailure(`no board "b"`)
}

func TestExportThatIsCutOffFails(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	text := []byte("member,score\n")
	for i := range 50_000 {
		text = fmt.Appendf(text, "m%d,%d\n", i, i)
	}
	s.prints(string(text), "import b -")
	link := relay(t, s, -1, 1<<20)
	p := spawn(t, s.command("export b --server "+link.addr))
	waitUntil(t, "the reply is cut", link.stalled)
	link.hangUp()
	p.wantFailure("incomplete", "of 50000 rows")
	s.feed("", "export missing").wantFailure(`no board "missing"`)
	s.feed("", "export b --tier gold").wantFailure("tier")
}

func TestTopShowsPlayersTextAsText(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	c := dial(t, s)
	c.do("ZADD", "z", "1.5", "\x1b]0;x\a\n", "20", "한국", "3", "\u202e\u009b\xff", "-inf", strings.Repeat("w", 60))
	s.wantPrinted("", "top z --count 3", `rank  member            score
   1  한국                 20
   2  \u202e\u009b\xff      3
   3  \x1b]0;x\a\n        1.5
`)
	if table := s.prints("", "top z"); !strings.HasSuffix(table, "www…   -inf\n") {
		t.Errorf("a long name is not shortened:\n%s", table)
	}
	p := s.feed("", "import b \x1b[2J")
	if p.wantFailure(`\x1b[2J`); strings.Contains(p.stderr(), "\x1b") {
		t.Errorf("an error has an escape: %q", p.stderr())
	}
}

func TestTopWatchesAcrossARestart(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	s.prints("member,score\nann,1\n", "import b -")
	p := spawn(t, s.command("top b --watch"))
	const first, second = "rank  member  score\n   1  ann         1\n\n", "rank  member  score\n   1  bo          2\n   2  ann         1\n\n"
	wantShown := func(pattern string) {
		if p.await(regexp.MustCompile(pattern)) == nil {
			t.Fatalf("it ended after %q", p.stdout())
		}
	}
	wantShown("^" + first + "$")
	dial(t, s).do("LB.SUBMIT", "b", "bo", "2")
	wantShown("^" + first + second + "$")
	s.kill()
	s.flags.listen = s.addr
	dial(t, startLaurel(t, s.flags)).do("LB.SUBMIT", "b", "cy", "3")
	wantShown(" 1  cy ")
}

func TestTopAndExportTakeEveryView(t *testing.T) {
	s := serveWith(t, []string{"--clock", "manual"})
	if !s.started() {
		t.Fatal(s.stderr())
	}
	c := dial(t, s)
	for _, line := range []string{
		"LB.CLOCK 2026-03-25T10:00:00Z",
		`LB.CREATE b {"keep":"sum","period":{"every":"day"},"windows":{"two":{"last":2}},"cohorts":{"size":2},"publish":"1h","tiers":[{"name":"gold","top":1},{"name":"rest"}]}`,
		"LB.SUBMIT b ann 5", "LB.SUBMIT b gone 9", "LB.CLOCK 2026-03-26T10:00:00Z", "LB.SEAL b 2026-03-25", "LB.ERASE gone",
		"LB.SUBMIT b ann 1", "LB.SUBMIT b bo 2", "LB.CLOCK 2026-03-26T11:00:00Z", "LB.SUBMIT b cy 3",
	} {
		if reply := c.do(strings.Fields(line)...); reply.Kind == testclient.Error {
			t.Fatalf("%s = %s", line, reply)
		}
	}
	for view, want := range map[string]string{
		"--window two":                  "1,ann,6\n2,cy,3\n3,bo,2\n",
		"--cohort bo":                   "1,bo,2\n2,ann,1\n",
		"--tier gold":                   "1,cy,3\n",
		"--published":                   "1,bo,2\n2,ann,1\n",
		"--period previous --sealed":    "1,,9\n2,ann,5\n",
		"--with change,tier,percentile": "1,cy,3,,gold,66.66\n2,bo,2,-1,rest,33.33\n3,ann,1,-1,rest,0.00\n",
	} {
		exported := s.prints("", "export b "+view)
		if _, rows, _ := strings.Cut(exported, "\n"); rows != want {
			t.Errorf("export %s = %q, want %q", view, rows, want)
		}
		if got, want := strings.Fields(s.prints("", "top b "+view)), strings.Fields(strings.ReplaceAll(exported, ",", " ")); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("top %s = %q, want %q", view, got, want)
		}
	}
	s.wantPrinted(s.prints("", "export b --period previous --sealed"), "import copy -", "Imported 1 row into copy. Skipped 1 row with no name, such as an erased member leaves.\n")
}

func TestClientCommandsOverTLSWithPasswords(t *testing.T) {
	cert, err := testclient.NewCertificate(t.TempDir())
	must(t, err)
	s := serveWith(t, []string{"--tls-cert", cert.CertFile, "--tls-key", cert.KeyFile}, "LAUREL_PASSWORD=secret/1", "LAUREL_READ_PASSWORD=secret2")
	if !s.started() {
		t.Fatal(s.stderr())
	}
	const file = "rank,member,score\n1,ann,5\n"
	as := func(user string) string { return " --tls-ca " + cert.CertFile + " --server rediss://" + user + s.addr }
	t.Setenv("LAUREL_PASSWORD", "secret/1")
	s.prints(file, "import b -"+as("")+"/3")
	t.Setenv("LAUREL_PASSWORD", "secret-of-another-server")
	s.wantPrinted("", "export b"+as(":secret2@")+"/3", file)
	s.wantPrinted("", "export b"+as("default:secret%2F1@")+"/3", file)
	s.wantPrinted("", "export --password secret2 b"+as("")+"/3", file)
	for line, reason := range map[string]string{
		"top b" + as(":secret2@"):                    "in database 0",
		"import b -" + as(":secret2@") + "/3":        "NOPERM",
		"top b" + as(""):                             "LAUREL_PASSWORD",
		"top b" + as(":secret/1@"):                   "percent-encoded",
		"top b" + as(":secret2@") + "/secret2":       "--server must be",
		"top b --server rediss://:secret2@" + s.addr: "--tls-ca",
		"top b --server redis://:secret2@" + s.addr:  "rediss://",
		"top b redis://:secret2@" + s.addr:           "unexpected argument",
	} {
		p := s.feed(file, line)
		if waitUntil(t, line+" exits", p.exited); p.cmd.ProcessState.Success() || !strings.Contains(p.stderr(), reason) || strings.Contains(p.stderr(), "secret") {
			t.Errorf("%s said %q, want a failure with %q and no password", line, p.stderr(), reason)
		}
	}
}
