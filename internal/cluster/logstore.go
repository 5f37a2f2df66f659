package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/journal"
)

const (
	recentBytes   = 16 << 20 // of the last entries stay in memory, and outlast a snapshot for a follower that is just behind
	windowBytes   = 1 << 20  // of older ones are read at once
	windowCount   = 8        // for readers at different places
	entryOverhead = 128
)

// A logStore keeps Raft's entries as the journal's records. The journal only grows:
// an entry replaces any of another term at its index, and all that came after that.
type logStore struct {
	journal *journal.Journal
	writing sync.Mutex

	// A leader sends its batches on while it syncs them, which takes one sync off a write's way. Raft
	// counts them as stored from the start, so whatever acts on its word first calls sync, or minds synced.
	leads    func() bool
	unsynced chan struct{}

	mu      sync.Mutex
	base    uint64 // the snapshot's index
	last    uint64 // no less than base
	synced  uint64 // the entries up to this are durable
	runs    []run
	recent  []raft.Log
	weight  int // of recent
	windows [windowCount][]raft.Log
	edits   int // that may have outdated a window being read
}

// A run is entries of one term in consecutive records, up to the next run.
type run struct{ index, term, position uint64 }

const entryHeaderBytes = 17

func appendEntry(b []byte, e *raft.Log) []byte {
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, e.Index), e.Term)
	return append(append(b, byte(e.Type)), e.Data...)
}

func decodeEntry(record []byte) raft.Log {
	return raft.Log{
		Index: binary.LittleEndian.Uint64(record), Term: binary.LittleEndian.Uint64(record[8:]),
		Type: raft.LogType(record[16]), Data: record[entryHeaderBytes:],
	}
}

// recover takes note of a record that the journal replays at start.
func (s *logStore) recover(record []byte, position uint64) error {
	if len(record) < entryHeaderBytes {
		return errors.New("it is not an entry of a cluster's log")
	}
	// One that is there already was copied for a snapshot that then failed.
	if e := decodeEntry(record); e.Index > s.last || e.Index > s.base && s.runs[s.runOf(e.Index)].term != e.Term {
		s.place(&e, position)
		s.synced = s.last
	}
	return nil
}

func (s *logStore) runOf(index uint64) int {
	return sort.Search(len(s.runs), func(i int) bool { return s.runs[i].index > index }) - 1
}

// place makes an entry the last.
func (s *logStore) place(e *raft.Log, position uint64) {
	s.runs, s.last = s.runs[:s.runOf(e.Index-1)+1], e.Index
	if n := len(s.runs) - 1; n < 0 || s.runs[n].term != e.Term || position-s.runs[n].position != e.Index-s.runs[n].index {
		s.runs = append(s.runs, run{e.Index, e.Term, position})
	}
}

// write appends entries, and returns the position of the first.
func (s *logStore) write(entries []*raft.Log, durably bool) (first uint64, err error) {
	var record []byte
	var position uint64
	for _, e := range entries {
		record = appendEntry(record[:0], e)
		position = s.journal.Append(record)
	}
	if durably {
		err = s.journal.Hurry(position)
	}
	return position + 1 - uint64(len(entries)), err
}

// sync returns once the entries up to an index are durable, or all that there are.
func (s *logStore) sync(index uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, edits := s.last, s.edits
	if min(index, last) <= s.synced {
		return nil
	}
	position := s.positionOf(last)
	s.mu.Unlock()
	err := s.journal.Wait(position)
	if s.mu.Lock(); err == nil && edits == s.edits {
		s.synced = max(s.synced, last)
	}
	return err
}

func (s *logStore) keepSynced(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.unsynced:
			_ = s.sync(math.MaxUint64) // a failure is fatal to the journal
		}
	}
}

func (s *logStore) syncedIndex() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.synced
}

func (s *logStore) positionOf(index uint64) uint64 {
	r := s.runs[s.runOf(index)]
	return r.position + index - r.index
}

func (s *logStore) StoreLog(e *raft.Log) error { return s.StoreLogs([]*raft.Log{e}) }

