//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

var demoReady = regexp.MustCompile(`(?s)  (http://\S+)/\n.*terminal:\n\n(.*--server (\S+))\n\nCtrl-C`)

func TestDemo(t *testing.T) {
	busy, temporary := startLaurel(t, serveFlags{}), t.TempDir()
	cmd := exec.Command(laurelBinary(t), "demo", "--listen", busy.addr, "--http", strings.TrimPrefix(busy.url, "http://"))
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	demo := &server{process: spawn(t, cmd), name: "the demo"}
	printed := demo.await(demoReady)
	if printed == nil {
		t.Fatalf("the demo printed %q", demo.stdout())
	}
	demo.url, demo.addr = printed[1], printed[3]
	dial(t, busy).want("DBSIZE", ":0")

	if days := len(dial(t, demo).do("LB.PERIODS", "arcade").Items); days < 7 {
		t.Errorf("arcade has %d days of history, want a week", days)
	}
	b := openTab(t, demo, "/")
	b.see("h1", "arcade")
	for _, board := range []string{"laps", "league", "trending", "arcade"} {
		b.click("#boards a", board)
		b.see("h1", board)
		const scores = `() => [...document.querySelectorAll("#top td.score")].map(e => e.textContent)`
		first := b.until(func(got string) bool { return got != "" }, "some scores", scores)
		b.until(func(got string) bool { return got != first }, "other scores", scores)
	}

	tools, err := filepath.Abs(filepath.Dir(redisBinary(t, "redis-cli")))
	must(t, err)
	for line := range strings.Lines(printed[2]) {
		shell := exec.Command("sh", "-c", line)
		shell.Env = append(os.Environ(), "PATH="+tools+":"+os.Getenv("PATH"), "no_proxy=*")
		wantPrinted(t, run(t, shell), "90000")
	}
	b.see("#top tr:has([href$='member=you']) .score", "90,000")
	b.do(chromedp.Navigate("about:blank")) // or it would log the loss of its server

	if before, _ := os.ReadDir(temporary); len(before) != 1 {
		t.Errorf("the temporary folder holds %v, want the demo's data", before)
	}
	demo.stop()
	if left, _ := os.ReadDir(temporary); len(left) > 0 || demo.stderr() != "" {
		t.Errorf("the demo left %v, and complained %q", left, demo.stderr())
	}
}
