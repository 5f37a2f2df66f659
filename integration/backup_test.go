//go:build integration

package integration

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

var backupMembers = flag.Int("backup-members", 60_000, "members of the board that is backed up under load")

func restore(t *testing.T, source, data string) *process {
	return spawn(t, exec.Command(laurelBinary(t), "restore", source, "--data", data))
}

// restored starts a server on what a source gives.
func restored(t *testing.T, source string) *server {
	t.Helper()
	data := filepath.Join(t.TempDir(), "data")
	restore(t, source, data).wantExit(0)
	return startLaurel(t, serveFlags{data: data})
}

func wantNoRestore(t *testing.T, source, reason string) {
	t.Helper()
	data := t.TempDir()
	restore(t, source, data).wantFailure(reason)
	if left := filesIn(t, data); len(left) > 0 && !slices.Equal(left, []string{"lock"}) {
		t.Errorf("restoring %s left %q", source, left)
	}
}

func filesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func backupMetrics(t *testing.T, s *server) string {
	response, err := http.Get(s.url + "/metrics")
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	return strings.Join(regexp.MustCompile(`(?m)^laurel_backup.*\n`).FindAllString(string(page), -1), "")
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMiB is the most that a process has held, on Linux. It is 0 elsewhere, and once the process has ended.
func (p *process) peakMiB() (mib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if match := peakResident.FindSubmatch(status); match != nil {
		mib, _ = strconv.Atoi(string(match[1]))
	}
	return mib >> 10
}

// measure waits for a process to succeed, and logs its time and memory.
func (p *process) measure(what string) {
	began, peak := time.Now(), 0
	for ; !p.exited(); time.Sleep(5 * time.Millisecond) {
		peak = max(peak, p.peakMiB())
	}
	p.wantExit(0)
	cpu := p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	p.t.Logf("%s: %.2f s, %.2f s of CPU, %d MiB at most", what, time.Since(began).Seconds(), cpu.Seconds(), peak)
}

// backUpUnderLoad has transactions add to members all over a board and to a counter.
// A consistent backup shows just as many of them in each, and all that were answered before it.
func backUpUnderLoad(t *testing.T, dest string) {
	ctx, members := t.Context(), *backupMembers
	live := startLaurel(t, serveFlags{})
	c := redis.NewClient(&redis.Options{Addr: live.addr, ReadTimeout: patience})
	defer c.Close()
	must(t, c.Do(ctx, "LB.CREATE", "season", `{"keep":"sum"}`).Err())
	for from := 0; from < members; from += 10_000 {
		pipe := c.Pipeline()
		for i := from; i < min(from+10_000, members); i++ {
			pipe.Do(ctx, "LB.SUBMIT", "season", fmt.Sprint("player:", i), i)
		}
		_, err := pipe.Exec(ctx)
		must(t, err)
	}
	const perWrite, stride = 20, 7919
	var answered atomic.Int64
	var stop atomic.Bool
	var slowest time.Duration
	ended := make(chan error, 1)
	go func() {
		var err error
		for n := 0; err == nil && !stop.Load(); n += perWrite {
			began, tx := time.Now(), c.TxPipeline()
			for i := range perWrite {
				tx.Do(ctx, "LB.SUBMIT", "season", fmt.Sprint("player:", (n+i)*stride%members), 1)
			}
			tx.IncrBy(ctx, "submitted", perWrite)
			if _, err = tx.Exec(ctx); err == nil {
				answered.Add(perWrite)
			}
			slowest = max(slowest, time.Since(began))
		}
		ended <- err
	}()
	waitUntil(t, "writes are answered", func() bool { return answered.Load() > 0 })
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", live.cmd.Process.Pid), []byte("5"), 0) // the peak starts again
	before, resting, backup := answered.Load(), live.peakMiB(), live.feed("", "backup "+dest)
	backup.measure("backup")
	during := answered.Load() - before
	stop.Store(true)
	must(t, <-ended)
	t.Logf("%sThe server went from %d to at most %d MiB, and took %d scores; the slowest transaction took %v.", backup.stderr(), resting, live.peakMiB(), during, slowest)
	live.kill()
	must(t, os.RemoveAll(live.flags.data))

	restoring := restore(t, dest, live.flags.data)
	restoring.measure("restore")
	wantPrinted(t, restoring.stdout(), strings.TrimSpace(backup.stdout()))
	wantPrinted(t, restoring.stderr(), "LB.ERASE")
	back := startLaurel(t, live.flags)
	submitted, err := strconv.Atoi(dial(t, back).do("GET", "submitted").Text)
	if must(t, err); int64(submitted) < before {
		t.Fatalf("the backup has %d scores, but %d were answered before it", submitted, before)
	}
	added, rows := map[int]int{}, 0
	for n := range submitted {
		added[n*stride%members]++
	}
	export := spawn(t, back.command("export season"))
	export.measure("export")
	for line := range strings.Lines(strings.TrimPrefix(export.stdout(), "rank,member,score\n")) {
		_, row, _ := strings.Cut(strings.TrimSpace(line), ",player:")
		member, score, _ := strings.Cut(row, ",")
		if i, err := strconv.Atoi(member); err != nil || score != strconv.Itoa(i+added[i]) {
			t.Fatalf("after %d scores there is the row %q, want the score %d", submitted, line, i+added[i])
		}
		rows++
	}
	if rows != members {
		t.Errorf("%d rows came back, want %d", rows, members)
	}
}

func TestBackupToAFileUnderLoad(t *testing.T) {
	backUpUnderLoad(t, filepath.Join(t.TempDir(), "season.backup"))
}

func TestBackupAndRestoreRefuse(t *testing.T) {
	live, dir := startLaurel(t, serveFlags{}), t.TempDir()
	dial(t, live).want("SET a 1", "+OK")
	path := strings.TrimSpace(live.prints("", "backup "+dir))
	sound, err := os.ReadFile(path)
	must(t, err)

	wantNoRestore(t, saved(t, string(sound[:len(sound)/2])), "cut short")
	wantNoRestore(t, saved(t, string(sound[:200])+"!"+string(sound[201:])), "checksum")
	wantNoRestore(t, saved(t, strings.Repeat("member,score\n", 10)), "nothing was restored")
	wantNoRestore(t, live.flags.data, "there is no backup at")
	restore(t, path, live.flags.data).wantFailure("in use")

	for _, line := range []string{"backup s3://key:hunter2@scores/x", "backup s3://key:hunter2/x@scores", "backup ftp://me:hunter2@host/x", "restore s3:/key:hunter2@scores"} {
		p := live.feed("", line)
		if p.wantFailure("s3://bucket/prefix"); strings.Contains(p.stderr(), "hunter2") {
			t.Errorf("%s shows the secret: %s", line, p.stderr())
		}
	}
	live.stop()
	restore(t, path, live.flags.data).wantFailure("already holds data")
	live.feed("", "backup "+dir).wantFailure("cannot use the server")

	for flags, reason := range map[string]string{
		"--backup-every 1h":                          "need --backup",
		"--backup " + dir + " --backup-keep 0":       "from 1 up",
		"--backup " + dir + " --backup-every 0":      "such as 30m",
		"--backup " + dir + " --backup-every 1d":     "such as 30m",
		"--backup " + dir + " --backup-every 0.001s": "at least 1s",
		"--backup " + path:                           "need a folder",
	} {
		p := spawn(t, live.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --data "+t.TempDir()+" "+flags))
		if p.await(laurelReady) != nil || p.cmd.ProcessState.Success() {
			t.Errorf("serve took %s", flags)
		}
		wantPrinted(t, p.stderr(), reason)
	}
}

func TestScheduledBackupsOutlastTheDataFolder(t *testing.T) {
	dir := t.TempDir()
	live := startLaurel(t, serveFlags{})
	dial(t, live).want("SET a 1", "+OK")
	t.Setenv("LAUREL_BACKUP", dir)
	t.Setenv("LAUREL_BACKUP_KEEP", "1")
	restart := func(want int) {
		t.Helper()
		live.kill()
		live = startLaurel(t, live.flags)
		c := dial(t, live)
		waitUntil(t, "there is a backup", func() bool { return c.info("backup_last_time") != "0" })
		if got := filesIn(t, dir); len(got) != want {
			t.Fatalf("the folder holds %q, want %d backups", got, want)
		}
	}
	restart(1)
	first := filesIn(t, dir)[0]
	restart(1)
	if again := filesIn(t, dir)[0]; again != first {
		t.Errorf("a restart replaced %s with %s before it was due", first, again)
	}
	wantPrinted(t, backupMetrics(t, live), "interval_seconds 3600\n", "failures_total 0\n", "laurel_backup_timestamp_seconds 1")

	live.flags.data = ""
	restart(2)
	t.Setenv("LAUREL_BACKUP", "")
	must(t, os.Unsetenv("LAUREL_BACKUP_KEEP"))
	newest := restore(t, dir, t.TempDir())
	newest.wantExit(0)
	wantPrinted(t, newest.stderr(), first)
	dial(t, restored(t, filepath.Join(dir, first))).want("GET a", `"1"`)
}
