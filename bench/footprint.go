//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"time"
)

// Memory goes back to the system once it has lain free for a few seconds.
const (
	restingTime = 6 * time.Second
	maxResting  = 10 // of those times
)

// restingBytes waits for any snapshot, and then for the resident set to stop shrinking.
func (s *server) restingBytes(ctx context.Context) (float64, error) {
	if err := s.awaitSaved(ctx); err != nil {
		return 0, err
	}
	now, err := residentBytes(s.process.Pid)
	for i, last := 0, 2*now; i < maxResting && err == nil && now < last-last/100; i++ {
		time.Sleep(restingTime)
		last = now
		now, err = residentBytes(s.process.Pid)
	}
	return float64(now), s.blame(err)
}

func (s *server) awaitSaved(ctx context.Context) error {
	return s.await(ctx, "rdb_bgsave_in_progress", 0)
}

// await waits until a number in INFO has a value.
func (s *server) await(ctx context.Context, field string, want int) error {
	for ; ; time.Sleep(glance) {
		if got, err := s.info(ctx, field); err != nil || int(got) == want {
			return err
		}
	}
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakBytes returns the largest resident set since it was last called.
func (s *server) peakBytes() (float64, error) {
	folder := fmt.Sprintf("/proc/%d/", s.process.Pid)
	status, err := os.ReadFile(folder + "status")
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return 0, s.blame(fmt.Errorf("%sstatus has no peak: %w", folder, err))
	}
	const resetPeak = "5"
	return number(string(match[1])) * 1024, s.blame(os.WriteFile(folder+"clear_refs", []byte(resetPeak), 0))
}

// folderBytes passes over files that are removed meanwhile.
func (s *server) folderBytes() (bytes float64, err error) {
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			bytes += float64(info.Size())
		}
	}
	return bytes, err
}

// cpuFor returns the seconds of the server's CPU that some work takes.
func (s *server) cpuFor(work func() error) (float64, error) {
	before, err := cpuTime(s.process.Pid)
	if err != nil {
		return 0, s.blame(err)
	} else if err := work(); err != nil {
		return 0, err
	}
	after, err := cpuTime(s.process.Pid)
	return (after - before).Seconds(), s.blame(err)
}

func size(bytes float64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.2f GB", bytes/1e9)
	}
	return fmt.Sprintf("%.0f MB", bytes/1e6)
}
