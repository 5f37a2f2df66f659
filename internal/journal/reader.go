package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
)

// A logReader replays the log.
type logReader struct {
	folder *folder
	replay func(record []byte) error
	read   extent     // the records replayed so far
	passed *landmarks // nil on a second reading

	in    *bufio.Reader
	batch []byte // the payloads so far of a batch that has not ended
}

// readFrom replays segments until one has no seal. It returns that one, with
// its tail clean, ready for writing.
func (r *logReader) readFrom(id uint64, logger *slog.Logger) (*segment, error) {
	r.in = bufio.NewReaderSize(nil, ioBytes)
	for ; ; id++ {
		f, err := r.folder.open(segmentName(id))
		if err != nil {
			return nil, err
		}
		s, sealed, err := r.readSegment(f, headerBytes)
		if err == nil && !sealed {
			err = r.folder.dropTail(f, s, r.read.position, logger)
		}
		// After a kill, these records may be only in the kernel's cache, and
		// they are about to be shown to clients.
		if err == nil {
			err = f.Sync()
		}
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if !sealed {
			return s, nil
		}
		s.close()
	}
}

// readSegment replays frames, up to a seal or to the first that is not sound.
func (r *logReader) readSegment(f *file, offset int64) (s *segment, sealed bool, err error) {
	h, err := f.readHeader()
	if err != nil {
		return nil, false, err
	}
	s = &segment{header: h, file: f.File, end: offset}
	r.in.Reset(io.NewSectionReader(f, s.end, f.size-s.end))
	for {
		frame, ok, err := r.readFrame(s.salt, f.size-s.end)
		if ok && frame.flags&startsBatch != 0 && r.passed != nil {
			r.passed.pass(frame.after, s)
		}
		switch {
		case err != nil || !ok:
			return s, false, err
		case frame.after != r.read.position:
			return nil, false, f.damaged("the frame at byte %d follows record %d, not %d", s.end, frame.after, r.read.position)
		case frame.flags&sealsSegment != 0:
			return s, true, nil
		case frame.flags&endsBatch != 0:
			if err := r.replayBatch(f); err != nil {
				return nil, false, err
			}
		}
		s.end += frameHeaderBytes + int64(frame.length)
	}
}

// readFrame adds the next frame's payload to r.batch, if the left bytes of the
// file start with a sound frame.
func (r *logReader) readFrame(salt uint64, left int64) (f frame, ok bool, err error) {
	if left < frameHeaderBytes {
		return f, false, nil
	}
	b, err := r.in.Peek(frameHeaderBytes)
	if err != nil {
		return f, false, err
	}
	if f, ok = decodeFrame(b, salt); !ok || int64(f.length) > left-frameHeaderBytes {
		return f, false, nil
	}
	_, _ = r.in.Discard(frameHeaderBytes) // buffered by Peek
	if f.flags&startsBatch != 0 {
		r.batch = r.batch[:0] // an earlier run may have stopped within a batch
	}
	start, end := len(r.batch), len(r.batch)+int(f.length)
	if end > cap(r.batch) {
		// By doubling: append's small steps would copy a huge record five times.
		r.batch = slices.Grow(r.batch, max(int(f.length), start))
	}
	r.batch = r.batch[:end]
	if _, err := io.ReadFull(r.in, r.batch[start:]); err != nil {
		return f, false, err
	}
	return f, checksum(r.batch[start:]) == f.checksum, nil
}

func (r *logReader) replayBatch(f *file) error {
	for records := r.batch; len(records) > 0; {
		position := r.read.position + 1
		record, rest, ok := cutRecord(records)
		if !ok {
			return f.damaged("record %d overruns its batch", position)
		}
		if err := r.replay(record); err != nil {
			return fmt.Errorf("replaying record %d from %s: %w", position, f.path, err)
		}
		r.read = extent{position, r.read.bytes + int64(len(record))}
		records = rest
	}
	return nil
}
