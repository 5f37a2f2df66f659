package journal

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"
)

// landmarkBytes is how far Reread may have to read before it reaches its record.
const landmarkBytes = 256 << 10

// A landmark is where some batch starts.
type landmark struct {
	after   uint64 // the position before its first record
	segment uint64
	offset  int64
}

type landmarks struct {
	mu  sync.Mutex
	all []landmark
}

// pass is called for every batch, in order.
func (l *landmarks) pass(after uint64, s *segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.all); n == 0 || l.all[n-1].segment != s.name.id || s.end-l.all[n-1].offset >= landmarkBytes {
		l.all = append(l.all, landmark{after, s.name.id, s.end})
	}
}

func (l *landmarks) before(position uint64) (landmark, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := sort.Search(len(l.all), func(i int) bool { return l.all[i].after >= position }); i > 0 {
		return l.all[i-1], true
	}
	return landmark{}, false
}

func (l *landmarks) dropBefore(segment uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = slices.DeleteFunc(l.all, func(m landmark) bool { return m.segment < segment })
}

// ErrCovered means that a record has left the log, as a snapshot covers it.
var ErrCovered = errors.New("the record is no longer in the log")

var errEnough = errors.New("no more records are wanted")

// Reread gives visit the records from one position to another, which is durable, for
// as long as it returns true. A record's bytes are valid only during that call.
func (j *Journal) Reread(from, to uint64, visit func(record []byte) bool) error {
	j.rereading.RLock()
	defer j.rereading.RUnlock()
	start, ok := j.landmarks.before(from)
	if !ok {
		return ErrCovered
	}
	r := logReader{folder: j.folder, read: extent{position: start.after}, in: bufio.NewReaderSize(nil, ioBytes)}
	r.replay = func(record []byte) error {
		if at := r.read.position + 1; at >= from && (!visit(record) || at >= to) {
			return errEnough
		}
		return nil
	}
	for id, offset := start.segment, start.offset; ; id, offset = id+1, headerBytes {
		f, err := j.folder.open(segmentName(id))
		if err != nil {
			return err
		}
		s, sealed, err := r.readSegment(f, offset)
		_ = f.Close() // it was only read
		switch {
		case errors.Is(err, errEnough):
			return nil
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return f.cutShort()
		case err != nil:
			return err
		case !sealed:
			return f.damaged("the frame at byte %d is unreadable", s.end)
		}
	}
}
