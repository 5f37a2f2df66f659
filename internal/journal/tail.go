package journal

import (
	"bytes"
	"log/slog"

	"github.com/laurel/laurel/internal/vfs"
)

// A tail is what the log's files hold after the last sound frame.
type tail struct {
	bytes int64  // up to the last one that is not zero
	mark  uint64 // the highest in any frame there
}

// dropTail deals with whatever follows the record at position, the last that
// could be read, in segment s of file f. A crash tears only what was not synced.
// So if a later frame marks a later record as synced, this is damage. If none
// does, the tail is zeroed, or new frames could one day join up with its old ones.
func (d *folder) dropTail(f *file, s *segment, position uint64, logger *slog.Logger) error {
	if f.size < s.size {
		return f.damaged("it has no seal, and only %d of its %d bytes", f.size, s.size)
	}
	here, err := f.readTail(s.end, s.salt)
	if err != nil {
		return err
	}
	later, err := d.readTailAfter(s.name.id)
	if err != nil {
		return err
	}
	if mark := max(here.mark, later.mark); mark > position {
		return f.damaged("the frame at byte %d is unreadable, and records %d to %d had been synced", s.end, position+1, mark)
	}
	if torn := here.bytes + later.bytes; torn > 0 {
		logger.Warn("dropped the torn end of the log, which was not marked as synced",
			"file", f.path, "offset", s.end, "bytes", torn, "last_record", position)
	}
	return vfs.WriteZeros(f, s.end, s.end+here.bytes)
}

// readTailAfter reads the segments that come after one.
func (d *folder) readTailAfter(id uint64) (all tail, err error) {
	names, err := d.list()
	if err != nil {
		return all, err
	}
	for _, name := range names {
		if name.kind == segmentKind && name.id > id {
			t, err := d.readSegmentAsTail(name)
			if err != nil {
				return all, err
			}
			all = tail{all.bytes + t.bytes, max(all.mark, t.mark)}
		}
	}
	return all, nil
}

func (d *folder) readSegmentAsTail(name fileName) (tail, error) {
	f, err := d.open(name)
	if err != nil {
		return tail{}, err
	}
	defer f.Close()
	// Most are the reserve, perhaps half made, and not worth reading through.
	if used, err := f.hasFrames(); !used {
		return tail{}, err
	}
	h, err := f.readHeader()
	if err != nil {
		return tail{}, err
	}
	return f.readTail(headerBytes, h.salt)
}

// hasFrames reports whether a segment has anything where its first frame goes.
func (f *file) hasFrames() (bool, error) {
	end, err := f.endOfData(headerBytes, min(headerBytes+frameHeaderBytes, f.size))
	return end > headerBytes, err
}

// readTail reads a segment from start. Lengths there cannot be trusted to lead
// from frame to frame, so it searches for the salt.
func (f *file) readTail(start int64, salt uint64) (tail, error) {
	end, err := f.endOfData(start, f.size)
	if err != nil || end == start {
		return tail{}, err
	}
	data := make([]byte, min(end+frameHeaderBytes, f.size)-start) // a header may end in zeros
	if err := f.readAt(data, start); err != nil {
		return tail{}, err
	}
	t, needle := tail{bytes: end - start}, order.AppendUint64(nil, salt)
	for at := bytes.Index(data, needle); at >= 0; at = bytes.Index(data, needle) {
		if frame, ok := decodeFrame(data[at:], salt); ok {
			t.mark = max(t.mark, frame.synced)
		}
		data = data[at+1:]
	}
	return t, nil
}

// endOfData returns where the bytes from start to limit turn to zeros for good.
func (f *file) endOfData(start, limit int64) (int64, error) {
	end := start
	buf := make([]byte, min(max(limit-start, 0), ioBytes))
	for at := start; at < limit; at += int64(len(buf)) {
		chunk := buf[:min(limit-at, int64(len(buf)))]
		if err := f.readAt(chunk, at); err != nil {
			return start, err
		}
		// Counting is vectorized, and trimming is not.
		if bytes.Count(chunk, []byte{0}) < len(chunk) {
			end = at + int64(len(bytes.TrimRight(chunk, "\x00")))
		}
	}
	return end, nil
}
