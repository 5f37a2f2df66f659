// Package journal keeps a log of records and a snapshot in one folder, and
// recovers them after a crash. It does not know what the bytes mean: callers
// make the records, decide when to take a snapshot, and apply both at start.
//
// A record's position is its number, counted from 1. Records gather in memory
// in a batch, which is written as a frame to a segment, a preallocated file.
// A snapshot is a stream and some images. The manifest names those files, and
// the segment at which the log takes over. docs/storage.md has the formats.
package journal

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/vfs"
)

const (
	// Recovery reads the last segment to its end, and each new one costs two
	// fsyncs. At this size both are slight.
	defaultSegmentBytes = 16 << 20
	minSegmentBytes     = 256     // room for the headers and some payload
	maxSegmentBytes     = 1 << 30 // a frame's length must fit in 32 bits

	// The reserve carries expiry, period ends and deletes through a full disk.
	defaultReserveBytes = 64 << 20

	// tickInterval bounds how long a record stays unwritten if nobody waits
	// for it, and how long it stays unsynced in relaxed mode.
	tickInterval = time.Second

	// retryInterval is how often a full disk is asked for space again.
	retryInterval = 200 * time.Millisecond
)

var (
	// ErrDiskFull means that the disk has refused space for the log.
	ErrDiskFull = errors.New("the data folder's disk is full; writes resume once it has free space")
	// ErrClosed means that the journal was closed before the work was done.
	ErrClosed = errors.New("the journal is closed")
)

// Options configure a Journal. Only Dir is required.
type Options struct {
	FS  vfs.FS // vfs.OS if nil
	Dir string

	// Relaxed makes durable mean written, and syncs once a second. A kill
	// then loses nothing, but a power cut may lose the last second.
	Relaxed bool

	Logger *slog.Logger // nothing is logged if nil

	// Fatal is called once, when an I/O error leaves the log's state unknown.
	// It should end the process, and must not call the Journal. If it returns,
	// nothing more becomes durable.
	Fatal func(error)

	// Damaged is called when an image that was mapped unread turns out to be damaged, once Open has returned.
	Damaged func(error)

	// NumberFrom is where the numbers of new snapshot files start. Folders that
	// exchange archives choose it at random, so that no two files share one.
	NumberFrom uint64

	SegmentBytes int64 // the size of a log file; 16 MiB if zero
	ReserveBytes int64 // log space to keep preallocated; 64 MiB if zero
}

