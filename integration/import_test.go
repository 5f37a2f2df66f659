//go:build integration

package integration

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// command prepares a client command for a server. The line is split at spaces.
func (s *server) command(line string) *exec.Cmd {
	cmd := exec.Command(laurelBinary(s.t), strings.Fields(line)...)
	cmd.Env = append(os.Environ(), "LAUREL_SERVER="+s.addr)
	return cmd
}

// feed starts a client command with some standard input.
func (s *server) feed(input, line string) *process {
	cmd := s.command(line)
	cmd.Stdin = strings.NewReader(input)
	return spawn(s.t, cmd)
}

// prints returns the output of a client command that must succeed.
func (s *server) prints(input, line string) string {
	s.t.Helper()
	p := s.feed(input, line)
	p.wantExit(0)
	return p.stdout()
}

func (s *server) wantPrinted(input, line, want string) {
	s.t.Helper()
	if got := s.prints(input, line); got != want {
		s.t.Fatalf("laurel %s printed\n%.2000s\nwant\n%.2000s", line, got, want)
	}
}

func (p *process) wantFailure(reasons ...string) {
	p.t.Helper()
	p.wantExit(1)
	for _, reason := range reasons {
		if !strings.Contains(p.stderr(), reason) {
			p.t.Fatalf("%s does not say %q", p.cmd, reason)
		}
	}
}

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "scores.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestImportOfPostseasonHomeRunsHoweverTheyAreSaved(t *testing.T) {
	rows := readPublicData(t, "BattingPost.csv")
	s, flags := startLaurel(t, serveFlags{}), " --member playerID --score HR --keep sum"
	original := filepath.Join(moduleRoot, "..", "shared", "data", "BattingPost.csv")
	s.wantPrinted("", "import hr "+original+flags, "Imported 15460 rows into hr.\n")
	s.wantPrinted("", "import hr "+original+" --member PLAYERID --score hr", "Imported 0 rows into hr. It had already taken 15460 rows of this file.\n")
	s.wantPrinted("", "top hr --count 3", "rank  member     HR\n   1  ramirma02  29\n   2  willibe02  22\n   3  jeterde01  20\n")
	dial(t, s).want("LB.COUNT hr", ":4672")
	s.prints("", "import series "+original+" --member playerID --score HR --at yearID")
	s.wantPrinted("", "top series --count 1 --with time", "rank  member    HR  time\n   1  cruzne02   6  2011-01-01T00:00:00Z\n")

	homeRuns := slices.Index(rows[0], "HR")
	resave := func(separator rune, lineEnd string, change func(row, column int, cell string) string) string {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = separator
		for i, row := range rows {
			row = slices.Clone(row)
			for j := range row {
				row[j] = change(i, j, row[j])
			}
			must(t, w.Write(row))
		}
		w.Flush()
		return strings.ReplaceAll(text.String(), "\n", lineEnd)
	}
	same := func(_, _ int, cell string) string { return cell }
	suffix := func(text string) func(int, int, string) string {
		return func(row, column int, cell string) string {
			if row > 0 && column == homeRuns {
				return cell + text
			}
			return cell
		}
	}
	unicodeText, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(resave('\t', "\r\n", same))
	must(t, err)
	var jsonLines strings.Builder
	for _, row := range rows[1:] {
		fmt.Fprintf(&jsonLines, `{"playerID":%q,"HR":%s}`+"\n", row[2], row[homeRuns])
	}
	want := s.prints("", "export hr")
	for i, file := range []string{
		unicodeText,
		jsonLines.String(),
		resave(',', "\r", same),
		resave(',', "\n,,,\n\n", suffix(".0")),
		"\ufeffsep=;\r\n" + resave(';', "\r\n", suffix(",00")),
		"Postseason batting, 1884 to 2020\n\n" + resave(';', "\n", func(row, _ int, cell string) string {
			if row == 0 {
				cell = strings.ToUpper(cell)
			}
			return " " + cell + " "
		}),
	} {
		s.prints(file, fmt.Sprint("import copy", i, " -", flags))
		s.wantPrinted("", fmt.Sprint("export copy", i), want)
	}
	s.feed(resave(';', "\n", func(row, column int, cell string) string {
		if row > 0 && column == homeRuns && cell != "0" {
			return cell + ",000"
		}
		return cell
	}), "import doubt -"+flags).wantFailure(`column "HR"`, "--decimal-mark")
	s.feed("Frappé\xe9\n"+resave(',', "\n", same), "import doubt -"+flags).wantFailure("line 1", "--encoding")
	dial(t, s).want("EXISTS doubt", ":0")
}

