package journal

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
)

// The writer puts batches into segments, and syncs them. Writes go on during
// a sync.
type writer struct {
	reserve *reserve
	passed  *landmarks
	primes  bool // worth it only if every write is synced
	syncs   atomic.Uint64

	syncing sync.Mutex // taken before mu

	mu      sync.Mutex
	current *segment
	sealed  []*segment // and not yet synced
	dirty   bool       // something was written since the last sync began
	written uint64     // the last position that is wholly in frames
	synced  uint64     // the last position that a sync has covered
	marked  uint64     // the mark in the last frame
	cut     struct{ position, segment uint64 }
	err     error // a failed write or sync, which nothing may follow
}

// write writes batches in order, and returns how many it finished. After
// ErrDiskFull it can be called again with the rest.
func (w *writer) write(batches []batch) (done int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range batches {
		if b := &batches[i]; b.isCut() {
			err = w.writeCut()
		} else {
			err = w.writeBatch(b)
		}
		if err != nil {
			return i, err
		}
	}
	return len(batches), nil
}

func (w *writer) writeBatch(b *batch) error {
	for total := len(b.buf) - frameHeaderBytes; b.written < total; {
		if err := w.makeRoom(); err != nil {
			return err
		}
		n := min(total-b.written, w.current.room())
		var flags uint32
		if b.written == 0 {
			flags |= startsBatch
			w.passed.pass(w.written, w.current)
		}
		if b.written+n == total {
			flags |= endsBatch
		}
		// To spare a copy, a later frame's header overwrites the end of the
		// payload that has just been written.
		if err := w.writeFrame(flags, b.buf[b.written:][:frameHeaderBytes+n]); err != nil {
			return err
		}
		b.written += n
	}
	w.written = b.last
	return nil
}

// writeCut skips the cut if no segment can be had. That fails the snapshot,
// where waiting would hold up records that still fit.
func (w *writer) writeCut() error {
	switch err := w.nextSegment(); {
	case err == nil:
		w.cut.position, w.cut.segment = w.written, w.current.name.id
	case !errors.Is(err, ErrDiskFull):
		return err
	}
	return nil
}

// segmentAfter returns the segment that the latest cut began, if that cut was
// at position.
func (w *writer) segmentAfter(position uint64) (id uint64, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cut.segment, w.cut.segment != 0 && w.cut.position == position
}

// mark writes an empty frame, if no frame yet tells of the latest sync. Without
// it, damage to the last records of a quiet log would pass for a torn write.
func (w *writer) mark() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.marked == w.synced {
		return nil
	}
	if err := w.makeRoom(); err != nil {
		return err
	}
	return w.writeFrame(0, make([]byte, frameHeaderBytes))
}

func (w *writer) makeRoom() error {
	if w.current.room() > 0 {
		return nil
	}
	return w.nextSegment()
}

func (w *writer) nextSegment() error {
	next, err := w.reserve.take()
	if err != nil {
		return err
	}
	err = w.writeFrame(sealsSegment, make([]byte, frameHeaderBytes))
	w.sealed, w.current = append(w.sealed, w.current), next
	return err
}

func (w *writer) writeFrame(flags uint32, buf []byte) error {
	if w.err == nil && w.primes && flags&startsBatch != 0 {
		w.err = w.current.prime(len(buf))
	}
	if w.err == nil {
		w.err = w.current.append(frame{after: w.written, synced: w.synced, flags: flags}, buf)
	}
	w.marked, w.dirty = w.synced, true
	return w.err
}

// sync makes all that was written before the call safe from a power cut.
func (w *writer) sync() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()

	w.mu.Lock()
	if w.err != nil || !w.dirty {
		defer w.mu.Unlock()
		return w.err
	}
	sealed, current, written := w.sealed, w.current, w.written
	w.sealed, w.dirty = nil, false
	w.mu.Unlock()

	var err error
	for _, s := range sealed {
		if err == nil {
			err = s.retire()
		} else {
			s.close()
		}
	}
	if err == nil {
		err = current.file.Sync()
	}
	w.syncs.Add(1)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err = cmp.Or(w.err, err); w.err == nil {
		w.synced = written
	}
	return w.err
}

func (w *writer) close() {
	for _, s := range w.sealed {
		s.close()
	}
	w.current.close()
}