func (s *logStore) StoreLogs(entries []*raft.Log) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	later := s.leads() && !slices.ContainsFunc(entries, func(e *raft.Log) bool { return e.Type != raft.LogCommand })
	first, err := s.write(entries, !later)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, e := range entries {
		s.place(e, first+uint64(i))
		s.recent, s.weight = append(s.recent, *e), s.weight+len(e.Data)+entryOverhead
	}
	if later {
		nudge(s.unsynced)
	} else {
		s.synced = s.last
	}
	for s.weight > recentBytes && s.recent[0].Index <= s.synced {
		s.weight -= len(s.recent[0].Data) + entryOverhead
		s.recent[0], s.recent = raft.Log{}, s.recent[1:]
	}
	return nil
}

// DeleteRange drops a follower's last entries, which Raft then replaces. The first ones go with a snapshot instead.
func (s *logStore) DeleteRange(from, to uint64) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.sync(math.MaxUint64); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if to > s.base {
		s.last = max(from-1, s.base)
		s.synced = min(s.synced, s.last)
		s.forget()
	}
	return nil
}

// forget drops the entries in memory, which must all be synced.
func (s *logStore) forget() {
	s.recent, s.weight, s.windows, s.edits = nil, 0, [windowCount][]raft.Log{}, s.edits+1
}

func among(entries []raft.Log, index uint64, e *raft.Log) bool {
	if len(entries) == 0 || index-entries[0].Index >= uint64(len(entries)) {
		return false
	}
	*e = entries[index-entries[0].Index]
	return true
}

func (s *logStore) GetLog(index uint64, e *raft.Log) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !among(s.recent, index, e) && !slices.ContainsFunc(s.windows[:], func(w []raft.Log) bool { return among(w, index, e) }) {
		if index <= s.base || index > s.last {
			return raft.ErrLogNotFound
		} else if err := s.readWindow(index); err != nil {
			return err
		}
	}
	return nil
}

// readWindow reads some entries from the disk, and lets go of the lock meanwhile.
func (s *logStore) readWindow(index uint64) error {
	i, end, edits := s.runOf(index), s.last, s.edits
	if i+1 < len(s.runs) {
		end = min(end, s.runs[i+1].index-1)
	}
	from, end := s.positionOf(index), min(end, s.synced)
	var window []raft.Log
	weight := 0
	s.mu.Unlock()
	err := s.journal.Reread(from, from+end-index, func(record []byte) bool {
		window, weight = append(window, decodeEntry(bytes.Clone(record))), weight+len(record)+entryOverhead
		return weight < windowBytes
	})
	switch s.mu.Lock(); {
	case edits != s.edits:
		return nil
	case errors.Is(err, journal.ErrCovered):
		return raft.ErrLogNotFound
	case err == nil:
		copy(s.windows[1:], s.windows[:])
		s.windows[0] = window
	}
	return err
}

func (s *logStore) bounds() (base, last uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.base, s.last
}

func (s *logStore) lastIndex() uint64 {
	_, last := s.bounds()
	return last
}

func (s *logStore) FirstIndex() (uint64, error) {
	base, _ := s.bounds()
	return base + 1, nil
}

func (s *logStore) LastIndex() (uint64, error) {
	if base, last := s.bounds(); last > base {
		return last, nil
	}
	return 0, nil
}

// cut readies the journal for a snapshot at an index, by copying the later entries to after the cut that it returns.
func (s *logStore) cut(index uint64) (position uint64, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.sync(math.MaxUint64); err != nil {
		return 0, err
	}
	var kept []*raft.Log
	for i := index; i < s.lastIndex(); i++ {
		if kept = append(kept, new(raft.Log)); s.GetLog(i+1, kept[len(kept)-1]) != nil {
			return 0, errors.New("a later snapshot has been installed")
		}
	}
	position = s.journal.Cut()
	first, err := s.write(kept, true)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := 0; i < len(kept) && err == nil; i++ {
		s.place(kept[i], first+uint64(i))
	}
	s.edits++
	return position, err
}

// rebase follows a snapshot. One from elsewhere may contradict the entries before it, and index 0 means that there is no data at all.
func (s *logStore) rebase(index uint64, own bool) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !own {
		s.forget()
	}
	if s.base = index; index == 0 || index >= s.last {
		s.last, s.synced, s.runs = index, index, nil
	} else {
		s.runs = slices.Delete(s.runs, 0, s.runOf(index+1))
	}
}
