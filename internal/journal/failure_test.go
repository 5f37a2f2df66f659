package journal

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

// openOnFullDisk opens a store whose disk has room for nothing more.
func openOnFullDisk(t *testing.T) (*store, *memfs.FS) {
	disk := memfs.New()
	o := testOptions(disk)
	o.Fatal = func(err error) { t.Errorf("a full disk was fatal: %v", err) }
	s := mustOpen(t, o)
	disk.SetCapacity(disk.Used())
	return s, disk
}

func expectDiskFull(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, ErrDiskFull) && !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("%s returned %v on a full disk", what, err)
	}
}

func TestFullDiskHoldsWritesUntilThereIsSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openOnFullDisk(t)
		must(t, s.Admit())
		s.put(t, 1, testSegmentBytes)
		synctest.Wait()
		expectDiskFull(t, "Admit", s.Admit())
		s.put(t, 1, testSegmentBytes) // the reserve serves it

		fits := s.add("fits")
		held := startWait(s, s.add(strings.Repeat("x", batchBytes)))
		must(t, s.Wait(fits))
		time.Sleep(time.Minute)
		if len(held) > 0 {
			t.Fatalf("Wait returned %v for a record that does not fit", <-held)
		}
		expectRecords(t, testOptions(disk.Kill()), s.records[:fits])

		disk.SetCapacity(memfs.Unlimited)
		must(t, <-held)
		time.Sleep(retryInterval)
		synctest.Wait()
		must(t, s.Admit())
		expectRecords(t, testOptions(disk.Kill()), s.records)
	})
}

func TestCloseAndOpenOnAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openOnFullDisk(t)
		s.put(t, 1, 30)
		held := startWait(s, s.add(strings.Repeat("x", 4*testSegmentBytes)))
		expectDiskFull(t, "Close", s.Close())
		if err := <-held; !errors.Is(err, ErrClosed) {
			t.Errorf("the held Wait returned %v, want ErrClosed", err)
		}

		s = expectRecords(t, testOptions(disk), s.records[:1])
		expectDiskFull(t, "Admit", s.Admit())
		disk.SetCapacity(memfs.Unlimited)
		s.put(t, 1, 30) // after the part of a record that was written
		expectRecords(t, testOptions(disk.Kill()), s.records)
	})
}

func TestFullDiskFailsOnlyTheSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openOnFullDisk(t)
		// Each try cuts the log, and there are more tries than spare segments.
		for range 6 {
			expectDiskFull(t, "a snapshot", s.snapshot())
			s.put(t, 1, 30)
			synctest.Wait()
		}
		expectRecords(t, testOptions(disk.Kill()), s.records)

		disk.SetCapacity(memfs.Unlimited)
		must(t, s.snapshot())
		expectRecords(t, testOptions(disk.Kill()), s.records)
	})
}

func TestCommitDoesNotWaitForSpace(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Allocate {
			return syscall.ENOSPC
		}
		return nil
	})
	s.add(strings.Repeat("x", 4*testSegmentBytes))
	expectDiskFull(t, "a snapshot", s.snapshot())
}

// Each operation of a short life fails in turn. Whatever the journal makes of
// that, it must keep what it acknowledged, and never outlive a failed sync of
// the log or the folder.
func TestEveryOperationFails(t *testing.T) {
	for _, failure := range []error{syscall.EIO, syscall.ENOSPC} {
		for n, reached := int64(1), true; reached && !t.Failed(); n++ {
			synctest.Test(t, func(t *testing.T) { reached = failOperation(t, n, failure) })
		}
	}
}

func failOperation(t *testing.T, n int64, failure error) (reached bool) {
	var ops, fatals atomic.Int64
	var failed memfs.Op
	disk := memfs.New()
	disk.SetHook(func(op memfs.Op) error {
		if ops.Add(1) != n {
			return nil
		}
		failed = op
		return failure
	})
	o := testOptions(disk)
	o.Fatal = func(error) { fatals.Add(1) }

	acknowledged := 0
	s, err := openStore(o)
	if err == nil {
		for range 2 {
			for range recordsPerImage {
				if position := s.add(strings.Repeat("x", 300)); s.Wait(position) == nil {
					acknowledged = int(position)
				}
			}
			_ = s.snapshot()
		}
		synctest.Wait()
		wasFatal := fatals.Load() > 0
		if err := s.Wait(s.add("last")); wasFatal && !errors.Is(err, failure) {
			t.Errorf("%v failed: Wait returned %v after Fatal", failed, err)
		}
		_ = s.Close()
		mustBeFatal := failed.Kind == memfs.SyncFolder || failed.Kind == memfs.Sync && strings.HasPrefix(failed.Name, "segment")
		if got := fatals.Load(); got > 1 || got == 0 && mustBeFatal {
			t.Errorf("%v failed, and Fatal was called %d times", failed, got)
		}
	} else if !errors.Is(err, failure) {
		t.Errorf("%v failed, and Open returned %v", failed, err)
	}

	for _, left := range []*memfs.FS{disk.Kill(), disk.Crash(rand.New(rand.NewPCG(uint64(n), 0)))} {
		got := mustOpen(t, testOptions(left)).records
		if len(got) < acknowledged || !slices.Equal(got, s.records[:len(got)]) {
			t.Errorf("%v failed: recovered %d records of %d acknowledged", failed, len(got), acknowledged)
		}
	}
	return ops.Load() >= n
}

func TestFailedBackgroundSyncIsFatal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, fatal := memfs.New(), make(chan error, 1)
		o := testOptions(disk)
		o.Relaxed, o.Fatal = true, func(err error) { fatal <- err }
		s := mustOpen(t, o)
		s.put(t, 1, 30)
		disk.SetHook(func(memfs.Op) error { return syscall.EIO })
		cause := <-fatal
		disk.SetHook(nil)
		if err := s.Wait(s.add("after")); !errors.Is(cause, syscall.EIO) || !errors.Is(err, cause) {
			t.Errorf("Fatal got %v and Wait %v, want EIO for both", cause, err)
		}
	})
}
