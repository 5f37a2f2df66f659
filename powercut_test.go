package laurel

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

var cuts = flag.Int("cuts", 200, "how many power cuts to simulate")

const writers = 3

// shown holds the highest count that any client has been told of, for each writer.
type shown [writers]atomic.Int64

func (s *shown) note(writer int, reply testclient.Reply) {
	n, _ := strconv.ParseInt(reply.Text, 10, 64)
	for old := s[writer].Load(); old < n && !s[writer].CompareAndSwap(old, n); {
		old = s[writer].Load()
	}
}

// Each writer counts in two keys, in one transaction. A reader watches, and
// snapshots are taken throughout. The cut falls on any file operation, in
// recovery too. With everysec it is a kill, as a power cut may lose a second.
func TestPowerCutsLoseNothingThatWasShown(t *testing.T) {
	for _, fsync := range []string{FsyncAlways, FsyncEverySec} {
		t.Run(fsync, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			disk, floor := memfs.New(), [writers]int64{}
			for round := range *cuts {
				t.Run(fmt.Sprint(round), func(t *testing.T) { disk, floor = runUntilCut(t, disk, fsync, floor, rng) })
				if t.Failed() {
					return
				}
			}
			if floor[0] == 0 {
				t.Fatal("nothing was ever written")
			}
		})
	}
}

func runUntilCut(t *testing.T, disk *memfs.FS, fsync string, floor [writers]int64, rng *rand.Rand) (left *memfs.FS, next [writers]int64) {
	var seen shown
	for w := range seen {
		seen[w].Store(floor[w])
	}
	var operations atomic.Int64
	cut, at := make(chan struct{}), 1+rng.Int64N(300)
	disk.SetHook(func(memfs.Op) error {
		if operations.Add(1) == at {
			// The counts are read first: all that was shown by then must be on the disk.
			for w := range seen {
				next[w] = seen[w].Load()
			}
			if left = disk.Kill(); fsync == FsyncAlways {
				left = disk.Crash(rng)
			}
			close(cut)
		}
		return nil
	})
	config := onDisk(disk)
	config.Fsync = fsync
	s := start(t, config)
	c := connect(t, s)
	for w := range writers {
		a, b := c.do("ZSCORE", "a", fmt.Sprint(w)), c.do("ZSCORE", fmt.Sprint("b", w), "n")
		if n, _ := strconv.ParseInt(a.Text, 10, 64); n < floor[w] || !a.Equal(b) {
			t.Fatalf("writer %d has counts %v and %v, after %d was shown", w, a, b, floor[w])
		}
	}
	c.fill("a", "padding", 200) // past the small form, so that snapshots need views

	var clients sync.WaitGroup
	repeat := func(step func(c client)) {
		c := connect(t, s)
		clients.Go(func() {
			for {
				select {
				case <-cut:
					return
				default:
					step(c)
				}
			}
		})
	}
	for w := range writers {
		repeat(func(c client) {
			replies := c.pipeline([]string{"MULTI"}, []string{"ZINCRBY", "a", "1", fmt.Sprint(w)},
				[]string{"ZINCRBY", fmt.Sprint("b", w), "1", "n"}, []string{"EXEC"})
			seen.note(w, replies[3].Items[0])
		})
	}
	repeat(func(c client) {
		for w := range writers {
			seen.note(w, c.do("ZSCORE", fmt.Sprint("b", w), "n"))
		}
	})
	repeat(func(c client) {
		for range 10 {
			c.do("SET", "pause", "between snapshots")
		}
		c.expect("SAVE", "+OK")
	})
	clients.Wait()
	return left, next
}
