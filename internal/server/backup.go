package server

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/command"
)

// Backups are where LB.BACKUP gets its reply, and INFO the state of the schedule.
type Backups interface {
	Open() (archive io.ReadCloser, size int64, err error) // of all that was written before the call
	Status() BackupStatus
}

// BackupStatus is what INFO shows of scheduled backups.
type BackupStatus struct {
	Every    time.Duration // zero if there is no schedule
	Last     time.Time
	Failed   bool
	Failures int
}

const (
	// Each keeps a snapshot's files on the disk. The schedule is not counted, so clients cannot shut it out.
	maxBackups = 2

	// A client reads nothing while it uploads a part, so it gets this many times a stalled client's time.
	backupStalls = 5
)

var errBackups = command.Error(fmt.Sprintf("RATELIMIT the server sends %d backups at a time; try again when one has ended", maxBackups))

type sentBackups struct {
	running atomic.Int32
	last    atomic.Int64
}

func (a *admin) backup(s *command.Session, _ [][]byte) error {
	if a.sending.running.Add(1) > maxBackups {
		a.sending.running.Add(-1)
		return errBackups
	}
	s.Later(func() {
		defer a.sending.running.Add(-1)
		began := time.Now()
		archive, size, err := a.Backups.Open()
		if err != nil {
			s.Out.Error("ERR " + err.Error())
			return
		}
		defer archive.Close()
		if err := s.Stream(archive, size, backupStalls*a.limits.Stall); err != nil {
			a.logger.Warn("a backup was cut off", "client", s.Addr, "error", err)
		} else {
			a.sending.last.Store(began.Unix())
		}
	})
	return nil
}

func (a *admin) backupFields() []any {
	fields := []any{"backups_sending", a.sending.running.Load(), "backup_last_sent_time", a.sending.last.Load()}
	if status := a.Backups.Status(); status.Every > 0 {
		fields = append(fields, "backup_interval_seconds", int(status.Every.Seconds()), "backup_last_time", max(status.Last.Unix(), 0),
			"backup_last_status", choose(status.Failed, "err", "ok"), "backup_failures", status.Failures)
	}
	return fields
}
