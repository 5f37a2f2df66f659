package journal

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

var (
	crashSeeds = flag.Uint64("crash-seeds", 5, "how many histories TestCrashes runs in each mode")
	firstSeed  = flag.Uint64("first-seed", 1, "the seed of the first")
)

const (
	livesPerSeed = 5
	stepsPerLife = 14
)

// A promise is what recovery owes: a prefix of records, of at least some length.
type promise struct {
	records             []string
	afterKill, afterCut int
}

// A wreck is a disk as a crash left it.
type wreck struct {
	disk *memfs.FS
	promise
	story string
}

// A life is one run of the server on a wreck. It is crashed, on a copy of its
// disk, before each operation from the start of recovery to the end of Close.
type life struct {
	wreck
	t     *testing.T
	store *store

	mu     sync.Mutex
	luck   *rand.Rand
	wrecks []wreck
}

func TestCrashes(t *testing.T) {
	for _, relaxed := range []bool{false, true} {
		t.Run(fmt.Sprint("relaxed=", relaxed), func(t *testing.T) {
			crashes := 0
			for seed := *firstSeed; seed < *firstSeed+*crashSeeds && !t.Failed(); seed++ {
				synctest.Test(t, func(t *testing.T) { crashes += runLives(t, seed, relaxed) })
			}
			t.Logf("recovered from %d crashes", crashes)
		})
	}
}

// runLives checks every wreck of a life, and starts the next life on one of them.
func runLives(t *testing.T, seed uint64, relaxed bool) (crashes int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	// Records of one size make new frames line up with any stale ones.
	size := func() int { return 200 }
	if seed%2 == 0 {
		size = func() int { return rng.IntN([]int{20, 300, 300, 3 * testSegmentBytes}[rng.IntN(4)]) }
	}
	next := wreck{disk: memfs.New(), story: fmt.Sprint("seed ", seed)}
	for n := range livesPerSeed {
		l := &life{wreck: next, t: t, luck: rand.New(rand.NewPCG(seed, rng.Uint64()))}
		l.disk.SetHook(l.crash)
		l.store = l.recover(t, relaxed)
		l.mu.Lock()
		shown, inRecovery := slices.Clone(l.store.records), len(l.wrecks)
		l.promise = promise{shown, len(shown), len(shown)}
		l.mu.Unlock()
		for range stepsPerLife {
			l.step(rng, func() string { return fmt.Sprint(n, strings.Repeat(string(rune('a'+rng.IntN(26))), size())) })
			synctest.Wait()
		}
		must(t, l.store.Close())
		l.synced(len(l.records))
		must(t, l.crash(memfs.Op{Kind: "exit"}))

		next = l.wrecks[rng.IntN([]int{inRecovery, len(l.wrecks), len(l.wrecks)}[rng.IntN(3)])]
		next.disk = next.disk.Kill()
		for _, w := range l.wrecks {
			must(t, w.recover(t, relaxed).Close())
		}
		crashes += len(l.wrecks)
	}
	return crashes
}

func (l *life) step(rng *rand.Rand, record func() string) {
	s := l.store
	switch rng.IntN(12) {
	case 0:
		time.Sleep(tickInterval)
		synctest.Wait()
		l.synced(len(s.records))
	case 1, 2:
		w, position, err := s.writeSnapshot()
		must(l.t, err)
		if rng.IntN(2) == 0 {
			l.add(record())
		}
		if rng.IntN(4) == 0 {
			w.Close()
			return
		}
		must(l.t, w.Commit(position))
		l.synced(int(position))
	case 3:
		l.add(record())
	default:
		position := l.add(record())
		must(l.t, s.Wait(position))
		l.promised(func(p *promise) { p.afterKill = int(position) })
		if !s.options.Relaxed {
			l.synced(int(position))
		}
	}
}

func (l *life) add(record string) uint64 {
	l.promised(func(p *promise) { p.records = append(p.records, record) })
	return l.store.add(record)
}

func (l *life) synced(count int) {
	l.promised(func(p *promise) { p.afterKill, p.afterCut = max(p.afterKill, count), max(p.afterCut, count) })
}

