//go:build integration

// Package integration tests the laurel binary from outside, as its users meet it:
// over sockets, through real clients, and side by side with Redis 7.2.
//
//	.ci/run tools # installs Redis and the clients
//	go test -tags integration ./integration
//	go test -tags integration ./integration -run Differential -seed 100 -seeds 50 -timeout 0
//	go test -tags integration ./integration -run Kill -kills 1000 -timeout 0
package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of every random choice")
	seeds     = flag.Uint64("seeds", 2, "how many seeds the differential test tries, from -seed up")
	steps     = flag.Int("steps", 20_000, "commands in a differential run on small sets; larger sets get a share")
	kills     = flag.Int("kills", 10, "how often the kill test kills the server, over both fsync modes")
)

const (
	moduleRoot = ".."
	patience   = 30 * time.Second // ends a wait that would never finish; it is no target for speed
)

// binDir holds the binary under test for the length of the run.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "laurel-integration-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildLaurel = sync.OnceValues(func() (string, error) {
	// go test would reuse a cached pass after the server changed, since nothing here
	// imports the server. It does notice changes in the folders that a test has read.
	err := filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	binary := filepath.Join(binDir, "laurel")
	if out, err := exec.Command("go", "build", "-C", moduleRoot, "-o", binary, "./cmd/laurel").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building laurel: %w\n%s", err, out)
	}
	return binary, nil
})

func laurelBinary(t *testing.T) string {
	t.Helper()
	binary, err := buildLaurel()
	must(t, err)
	return binary
}

// redisBinary finds one of the programs of Redis 7.2. Without it a test fails:
// a skip would let a run pass that had compared nothing.
func redisBinary(t *testing.T, name string) string {
	t.Helper()
	binary, err := exec.LookPath(filepath.Join(moduleRoot, ".tools", "redis-7.2", "bin", name))
	if err != nil {
		t.Fatalf("%v\nInstall it from the module's root:\n\tmicromamba create -y -p .tools/redis-7.2 -c conda-forge redis-server=7.2", err)
	}
	return binary
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func newRand(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0))
}
