package journal

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
)

// The reserve is the empty segments that the log will use next.
type reserve struct {
	folder       *folder
	logger       *slog.Logger
	segmentBytes int64

	spares  chan *segment // in order; the reserve is whole when this is full
	low     chan struct{} // asks for a fill
	refused atomic.Bool   // the disk said no, and the reserve has not been whole since

	making sync.Mutex
	lastID uint64
}

func newReserve(d *folder, o Options, lastID uint64) *reserve {
	return &reserve{
		folder:       d,
		logger:       o.Logger,
		segmentBytes: o.SegmentBytes,
		spares:       make(chan *segment, (o.ReserveBytes+o.SegmentBytes-1)/o.SegmentBytes),
		low:          make(chan struct{}, 1),
		lastID:       lastID,
	}
}

// take returns the next segment, and makes it on the spot if filling is behind.
// Only the writer calls it.
func (r *reserve) take() (*segment, error) {
	defer r.nudge()
	if len(r.spares) == 0 {
		if _, err := r.growTowards(1); err != nil {
			return nil, err
		}
	}
	return <-r.spares, nil
}

func (r *reserve) nudge() {
	select {
	case r.low <- struct{}{}:
	default:
	}
}

// fill makes the reserve whole.
func (r *reserve) fill() error {
	for {
		if grew, err := r.growTowards(cap(r.spares)); !grew {
			return err
		}
	}
}

// growTowards adds one spare, unless there are already count.
func (r *reserve) growTowards(count int) (grew bool, err error) {
	r.making.Lock()
	defer r.making.Unlock()
	if have := len(r.spares); have >= count {
		if have == cap(r.spares) && r.refused.Swap(false) {
			r.logger.Info("the log has space again, and writes resume")
		}
		return false, nil
	}
	s, err := r.folder.createSegment(r.lastID+1, r.segmentBytes)
	if errors.Is(err, ErrDiskFull) && !r.refused.Swap(true) {
		r.logger.Error("cannot reserve space for the log, so writes are refused", "error", err)
	}
	if err != nil {
		return false, err
	}
	r.lastID++
	r.spares <- s
	return true, nil
}

// close leaves the files, so that their space is still there at the next start.
func (r *reserve) close() {
	for len(r.spares) > 0 {
		(<-r.spares).close()
	}
}
