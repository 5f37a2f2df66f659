package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/laurel/laurel/internal/vfs"
)

// The first write to a preallocated block makes the next fsync write metadata
// too, which doubles its cost. Zeros written ahead pay that once for many small
// frames. A large frame gains less than the zeros cost.
const (
	primeBytes          = 256 << 10
	maxPrimedFrameBytes = 32 << 10
)

// A segment is a log file that is open for writing: a header, frames, and
// zeros. It is preallocated, so that writing to it cannot run out of space.
type segment struct {
	header
	file   vfs.File
	end    int64 // where the next frame goes
	primed int64 // where the zeros written ahead stop
}

// createSegment makes an empty segment, durably: a seal may then promise that
// it exists. If it cannot be made, the error wraps ErrDiskFull.
func (d *folder) createSegment(id uint64, size int64) (*segment, error) {
	s := &segment{header: header{segmentName(id), size, rand.Uint64()}, end: headerBytes}
	var err error
	if s.file, err = d.Create(s.name.String()); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDiskFull, err)
	}
	if err = s.file.Allocate(size); err == nil {
		_, err = s.file.WriteAt(s.encode(), 0)
	}
	if err != nil {
		// A failed allocation may hold on to the part that it got.
		return nil, fmt.Errorf("%w: %w", ErrDiskFull, errors.Join(err, s.file.Close(), d.Remove(s.name.String())))
	}
	if err = s.file.Sync(); err == nil {
		err = d.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	return s, nil
}

// room returns the most payload that a frame can have and leave space for a seal.
func (s *segment) room() int { return int(s.size - s.end - 2*frameHeaderBytes) }

// append writes a frame. buf is room for its header, and then its payload.
func (s *segment) append(f frame, buf []byte) error {
	payload := buf[frameHeaderBytes:]
	f.salt, f.length, f.checksum = s.salt, uint32(len(payload)), checksum(payload)
	f.encode(buf)
	if _, err := s.file.WriteAt(buf, s.end); err != nil {
		return err
	}
	s.end += int64(len(buf))
	return nil
}

// prime writes zeros ahead, if a frame of this size is small and needs them.
func (s *segment) prime(frameBytes int) error {
	if frameBytes > maxPrimedFrameBytes || s.end+int64(frameBytes) <= s.primed {
		return nil
	}
	s.primed = min(s.end+primeBytes, s.size)
	return vfs.WriteZeros(s.file, s.end, s.primed)
}

// retire syncs and closes a sealed segment.
func (s *segment) retire() error {
	defer s.close()
	if err := s.file.Sync(); err != nil {
		return err
	}
	// Give back the space that a cut left unused, or failing snapshots would
	// eat the reserve. Only now: a short segment without a seal is damage.
	_ = s.file.Truncate(s.end)
	return nil
}

// close has no error to give: what matters in the file has been synced.
func (s *segment) close() { _ = s.file.Close() }
