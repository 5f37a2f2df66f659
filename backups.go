package laurel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/vfs"
)

// The defaults of Config.BackupEvery and Config.BackupKeep.
const (
	DefaultBackupEvery = time.Hour
	DefaultBackupKeep  = 24
)

const (
	// A backup rests after each burst, which leaves the disk and a core to players.
	backupBurst = 512 << 10
	backupRest  = time.Millisecond

	// seriesFile in the data folder gives its scheduled backups their names. So two servers can
	// share a destination, and one that lost its folder never prunes the backups that could mend that.
	seriesFile    = "backup-series"
	seriesLetters = 8
)

var errMemoryShort = errors.New("memory is short; raise --max-memory, or delete some data")

func (c *Config) completeBackups() error {
	if c.Backup == "" && (c.BackupEvery != 0 || c.BackupKeep != 0) {
		return errors.New("no backups would be taken: --backup-every and --backup-keep need --backup, which says where they go")
	}
	c.BackupEvery, c.BackupKeep = cmp.Or(c.BackupEvery, DefaultBackupEvery), cmp.Or(c.BackupKeep, DefaultBackupKeep)
	if c.BackupEvery < time.Second || c.BackupKeep < 1 {
		return errors.New("--backup-every must be at least 1s, and --backup-keep at least 1")
	}
	return nil
}

// backups makes archives of the saver's snapshots, for clients and for the schedule.
type backups struct {
	saver    *saver
	every    time.Duration
	schedule *backup.Schedule // nil if there is none
}

func newBackups(s *saver, c Config) (*backups, error) {
	b := &backups{saver: s, every: c.BackupEvery}
	if c.Backup == "" {
		return b, nil
	}
	series, err := seriesOf(c.Data)
	if err == nil {
		b.schedule, err = backup.NewSchedule(backup.Plan{
			Dest: c.Backup, Every: c.BackupEvery, Keep: c.BackupKeep, Series: series, Logger: c.Logger,
			Source: b.archive, Meter: func(string, int64) io.Writer { return b.pacer() },
		})
	}
	if err != nil {
		return nil, fmt.Errorf("--backup: %w", err)
	}
	return b, nil
}

// seriesOf reads a data folder's series, or gives it one.
func seriesOf(data string) (string, error) {
	path := filepath.Join(data, seriesFile)
	if text, err := os.ReadFile(path); len(text) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(text)), err
	}
	series := strings.ToLower(rand.Text()[:seriesLetters])
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(series + "\n")
	return series, errors.Join(err, f.Sync(), f.Close(), vfs.SyncFolder(data))
}

// Run takes the scheduled backups, if there are any, until ctx ends.
func (b *backups) Run(ctx context.Context) {
	if b.schedule != nil {
		b.schedule.Run(ctx)
	}
}

func (b *backups) archive() (backup.Archive, error) {
	if err := b.pacer().room(); err != nil {
		return nil, err
	} else if err := b.saver.Save(); err != nil {
		return nil, fmt.Errorf("the snapshot failed: %w", err)
	}
	return b.saver.journal.OpenArchive()
}

// Open is for LB.BACKUP.
func (b *backups) Open() (io.ReadCloser, int64, error) {
	archive, err := b.archive()
	if err != nil {
		return nil, 0, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(archive, b.pacer()), archive}, archive.Size(), nil
}

// Status is for INFO.
func (b *backups) Status() server.BackupStatus {
	if b.schedule == nil {
		return server.BackupStatus{}
	}
	status := b.schedule.Status()
	return server.BackupStatus{Every: b.every, Last: status.Last, Failed: status.Failed, Failures: status.Failures}
}

// A backupPacer is shown a backup's bytes. It slows them, and ends them if memory is short.
type backupPacer struct {
	store *command.Store
	burst int
}

func (b *backups) pacer() *backupPacer { return &backupPacer{store: b.saver.engine.Store} }

func (p *backupPacer) Write(b []byte) (int, error) {
	for p.burst += len(b); p.burst >= backupBurst; p.burst -= backupBurst {
		time.Sleep(backupRest)
	}
	return len(b), p.room()
}

// room allows a tenth over the limit. A full server stays just over it, and must still be backed up, or moved to a larger machine.
func (p *backupPacer) room() error {
	if limit := p.store.Settings.MaxMemory.Load(); limit > 0 && p.store.Memory.Used()-limit > limit/10 {
		return errMemoryShort
	}
	return nil
}
