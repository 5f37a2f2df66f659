package command

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	streamPiece      = 128 << 10
	maxStreamBacklog = 1 << 20
)

// Stream is for Later. It replies with a string of any size, read from r as fast as the client takes
// it. A reply that is cut short cannot be mended, so after an error the client is disconnected.
func (s *Session) Stream(r io.Reader, size int64, patience time.Duration) (err error) {
	s.Out.Buf = fmt.Appendf(s.Out.Buf, "$%d\r\n", size)
	for ; size > 0 && err == nil; size -= streamPiece {
		start, n := len(s.Out.Buf), int(min(size, streamPiece))
		s.Out.Buf = slices.Grow(s.Out.Buf, n)[:start+n]
		if _, err = io.ReadFull(r, s.Out.Buf[start:]); err == nil {
			s.spill()
			err = s.awaitReader(patience)
		}
	}
	if err != nil {
		s.Closing = true
		s.HangUp()
		return err
	}
	s.Out.Buf = append(s.Out.Buf, "\r\n"...)
	return nil
}

func (s *Session) awaitReader(patience time.Duration) error {
	for start := time.Now(); !s.Closing; time.Sleep(exportPoll) {
		if _, unsent := s.Buffers(); unsent <= maxStreamBacklog {
			return nil
		} else if time.Since(start) > patience {
			return errors.New("the client stopped reading")
		}
	}
	return errors.New("the client is gone")
}