func (l *life) promised(change func(*promise)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.promise)
}

func (l *life) crash(op memfs.Op) error {
	if op.Kind == memfs.Read || op.Kind == memfs.Size || op.Kind == memfs.Open {
		return nil // the disk is as it will be before the next operation
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	w := wreck{promise: l.promise}
	if l.luck.IntN(4) == 0 {
		w.disk, w.story = l.disk.Kill(), fmt.Sprintf("%s; killed before %v", l.story, op)
	} else {
		w.disk, w.story = l.disk.Crash(l.luck), fmt.Sprintf("%s; power cut before %v", l.story, op)
		w.afterKill = w.afterCut
	}
	l.wrecks = append(l.wrecks, w)
	return nil
}

// recover opens the wreck, and holds it to its promise.
func (w *wreck) recover(t *testing.T, relaxed bool) *store {
	o := testOptions(w.disk)
	o.Relaxed = relaxed
	s, err := openStore(o)
	if err != nil {
		t.Fatalf("%s: %v", w.story, err)
	}
	got := len(s.records)
	if got < w.afterKill || got > len(w.records) || !slices.Equal(s.records, w.records[:got]) || s.Durable() != uint64(got) {
		_ = s.Close()
		t.Fatalf("%s: recovered %d records, want the first %d to %d of those written", w.story, got, w.afterKill, len(w.records))
	}
	return s
}

func TestPowerCutUnderConcurrentWriters(t *testing.T) {
	const writers, each = 8, 60
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	var wg sync.WaitGroup
	for writer := range uint64(writers) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(writer, 0))
			for i := range each {
				record := fmt.Sprint(writer, "-", i)
				position := s.Append([]byte(record))
				if err := s.Wait(position); err != nil {
					t.Error(err)
					return
				}
				after, err := openStore(testOptions(disk.Crash(rng)))
				if err != nil {
					t.Error(err)
					return
				}
				if uint64(len(after.records)) < position || after.records[position-1] != record {
					t.Errorf("record %q was acknowledged at position %d, and lost", record, position)
				}
				_ = after.Close()
			}
		})
	}
	wg.Wait()
}

// The next two tests set up what random crashes reach only rarely.

func TestStaleFramesStayDead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "segment-00000001"
		disk := memfs.New()
		o := testOptions(disk)
		o.Relaxed = true
		s := mustOpen(t, o)
		for range 5 * testSegmentBytes / frameHeaderBytes {
			must(t, s.Wait(s.add("stale")))
		}
		disk = disk.Kill()
		replaceFile(t, disk, name, flipped(readFiles(t, disk)[name], headerBytes))

		o.FS = disk
		s = expectRecords(t, o, nil)
		if name := readFiles(t, disk.Kill()).holding("stale"); name != "" {
			t.Errorf("%s still holds a stale frame", name)
		}
		must(t, s.Wait(s.add("fresh"))) // which ends where the second stale frame began
		expectRecords(t, testOptions(disk.Kill()), s.records)
	})
}

func TestPowerCutAfterAKillInCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		s := mustOpen(t, testOptions(disk))
		s.put(t, 3, 30)
		w, position, err := s.writeSnapshot()
		must(t, err)
		must(t, s.flush())
		synctest.Wait()
		kills := make(chan *memfs.FS, 1)
		disk.SetHook(func(op memfs.Op) error {
			if op.Kind == memfs.Rename {
				disk.SetHook(func(memfs.Op) error {
					disk.SetHook(nil)
					kills <- disk.Kill() // the new manifest is there, but not yet durable
					return nil
				})
			}
			return nil
		})
		must(t, w.Commit(position))

		l := &life{wreck: wreck{disk: <-kills, promise: promise{s.records, 3, 3}}, luck: rand.New(rand.NewPCG(1, 0))}
		l.disk.SetHook(func(op memfs.Op) error {
			for range 20 {
				_ = l.crash(op)
			}
			return nil
		})
		must(t, l.recover(t, false).Close())
		for _, w := range l.wrecks {
			must(t, w.recover(t, false).Close())
		}
	})
}
