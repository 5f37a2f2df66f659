package command

import (
	"fmt"
	"time"
)

const (
	exportBatch = 256 // rows that are read at once

	// A long export pins pages that writers must then copy, so there are few, and they go first when memory is short.
	maxExports       = 4
	maxExportBacklog = 4 << 20
	exportPoll       = time.Millisecond
)

var errExports = Error(fmt.Sprintf("RATELIMIT the server makes %d exports at a time; try again in 1s", maxExports))

func readAll(r *reading) error {
	if r.Out.Array(r.view.Len()); !r.heavy(r.view.Len()) {
		r.writeAll(func() bool { return !r.overflowing() })
		return nil
	}
	if r.store.exports.Add(1) > maxExports {
		r.store.exports.Add(-1)
		return errExports
	}
	view, free := r.view.Detach(r.m)
	r.view = view
	r.Later(func() {
		r.writeAll(r.keepPace)
		free()
		r.store.exports.Add(-1)
	})
	return nil
}

func (r *reading) writeAll(goOn func() bool) {
	mark := r.m.Mark()
	for from := 0; from < r.view.Len() && goOn(); from += exportBatch {
		rows := r.view.Rows(r.m, from, exportBatch)
		for i := range rows {
			r.writeRow(&rows[i])
			r.stream()
		}
		r.m.Reuse(mark)
	}
}

// keepPace waits for the client to read, and reports whether the export goes on. A
// reply that is cut short cannot be mended, so then the client is disconnected.
func (s *Session) keepPace() bool {
	for !s.Closing && !s.store.outOfMemory() {
		if s.Buffers == nil {
			return true
		} else if _, unsent := s.Buffers(); unsent <= maxExportBacklog {
			return true
		}
		time.Sleep(exportPoll)
	}
	if s.Closing = true; s.HangUp != nil {
		s.HangUp()
	}
	return false
}
