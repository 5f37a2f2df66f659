package backup

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// An hourly is a schedule on synctest's clock, which starts at midnight on 1 January 2000.
type hourly struct {
	t        *testing.T
	dir      string
	archive  []byte
	attempts int
}

func onSchedule(t *testing.T, test func(h *hourly)) {
	archive := archiveOf(t, "data")
	synctest.Test(t, func(t *testing.T) { test(&hourly{t: t, dir: t.TempDir(), archive: archive}) })
}

// serve runs a new schedule for a time, as a server does between two restarts.
func (h *hourly) serve(span time.Duration) Status {
	s, err := NewSchedule(Plan{
		Dest: h.dir, Every: time.Hour, Keep: 3, Series: "ours", Meter: unmetered, Logger: slog.New(slog.DiscardHandler),
		Source: func() (Archive, error) { h.attempts++; return sourceOf(h.archive)() },
	})
	must(h.t, err)
	ctx, cancel := context.WithTimeout(h.t.Context(), span)
	defer cancel()
	s.Run(ctx)
	return s.Status()
}

func (h *hourly) plant(files ...string) {
	for _, file := range files {
		must(h.t, os.WriteFile(filepath.Join(h.dir, file), nil, 0o600))
	}
}

// want takes a backup of that first day by its hour and minute.
func (h *hourly) want(files ...string) {
	h.t.Helper()
	for i, file := range files {
		if hour, minute, ok := strings.Cut(file, ":"); ok {
			files[i] = "laurel-20000101T" + hour + minute + "00.000Z-ours.backup"
		}
	}
	slices.Sort(files)
	if got := filesIn(h.t, h.dir); !slices.Equal(got, files) {
		h.t.Fatalf("the folder holds %q, want %q", got, files)
	}
}

func TestRestartsNeitherAddNorSkipBackups(t *testing.T) {
	onSchedule(t, func(h *hourly) {
		for range 20 {
			h.serve(7 * time.Minute)
		}
		h.want("00:00", "01:00", "02:00")
		if status := h.serve(time.Minute); status.Last.UTC().Format("15:04") != "02:00" || h.attempts != 3 {
			h.t.Errorf("after %d attempts the status is %v", h.attempts, status)
		}
		time.Sleep(5 * time.Hour)
		h.serve(time.Minute)
		h.want("01:00", "02:00", "07:21")
	})
}

func TestOnlyItsOwnArePruned(t *testing.T) {
	onSchedule(t, func(h *hourly) {
		others := []string{
			"notes", "laurel-19990101T000000.000Z.backup", "laurel-19991231T235959.000Z-theirs.backup", "laurel-19990101T000000.000Z-ours.backup.kept",
			".laurel-19990101T000000.000Z.backup.1.partial", ".laurel-19990101T000000.000Z-theirs.backup.1.partial",
		}
		h.plant(others...)
		h.plant(".laurel-19990101T000000.000Z-ours.backup.1.partial")
		h.serve(270 * time.Minute)
		h.want(append(others, "02:00", "03:00", "04:00")...)
		if got := wantRestored(h.t, h.dir, "data").Rival; !strings.HasSuffix(got, "-theirs.backup") {
			h.t.Errorf("the rival is %q", got)
		}
	})
}

func TestFailuresPruneNothingAndBackOff(t *testing.T) {
	onSchedule(t, func(h *hourly) {
		h.serve(150 * time.Minute)
		sound := h.archive
		h.archive, h.attempts = sound[:len(sound)-1], 0
		status := h.serve(4 * time.Hour)
		h.want("00:00", "01:00", "02:00")
		// At 03:00, nine times in the next 86 minutes, and then hourly.
		if !status.Failed || status.Failures != 12 || h.attempts != 12 || status.Last.UTC().Hour() != 2 {
			h.t.Errorf("after %d attempts the status is %v", h.attempts, status)
		}
		h.archive = sound
		h.serve(time.Minute)
		h.want("01:00", "02:00", "06:30")
	})
}

func TestAClockSetBackKeepsTheOrder(t *testing.T) {
	onSchedule(t, func(h *hourly) {
		const future = "laurel-20500101T000000."
		h.plant(future+"000Z-ours.backup", future+"001Z-ours.backup", future+"002Z-ours.backup")
		h.serve(90 * time.Minute)
		h.want(future+"002Z-ours.backup", future+"003Z-ours.backup", future+"004Z-ours.backup")
		wantRestored(h.t, h.dir, "data")
	})
}
