package journal

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laurel/laurel/internal/vfs"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func TestRestartOnTheRealDisk(t *testing.T) {
	o := Options{Dir: filepath.Join(t.TempDir(), "new", "data")}
	s := mustOpen(t, o)
	s.put(t, recordsPerImage+1, 30)
	must(t, s.snapshot())
	s.put(t, 2, 30)

	if _, err := openStore(o); !errors.Is(err, vfs.ErrLocked) || !strings.Contains(err.Error(), o.Dir+" is in use") {
		t.Errorf("a second Open returned %v, want the folder to be in use", err)
	}
	s.add("nobody waits for this")
	must(t, s.Close())

	if got, want := expectRecords(t, o, s.records).add("next"), uint64(len(s.records)+1); got != want {
		t.Errorf("the first position after a restart is %d, want %d", got, want)
	}
}

func TestOptionBounds(t *testing.T) {
	for size, valid := range map[int64]bool{
		minSegmentBytes - 1: false, minSegmentBytes: true, maxSegmentBytes: true, maxSegmentBytes + 1: false,
	} {
		if _, err := (Options{SegmentBytes: size}).withDefaults(); (err == nil) != valid {
			t.Errorf("segments of %d bytes: got %v, want valid = %t", size, err, valid)
		}
	}
}

func TestRecordsOfEverySize(t *testing.T) {
	const largestInBatch = batchBytes - frameHeaderBytes - 10
	o := testOptions(memfs.New())
	o.SegmentBytes, o.ReserveBytes = 64<<10, 64<<10
	s := mustOpen(t, o)
	for _, size := range []int{0, 1, 127, 128, largestInBatch, largestInBatch + 1, 0, 4 * batchBytes, 30} {
		s.add(strings.Repeat("x", size))
	}
	for range 2 * maxIdleBuffers {
		s.add(strings.Repeat("y", batchBytes/2))
	}
	must(t, s.Close())
	expectRecords(t, o, s.records)

	kept := 0
	for _, buf := range s.pending.idle {
		kept += cap(buf)
	}
	if kept > maxIdleBuffers*batchBytes {
		t.Errorf("%d bytes of buffers outlived the burst", kept)
	}
}

func TestAppendAndWaitDoNotAllocate(t *testing.T) {
	s := mustOpen(t, Options{Dir: t.TempDir(), Relaxed: true})
	record := make([]byte, 100)
	if n := testing.AllocsPerRun(100, func() { _ = s.Wait(s.Append(record)) }); n != 0 {
		t.Errorf("%v allocations for a record", n)
	}
}

func TestCallbackErrorsStopOpen(t *testing.T) {
	disk, want := stoppedFolder(t)
	refusal := errors.New("not understood")
	if _, err := Open(testOptions(disk), func(*SnapshotReader) error { return refusal }, nil); !errors.Is(err, refusal) {
		t.Errorf("restore's error became %v", err)
	}
	if _, err := Open(testOptions(disk), new(store).restore, func([]byte) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("replay's error became %v", err)
	}
	expectRecords(t, testOptions(disk), want)
}

// holdOps makes each operation of a kind wait for a value from the channel.
func holdOps(disk *memfs.FS, kind memfs.Kind) chan<- struct{} {
	release := make(chan struct{})
	disk.SetHook(func(op memfs.Op) error {
		if op.Kind == kind {
			<-release
		}
		return nil
	})
	return release
}

// startWait waits for position on another goroutine, and lets that run until it
// blocks or returns.
func startWait(s *store, position uint64) <-chan error {
	result := make(chan error, 1)
	go func() { result <- s.Wait(position) }()
	synctest.Wait()
	return result
}

func TestOneSyncServesAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		s := mustOpen(t, testOptions(disk))
		release := holdOps(disk, memfs.Sync)
		defer close(release)
		leader := startWait(s, s.add("leader"))
		var followers []<-chan error
		for range 20 {
			followers = append(followers, startWait(s, s.add("follower")))
		}

		release <- struct{}{}
		must(t, <-leader)
		synctest.Wait()
		if got := s.Durable(); got != 1 {
			t.Errorf("position %d is durable after the first sync, want 1", got)
		}
		release <- struct{}{}
		for _, follower := range followers {
			must(t, <-follower)
		}
		if got := s.Stats().Syncs; got != 2 {
			t.Errorf("%d syncs, want 2", got)
		}
	})
}

// The clock stands still, so a waiter that is left without a leader would be
// rescued by a tick only after all the others have finished.
func TestNoWaiterIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustOpen(t, testOptions(memfs.New()))
		start := time.Now()
		for range 300 {
			var wg sync.WaitGroup
			for range 4 {
				wg.Go(func() { _ = s.Wait(s.Append([]byte("record"))) })
				wg.Go(func() { _ = s.flush() })
			}
			wg.Wait()
		}
		if time.Since(start) != 0 || s.Durable() != 1200 {
			t.Errorf("%d of 1200 records were durable after %v", s.Durable(), time.Since(start))
		}
	})
}

func TestRelaxedWritesGoOnDuringASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		o := testOptions(disk)
		o.Relaxed = true
		s := mustOpen(t, o)
		defer close(holdOps(disk, memfs.Sync))
		s.put(t, 1, 30)
		time.Sleep(tickInterval)
		synctest.Wait()

		s.put(t, 3, testSegmentBytes/2) // into the next segment
		if got := s.Stats().Syncs; got != 0 {
			t.Errorf("%d syncs finished, though the disk holds them", got)
		}
		expectRecords(t, testOptions(disk.Kill()), s.records)
	})
}

func TestSlowPreallocationRefusesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := memfs.New()
		s := mustOpen(t, testOptions(disk))
		defer close(holdOps(disk, memfs.Allocate))
		s.put(t, 2, testSegmentBytes)
		synctest.Wait()
		must(t, s.Admit())
	})
}

func TestWaitAfterClose(t *testing.T) {
	s := mustOpen(t, testOptions(memfs.New()))
	before := s.add("before")
	must(t, s.Close())
	must(t, s.Wait(before))
	if err := s.Wait(s.add("after")); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}