func TestImportCreatesTheBoardThatAFileNeeds(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	s.wantPrinted("Driver;Lap;Points;Team;Clip\nann;1:23,456;1 000;red;a\nbo;59,9;5;blue;\ncy;;7;red;\ndee;1:23,456;1 001;;\n",
		"import laps - --member driver --score lap:asc,points --segment team --meta clip", "Imported 3 rows into laps. Skipped 1 row with an empty score.\n")
	s.wantPrinted("", "export laps --with segment:team,meta", "rank,member,lap,points,team,meta\n1,bo,59.900,5,blue,\n2,dee,83.456,1001,,\n3,ann,83.456,1000,red,a\n")
	s.wantPrinted("", "export laps --segment team:red --format jsonl", `{"rank":1,"member":"ann","lap":83.456,"points":1000}`+"\n")

	const more = "member,lap,points,team\neve,50,1,red\n"
	before := s.prints("", "export laps")
	for flags, reason := range map[string]string{
		"--keep sum":              "has keep best",
		"--score lap":             "names 1 column",
		"--score lap:desc,points": `orders the field "lap" asc`,
		"--score points,lap":      "in place 1",
		"--segment points":        "has the dimensions",
		"--lines 9-3":             "not a range",
	} {
		s.feed(more, "import laps - "+flags).wantFailure(reason)
	}
	s.feed(more+"fay,50.0001,1,red\ngus,\x1b[2J,1,red\n", "import laps -").wantFailure("line 3", "too many decimals", `line 4, column "lap": "\x1b[2J"`)
	s.wantPrinted("", "export laps", before)
}

func TestImportReadsTimesByTheBoardsCalendar(t *testing.T) {
	s := serveWith(t, []string{"--clock", "manual"})
	if !s.started() {
		t.Fatal(s.stderr())
	}
	c := dial(t, s)
	c.want("LB.CLOCK 2026-03-26T00:00:00Z", "+OK")
	c.do("LB.CREATE", "steps", `{"keep":"sum","period":{"every":"day","zone":"Asia/Seoul","start":"04:00","history":2}}`)
	p := s.feed("member,score,day\nann,1,25/03/2026\nann,2,26/03/2026 03:59\nann,4,2026-03-25T19:00:00Z\n", "import steps - --at day")
	if p.wantExit(0); !strings.Contains(p.stderr(), "Asia/Seoul") {
		t.Errorf("the import does not say which zone it took: %s", p.stderr())
	}
	s.feed("member,score,day\nbo,1,2026-03-26\nbo,1,2026-03-23\n", "import steps - --at day").wantFailure("line 3", "periods that the board keeps")
	s.feed("member,score,day\nbo,1,2026-03-26\nbo,1,2026-03-27\n", "import steps - --at day").wantFailure("line 3", "ahead")
	s.prints("member,score,day\ncy,9,2026-03-25 19:00\n", "import steps - --at day --zone UTC")
	s.wantPrinted("", "export steps --period -1", "rank,member,score\n1,ann,3\n")
	s.wantPrinted("", "export steps", "rank,member,score\n1,cy,9\n2,ann,4\n")
}

func TestImportThatIsCutOffCountsNoRowTwice(t *testing.T) {
	const members, each = 1000, 600
	var text strings.Builder
	text.WriteString("member,score\n")
	for i := range members * each {
		fmt.Fprintf(&text, "m%d,1\n", i%members)
	}
	line := "import sums " + saved(t, text.String()) + " --keep sum"
	s := startLaurel(t, serveFlags{})
	best := func() string { return dial(t, s).do("LB.TOP", "sums", "COUNT", "1").String() }

	// The cuts fall at a count of bytes, so that no run can finish first.
	for _, cut := range []int{3 << 20, 2 << 20} {
		before, link := best(), relay(t, s, cut, -1)
		p := spawn(t, s.command(line+" --server "+link.addr))
		waitUntil(t, "rows arrive", func() bool { return link.stalled() && best() != before })
		if cut == 3<<20 {
			p.kill()
			continue
		}
		s.kill()
		link.hangUp()
		p.wantFailure("Run the same command again")
		s = startLaurel(t, s.flags)
	}
	if result := s.prints("", line); !strings.Contains(result, "already taken") || strings.Contains(result, "Imported 0") {
		t.Fatalf("the last run did not resume: %s", result)
	}
	wantAll := func(sum int) {
		if n := strings.Count(s.prints("", "export sums"), fmt.Sprintf(",%d\n", sum)); n != members {
			t.Fatalf("%d members have %d, want %d", n, sum, members)
		}
	}
	wantAll(each)
	s.prints("", line+" --label again")
	wantAll(2 * each)
}

func TestImportSaysHowToGoOnAfterARefusedRow(t *testing.T) {
	s := startLaurel(t, serveFlags{})
	s.feed("member,score\nann,9223372036854775807\n\nann,1\nbo,2\n", "import sums - --keep sum").wantFailure("line 4", "overflow", "--lines 4-")
	s.prints("member,score\nann,9223372036854775807\n\nann,-1\nbo,2\n", "import sums - --lines 4-")
	s.wantPrinted("", "export sums", "rank,member,score\n1,ann,9223372036854775806\n2,bo,2\n")
}
