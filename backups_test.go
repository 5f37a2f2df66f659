package laurel

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

// withBulk starts a server whose backup is more than a connection's queue holds.
func withBulk(t *testing.T, config Config) (*Server, client) {
	config.journal.SegmentBytes, config.journal.ReserveBytes = 1<<20, 1<<20
	s := start(t, config)
	c := connect(t, s)
	c.do("SET", "bulk", strings.Repeat("x", 4<<20))
	return s, c
}

// beginBackup reads only the start of the reply, over a pipe that has no buffer.
func beginBackup(t *testing.T, s *Server) (conn net.Conn, size int64) {
	conn, far := net.Pipe()
	t.Cleanup(func() { conn.Close() })
	go s.ServeConn(far)
	fmt.Fprint(conn, "LB.BACKUP\r\n")
	if _, err := fmt.Fscanf(conn, "$%d\n", &size); err != nil {
		t.Fatal(err)
	}
	return conn, size
}

func (c client) awaitSending(n int) {
	eventually(c.t, fmt.Sprint(n, " backups are being sent"), func() bool {
		return strings.Contains(c.do("INFO", "backups").Text, fmt.Sprintf("backups_sending:%d\r", n))
	})
}

func TestBackupsAreFewAndOutlastLaterSnapshots(t *testing.T) {
	s, c := withBulk(t, onDisk(memfs.New()))
	first, size := beginBackup(t, s)
	second, _ := beginBackup(t, s)
	c.expect("LB.BACKUP", "-RATELIMIT")
	c.expect("FLUSHALL", "+OK")
	c.expect("SAVE", "+OK")
	second.Close()
	c.awaitSending(1)
	if !strings.Contains(c.do("INFO").Text, "backup_last_sent_time:0\r") {
		t.Error("a backup that was cut off counts as sent")
	}

	restored := onDisk(memfs.New())
	if err := journal.Unpack(restored.journalOptions(), io.LimitReader(first, size)); err != nil {
		t.Fatal(err)
	}
	connect(t, start(t, restored)).expect("STRLEN bulk", fmt.Sprint(":", 4<<20))
	if c.awaitSending(0); strings.Contains(c.do("INFO").Text, "backup_last_sent_time:0\r") {
		t.Error("a whole backup does not count as sent")
	}
}

func TestAStalledBackupIsDropped(t *testing.T) {
	config := onDisk(memfs.New())
	config.limits = server.DefaultLimits
	config.limits.Stall = 10 * time.Millisecond
	s, c := withBulk(t, config)
	beginBackup(t, s)
	c.awaitSending(0)
}

func TestBackupsEndWhenMemoryIsShortButNotWhenItIsFull(t *testing.T) {
	s, c := withBulk(t, onDisk(memfs.New()))
	conn, size := beginBackup(t, s)
	c.expect("CONFIG SET maxmemory 1", "+OK")
	if got, _ := io.CopyN(io.Discard, conn, size); got == size {
		t.Error("the backup went on")
	}
	c.expect("LB.BACKUP", "-ERR memory is short")

	eventually(t, "a full server gives a backup", func() bool {
		c.do("CONFIG", "SET", "maxmemory", fmt.Sprint(s.engine.Store.Memory.Used()*99/100))
		return c.do("SET", "a", "b").String() != "+OK" && s.backups.pacer().room() == nil
	})
}

func TestABackupKeepsItsPlaceAmongReplies(t *testing.T) {
	_, c := withBulk(t, onDisk(memfs.New()))
	if err := c.SendRaw([]byte("ECHO a\r\nCLIENT REPLY SKIP\r\nLB.BACKUP\r\nLB.BACKUP\r\nECHO b\r\n")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a", "", "b"} {
		got, err := c.Receive()
		if err == nil && want == "" {
			err = journal.VerifyArchive(strings.NewReader(got.Text))
		}
		if err != nil || want != "" && got.Text != want {
			t.Fatalf("got %.20q and %v, want %q", got.Text, err, want)
		}
	}
}
