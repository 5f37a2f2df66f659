//go:build integration && unix

package integration

import (
	"flag"
	"maps"
	"os"
	"slices"
	"syscall"
	"testing"
)

var mirrorPause = flag.Bool("mirror-pause", false, "pause a server inside a mirror's transaction, which the database ends after 15 s")

// The successor is a copy of the data folder, as a follower's would be.
func mirrorsOutlivePausedWriter(t *testing.T, mirrors []*mirrorServer) {
	if !*mirrorPause {
		t.Skip("it needs -mirror-pause")
	}
	mirrors = mirrors[:2]
	data, copied := t.TempDir(), t.TempDir()
	paused, c := startMirrored(t, data, mirrors...)
	c.lines("LB.CREATE b "+seasonBoard, "LB.SUBMIT b ada 1")
	wantMirrored(c, mirrors...)
	must(t, os.CopyFS(copied, os.DirFS(data)))

	// The server's transactions queue behind these, and get the lock once it is paused.
	var releases []func() error
	for _, m := range mirrors {
		tx, err := m.db.Begin()
		must(t, err)
		must(t, tx.QueryRow("SELECT mark FROM laurel_mirror FOR UPDATE").Scan(new(int)))
		releases = append(releases, tx.Rollback)
	}
	c.lines("LB.SUBMIT b late 2")
	waitUntil(t, "its writes wait", func() bool { return slices.Min(slices.Collect(maps.Values(paused.mirrorLags()))) > 0.5 })
	must(t, paused.cmd.Process.Signal(syscall.SIGSTOP))
	for _, release := range releases {
		must(t, release())
	}

	successor, c := startMirrored(t, copied, mirrors...)
	c.lines("LB.SUBMIT b bo 3")
	wantMirrored(c, mirrors...)
	// Unlike a deposed leader, the first can still log a mark. After a second start it is too far behind.
	successor.kill()
	successor, c = startMirrored(t, copied, mirrors...)
	c.lines("LB.SUBMIT b cy 4")
	wantMirrored(c, mirrors...)
	successor.kill()

	must(t, paused.cmd.Process.Signal(syscall.SIGCONT))
	paused.awaitComplaints(len(mirrors), "falling behind")
	_, c = startMirrored(t, copied)
	wantMirrored(c, mirrors...)
}
