//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// startMember starts a node. It founds a cluster if it has none to join.
func startMember(t *testing.T, name, join string, more ...string) (s *server, clusterAddr string) {
	clusterAddr, entry := freeAddresses(t, "127.0.0.1", 1)[0], "--join="+join
	if join == "" {
		entry = "--peers=" + name + "=" + clusterAddr
	}
	s = &server{name: name, flags: serveFlags{data: t.TempDir()}}
	s.process = spawn(t, exec.Command(laurelBinary(t), append([]string{
		"serve", "--node", name, "--data", s.flags.data, "--listen", anyLoopbackPort, "--http", anyLoopbackPort,
		"--cluster-secret=secret", "--max-staleness=1s", "--cluster-listen", clusterAddr, entry,
	}, more...)...))
	if !s.started() {
		t.Fatalf("%s did not start:\n%s", name, s.stderr())
	}
	return s, clusterAddr
}

// showsNodes waits until laurel cluster status succeeds, with these lines and no problem.
func (s *server) showsNodes(lines ...string) {
	s.t.Helper()
	want := regexp.MustCompile(`^node .*\n` + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(lines, "\n")+"\n"), "\n", " .*\n") + "$")
	waitUntil(s.t, fmt.Sprintf("the status shows %q", lines), func() bool {
		table, err := s.command("cluster status").Output()
		return err == nil && want.Match(regexp.MustCompile(" +").ReplaceAll(table, []byte(" ")))
	})
}

func TestClusterCommandsAndConsole(t *testing.T) {
	t.Parallel()
	a, first := startMember(t, "a", "")
	b, _ := startMember(t, "b", first)
	far, _ := startMember(t, "far", first, "--replica")
	b.showsNodes("a leader yes", "b * follower yes", "far replica no")

	const scores = "member,score\nann,900\nbo,800\n"
	b.feed(scores, "import arcade -").wantFailure("takes no writes", a.addr)
	far.feed("", "cluster transfer far").wantFailure("no vote")
	far.wantPrinted("", "cluster transfer b", "b is the leader.\n")
	b.prints(scores, "import arcade -")
	if got := a.prints("", "cluster check"); strings.Count(got, "agrees") != 3 || !strings.Contains(got, "Compared 1 key on 3 nodes") {
		t.Errorf("the check prints\n%s", got)
	}

	page := openTab(t, a, "/?board=arcade")
	page.excuse("503 (Service Unavailable)")
	page.see(".nodes .who", "athis node", "b", "far")
	page.see(".nodes .role", "follower", "leader", "replica")
	page.want("ok", `() => { window.source = new EventSource("/v1/boards/arcade/events"); window.heard = [];
		for (const type of ["top", "unavailable"]) source.addEventListener(type, () => heard.push(type)); return "ok" }`)
	page.want("top", `() => heard.at(-1)`)

	// The majority goes, and comes back.
	must(t, b.cmd.Process.Signal(syscall.SIGSTOP))
	page.see("#server .stopped", "No leader, so no writes")
	page.want("unavailable", `() => heard.at(-1)`)
	a.feed("", "cluster status").wantFailure("no leader")
	page.want("NOLEADER", `() => (window.sent ??= fetch("/v1/boards/new", {method: "PUT"}).then(r => r.json()).then(p => window.code = p.code), window.code)`)
	must(t, b.cmd.Process.Signal(syscall.SIGCONT))
	page.want("top", `() => heard.at(-1)`)

	a.wantPrinted("", "cluster remove far", "Removed far.\n")
	a.feed("", "cluster detach --data "+a.flags.data).wantFailure("in use")
	b.kill()
	if got := a.prints("", "cluster detach --data "+b.flags.data); !regexp.MustCompile(`at position [1-9]\d*\.\n$`).MatchString(got) {
		t.Errorf("detach prints %q", got)
	}
	alone := startLaurel(t, b.flags)
	alone.wantPrinted("", "export arcade", "rank,member,score\n1,ann,900\n2,bo,800\n")
	alone.feed("", "cluster status").wantFailure("not in a cluster")
}

// Nothing from outside can make a real node differ, so a stand-in gives the finding.
func TestClusterCheckThatFindsADifference(t *testing.T) {
	l := listenOn(t, "127.0.0.1")
	go func() {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		const found = `{"nodes":[{"name":"a","verdict":"agrees"},{"name":"b","verdict":"differs","keys":["0 \u001b[2J"]}]}`
		for _, reply := range []string{"-ERR unknown command", "+PONG", fmt.Sprintf("$%d\r\n%s", len(found), found)} { // to HELLO, PING and the check
			_, _ = conn.Read(make([]byte, 1024))
			fmt.Fprint(conn, reply, "\r\n")
		}
	}()
	p := spawn(t, exec.Command(laurelBinary(t), "cluster", "check", "--server", l.Addr().String()))
	if p.wantFailure("the data of b is not the majority's"); !strings.Contains(p.stdout(), `0 \x1b[2J`) {
		t.Errorf("the check prints %q", p.stdout())
	}
}
