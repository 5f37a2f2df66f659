//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const profileVariable = "BENCH_PROFILE" // tells testdata/profiler.go where to write

// profilerOverlay returns the value for go build's -overlay, which with --profile
// adds testdata/profiler.go to cmd/laurel. So the profile is of the pinned server
// under the real load, and the product needs no flag for it.
func (b *bench) profilerOverlay(ctx context.Context) (string, error) {
	if b.Profile == "" {
		return "", nil
	}
	root, err := moduleRoot(ctx)
	if err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		filepath.Join(root, "cmd", "laurel", "bench_profiler.go"): filepath.Join(root, "bench", "testdata", "profiler.go"),
	}})
	if err != nil {
		return "", err
	}
	path := filepath.Join(b.scratch, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o644)
}

func (b *bench) profiles(s *server) bool { return b.Profile != "" && !s.isPeer() }

func (b *bench) startProfile(s *server) error {
	if !b.profiles(s) {
		return nil
	}
	return s.blame(s.process.Signal(syscall.SIGUSR1))
}

// endProfile also ends the server, which is how it says that the file is written.
func (b *bench) endProfile(s *server) error {
	if !b.profiles(s) {
		return nil
	}
	if err := s.process.Signal(syscall.SIGUSR2); err != nil {
		return s.blame(err)
	}
	select {
	case <-s.exited:
	case <-time.After(maxSilence):
		return s.blame(fmt.Errorf("no profile in %v", maxSilence))
	}
	if s.exitErr != nil {
		return s.blame(fmt.Errorf("write the profile: %w", s.exitErr))
	}
	return nil
}
