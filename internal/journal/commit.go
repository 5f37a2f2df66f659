package journal

import (
	"errors"
	"runtime"
	"slices"
	"time"
)

// Append copies record into the log and returns its position. It does no I/O,
// and allocates only for a record larger than a batch.
func (j *Journal) Append(record []byte) uint64 {
	var large []byte
	if !fitsInBatch(record) {
		large = encodeAlone(record) // before locking, as it may be a gigabyte
	}
	j.mu.Lock()
	j.appended.position++
	j.appended.bytes += int64(len(record))
	position := j.appended.position
	if large == nil {
		j.pending.add(record, position)
	} else {
		j.pending.push(batch{buf: large, last: position})
	}
	j.mu.Unlock()
	return position
}

// Cut returns the last position appended, and makes the next record start a new
// segment, so that a snapshot at that position can delete all earlier records.
// It does no I/O.
func (j *Journal) Cut() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cut = j.appended
	j.pending.push(batch{last: j.cut.position})
	return j.cut.position
}

// Durable returns the position up to which every record is durable.
func (j *Journal) Durable() uint64 { return j.durable.Load() }

// Holds reports whether a position is durable.
func (j *Journal) Holds(position uint64) bool { return position <= j.Durable() }

// Confirm returns no position to wait for: nobody else writes this log, so a read is never out of date.
func (j *Journal) Confirm() uint64 { return 0 }

// Wait returns once position, which came from Append or Cut, is durable. It
// outwaits a full disk, and fails only after Close or a fatal error.
//
// The first waiter leads: it flushes everyone's records itself, since a handoff
// to another goroutine would cost two trips through the scheduler. Those who
// come meanwhile sleep until they are served, or one is woken to lead next.
func (j *Journal) Wait(position uint64) error { return j.wait(position, true) }

// Hurry is Wait for a caller to whom giving up the processor costs more than a write
// of its own does. It still gathers others' records for a sync.
func (j *Journal) Hurry(position uint64) error { return j.wait(position, !j.options.Relaxed) }

func (j *Journal) wait(position uint64, gather bool) error {
	for j.Durable() < position {
		j.mu.Lock()
		switch err := j.err; {
		case j.Durable() >= position:
			j.mu.Unlock()
		case err != nil:
			j.mu.Unlock()
			return err
		case j.leading:
			w := j.idleWaiters.Get().(*waiter)
			w.position = position
			j.waiters = append(j.waiters, w)
			j.mu.Unlock()
			<-w.wake
			j.idleWaiters.Put(w)
		default:
			j.leading = true
			j.mu.Unlock()
			j.lead(position, gather)
		}
	}
	return nil
}

// A waiter is a goroutine asleep in Wait.
type waiter struct {
	position uint64
	wake     chan struct{}
}

func newWaiter() any { return &waiter{wake: make(chan struct{}, 1)} }

func (j *Journal) lead(position uint64, gather bool) {
	// Let runnable goroutines add their records. On one core nothing else
	// would run before the flush, and each record would pay for its own.
	if gather {
		runtime.Gosched()
	}
	for errors.Is(j.flush(), ErrDiskFull) && j.Durable() < position {
		time.Sleep(retryInterval)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.leading = false
	j.wake()
}

// wake wakes those whose wait is over, and one of the rest if they have no
// leader. The caller holds j.mu.
func (j *Journal) wake() {
	durable, needLeader := j.Durable(), !j.leading
	j.waiters = slices.DeleteFunc(j.waiters, func(w *waiter) bool {
		if w.position > durable && j.err == nil {
			if !needLeader {
				return false
			}
			needLeader = false
		}
		w.wake <- struct{}{}
		return true
	})
}

// flush makes all the pending records durable. If the disk fills, it serves
// those that fit, and keeps the rest for the next flush.
func (j *Journal) flush() error {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	return j.flushLocked()
}

func (j *Journal) flushLocked() error {
	j.mu.Lock()
	j.backlog = j.pending.drain(j.backlog)
	err := j.err
	j.mu.Unlock()
	if err != nil || len(j.backlog) == 0 {
		return err
	}

	done, err := j.writer.write(j.backlog)
	if j.check(err) != nil && done == 0 {
		return err
	}
	if !j.options.Relaxed {
		if err := j.check(j.writer.sync()); err != nil {
			return err
		}
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.err
	}
	j.durable.Store(j.backlog[done-1].last)
	j.wake()
	j.pending.recycle(j.backlog[:done])
	j.backlog = slices.Delete(j.backlog, 0, done)
	return err
}
