package command

import (
	"slices"
	"sync/atomic"

	"github.com/laurel/laurel/internal/keyspace"
)

// A watch is the keys that a session has named since its last transaction.
type watch struct {
	keys   []dbKey
	broken atomic.Bool // set by other sessions, each under one stripe's lock
}

// watching is a session's WATCH state.
type watching struct {
	watch *watch

	// Watches that have ended but are still among the store's interests, because
	// a busy script had the locks, and the stripes of those and the present one.
	ended          []*watch
	watchedStripes keyspace.Stripes
}

func watchKeys(s *Session, args [][]byte) error {
	if s.queueing {
		return Error("ERR WATCH inside MULTI is not allowed")
	}
	if s.watch == nil {
		s.watch = new(watch)
	}
	for _, key := range args[1:] {
		// An expiry or a period's end that is already due must not break the watch.
		e := s.find(key)
		if err := s.update(e); err != nil {
			return err
		}
		if in := s.store.interestIn(dbKey{s.db, string(key)}); !slices.Contains(in.watches, s.watch) {
			in.watches, s.watch.keys = append(in.watches, s.watch), append(s.watch.keys, in.dbKey)
			s.watchedStripes |= 1 << e.stripe
		}
	}
	s.Out.OK()
	return nil
}

func unwatch(s *Session, _ [][]byte) error {
	s.unwatch()
	s.Out.OK()
	return nil
}

func (s *Session) unwatch() {
	if s.watch != nil {
		s.watch, s.ended = nil, append(s.ended, s.watch)
	}
	if s.watchedStripes&^s.held != 0 {
		return
	}
	for _, w := range s.ended {
		for _, k := range w.keys {
			in := s.store.interestIn(k)
			in.watches = slices.DeleteFunc(in.watches, func(other *watch) bool { return other == w })
			s.store.dropIfIdle(in)
		}
	}
	s.watching = watching{}
}

// watchBroken reports whether a watched key has changed, or by now has expired or ended a period.
func (s *Session) watchBroken() bool {
	if s.watch == nil {
		return false
	}
	for _, k := range s.watch.keys {
		_ = s.update(s.findIn(k.db, []byte(k.key))) // it is done in place, so it does not fail
	}
	return s.watch.broken.Load()
}

// Watching returns the stripes that Close needs.
func (s *Session) Watching() keyspace.Stripes { return s.watchedStripes }
