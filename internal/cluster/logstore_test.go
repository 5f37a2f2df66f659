package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openLog(t *testing.T, disk *memfs.FS, base uint64) *logStore {
	s, position := &logStore{leads: func() bool { return false }, unsynced: make(chan struct{}, 1)}, uint64(0)
	s.rebase(base, false)
	j, err := journal.Open(journal.Options{FS: disk, Dir: "data", SegmentBytes: 1 << 10, ReserveBytes: 1 << 10},
		func(r *journal.SnapshotReader) error { position = r.Position; return nil },
		func(record []byte) error { position++; return s.recover(record, position) })
	must(t, err)
	t.Cleanup(func() { j.Close() })
	s.journal = j
	return s
}

func TestLogStoreMatchesASlice(t *testing.T) {
	for seed := range uint64(20) {
		rng, disk := rand.New(rand.NewPCG(seed, 0)), memfs.New()
		s, want, base, term := openLog(t, disk, 0), []raft.Log{{}}, uint64(0), uint64(1)
		add := func() {
			var entries []*raft.Log
			for range 1 + rng.IntN(4) {
				e := raft.Log{Index: uint64(len(want)), Term: term, Data: fmt.Append(nil, rng.Int(), strings.Repeat("x", rng.IntN(700)))}
				want, entries = append(want, e), append(entries, &e)
			}
			must(t, s.StoreLogs(entries))
		}
		for step := range 60 {
			last, leads := uint64(len(want)-1), rng.IntN(2) == 0
			s.leads = func() bool { return leads }
			switch action := rng.IntN(10); {
			case action == 0 && last > base:
				from := base + 1 + rng.Uint64N(last-base)
				must(t, s.DeleteRange(from, last))
				want, term = want[:from], term+1
				add()
			case action <= 3: // a snapshot, which may fail, or be another node's and lie beyond the log
				index := base + rng.Uint64N(last-base+1+uint64(action))
				w, err := s.journal.BeginSnapshot()
				must(t, err)
				position, err := s.cut(index)
				must(t, err)
				if rng.IntN(3) > 0 && index > 0 {
					must(t, w.Commit(position))
					s.rebase(index, index <= last)
					for base = index; uint64(len(want)) <= base; {
						want = append(want, raft.Log{})
					}
				}
				w.Close()
			case action == 4:
				must(t, s.sync(last))
				disk = disk.Crash(rng)
				s = openLog(t, disk, base)
			default:
				term += uint64(rng.IntN(2))
				add()
			}
			if s.lastIndex() != uint64(len(want)-1) || s.syncedIndex() > s.lastIndex() {
				t.Fatalf("seed %d, step %d: the log ends at %d and is synced to %d, want %d", seed, step, s.lastIndex(), s.syncedIndex(), len(want)-1)
			}
			for _, i := range rng.Perm(len(want) + 1) {
				var got raft.Log
				err := s.GetLog(uint64(i), &got)
				if errors.Is(err, raft.ErrLogNotFound) && (uint64(i) <= base || i == len(want)) {
					continue
				} else if err != nil || i == len(want) || got.Term != want[i].Term || string(got.Data) != string(want[i].Data) {
					t.Fatalf("seed %d, step %d: entry %d is %+.30v, %v", seed, step, i, got, err)
				}
			}
		}
	}
}