func (o Options) withDefaults() (Options, error) {
	if o.FS == nil {
		o.FS = vfs.OS
	}
	if o.Fatal == nil {
		o.Fatal = func(error) {}
	}
	if o.Damaged == nil {
		o.Damaged = func(error) {}
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.SegmentBytes = cmp.Or(o.SegmentBytes, defaultSegmentBytes)
	o.ReserveBytes = cmp.Or(o.ReserveBytes, defaultReserveBytes)
	if o.SegmentBytes < minSegmentBytes || o.SegmentBytes > maxSegmentBytes || o.ReserveBytes < 0 {
		return o, fmt.Errorf("a log segment must be %d to %d bytes, and the reserve not negative", minSegmentBytes, maxSegmentBytes)
	}
	return o, nil
}

// Stats are a Journal's figures at one moment.
type Stats struct {
	LogBytes      int64  // of the records after the latest snapshot, replayed ones included
	SnapshotBytes int64  // of the latest snapshot's files
	MappedBytes   int64  // of those of them that are mapped
	Syncs         uint64 // of the log, since Open
}

// Journal is an open data folder. It is safe for concurrent use.
type Journal struct {
	options Options
	folder  *folder
	reserve *reserve
	writer  *writer
	durable atomic.Uint64

	// mu is never held during I/O, and is taken after any other lock.
	mu            sync.Mutex
	pending       queue
	appended      extent // all the records
	cut           extent // those before the latest Cut
	covered       extent // those in the latest snapshot
	snapshotBytes int64
	leading       bool // a waiter is flushing for the rest
	waiters       []*waiter
	err           error // why nothing more will become durable

	flushing sync.Mutex
	backlog  []batch // taken from pending, and not yet written

	installing sync.Mutex // keeps the folder locked while a snapshot changes it
	manifest   manifest
	lastID     uint64           // given to a stream or an image
	pins       map[fileName]int // files that are being read, and outlast their snapshot

	rereading sync.RWMutex // keeps segments while they are read
	landmarks landmarks

	idleWaiters sync.Pool
	background  sync.WaitGroup
	stop        chan struct{}
	fatalOnce   sync.Once
	closeOnce   func() error
}

// An extent measures the log from its start to some record.
type extent struct {
	position uint64
	bytes    int64 // counted from the snapshot that Open found
}

// Open makes and locks the folder, and recovers what it holds. It calls restore
// if there is a snapshot, and then replay for each later record, in order. A
// record's bytes are valid only during that call.
func Open(o Options, restore func(*SnapshotReader) error, replay func(record []byte) error) (*Journal, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	folder, err := lockFolder(o.FS, o.Dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{options: o, folder: folder, stop: make(chan struct{}), pins: map[fileName]int{}}
	j.idleWaiters.New = newWaiter
	j.closeOnce = sync.OnceValue(j.close)
	if err := j.recover(restore, replay); err != nil {
		folder.mappings.keepOnly(nil)
		return nil, errors.Join(err, folder.Close())
	}
	folder.mappings.damaged = o.Damaged
	j.background.Go(j.tickLoop)
	j.background.Go(j.reserveLoop)
	return j, nil
}

// Admit returns ErrDiskFull while the disk refuses to fill the reserve. Callers
// should then turn away the writes that they can.
func (j *Journal) Admit() error {
	if j.reserve.refused.Load() {
		return ErrDiskFull
	}
	return nil
}

// Stats returns the current figures.
func (j *Journal) Stats() Stats {
	j.mu.Lock()
	defer j.mu.Unlock()
	return Stats{
		LogBytes:      j.appended.bytes - j.covered.bytes,
		SnapshotBytes: j.snapshotBytes,
		MappedBytes:   j.folder.mappings.bytes.Load(),
		Syncs:         j.writer.syncs.Load(),
	}
}

// Close makes every record durable, marks the log's end and unlocks the folder.
// If the disk has no room for some records, it returns ErrDiskFull without them.
func (j *Journal) Close() error { return j.closeOnce() }

func (j *Journal) close() error {
	close(j.stop)
	j.background.Wait()
	j.installing.Lock()
	defer j.installing.Unlock()
	j.flushing.Lock()
	defer j.flushing.Unlock()

	err := j.flushLocked()
	for _, step := range []func() error{j.writer.sync, j.writer.mark, j.writer.sync} {
		if j.failure() == nil {
			err = cmp.Or(err, j.check(step()))
		}
	}
	j.fail(ErrClosed)
	j.writer.close()
	j.reserve.close()
	j.folder.mappings.keepOnly(nil)
	return cmp.Or(err, j.folder.Close())
}

// tickLoop does what no waiter asks for.
func (j *Journal) tickLoop() {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for j.failure() == nil {
		select {
		case <-j.stop:
			return
		case <-ticker.C:
		}
		// Each error is by now either fatal or shown by Admit.
		_ = j.flush()
		_ = j.check(j.writer.sync())
		_ = j.check(j.writer.mark())
	}
}

// reserveLoop replaces the segments that the writer takes.
func (j *Journal) reserveLoop() {
	for j.failure() == nil {
		var retry <-chan time.Time
		if j.reserve.refused.Load() {
			retry = time.After(retryInterval)
		}
		select {
		case <-j.stop:
			return
		case <-j.reserve.low:
		case <-retry:
		}
		_ = j.check(j.reserve.fill())
	}
}

// check passes on the result of a change to the log or the manifest. Any error
// but a full disk is fatal: after a failed fsync the kernel may have dropped
// the data, and a second one would report success.
func (j *Journal) check(err error) error {
	if err != nil && !errors.Is(err, ErrDiskFull) {
		j.fatalOnce.Do(func() {
			j.options.Fatal(err)
			j.fail(err)
		})
	}
	return err
}

// fail makes every wait that is not yet over end in err.
func (j *Journal) fail(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = cmp.Or(j.err, err)
	j.wake()
}

func (j *Journal) failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}
