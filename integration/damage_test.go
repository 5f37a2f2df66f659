//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const randomFlips = 8 // in each file

// TestFlippedByte damages each file of a cleanly stopped server, one byte at a time.
// The server may refuse to start or may not need that byte, but it may not serve wrong data.
func TestFlippedByte(t *testing.T) {
	laurel, redis := startLaurel(t, serveFlags{}), startRedis(t)
	fill(dialPair(t, laurel, redis, "2"))
	laurel.stop()

	rng := newRand(*firstSeed)
	sound := os.DirFS(laurel.flags.data)
	flips := 0
	must(t, fs.WalkDir(sound, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(sound, name)
		// A log is mostly space set aside, where nearly every random flip would otherwise land.
		used := len(bytes.TrimRight(content, "\x00"))
		if err != nil || used == 0 {
			return err
		}
		offsets := []int{0, used - 1, len(content) - 1}
		for range randomFlips {
			offsets = append(offsets, rng.IntN(used))
		}
		slices.Sort(offsets)
		for _, offset := range slices.Compact(offsets) {
			flips++
			t.Run(fmt.Sprintf("%s@%d", name, offset), func(t *testing.T) {
				damaged := launchLaurel(t, serveFlags{data: copyWithFlip(t, sound, name, offset)})
				if damaged.started() {
					dialPair(t, damaged, redis, "2").compareState()
				} else {
					damaged.wantRefusal(entry.Name())
				}
			})
		}
		return nil
	}))
	if flips == 0 {
		t.Fatal("the data folder has nothing in it to damage")
	}
}

// copyWithFlip copies a data folder, and inverts one byte of one file in the copy.
func copyWithFlip(t *testing.T, folder fs.FS, name string, offset int) string {
	t.Helper()
	damaged := filepath.Join(t.TempDir(), "data")
	must(t, os.Mkdir(damaged, 0o700))
	must(t, os.CopyFS(damaged, folder))

	file, err := os.OpenFile(filepath.Join(damaged, name), os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	var b [1]byte
	_, err = file.ReadAt(b[:], int64(offset))
	must(t, err)
	_, err = file.WriteAt([]byte{^b[0]}, int64(offset))
	must(t, err)
	return damaged
}
