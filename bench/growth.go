//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sys/unix"
)

const (
	mustGiantBytes = 6e9 // of a sorted set of a hundred million
	mustGiantRate  = 0.5 // of its lookups, against those among a million

	// The folder may hold two snapshots, and a log as large as one.
	folderShare = 3
)

var giantSizes = []int{1_000_000, 10_000_000, 100_000_000}

// A stage is what one size of crowd costs.
type stage struct {
	members        int
	bytes, peak    float64
	load, snapshot float64 // seconds of the server's CPU
	lookups        float64 // in each of those
	folder         float64
	places         []place
}

// These have no peers, as they set Laurel against itself with less data.

func (b *bench) giant(ctx context.Context) error {
	stages, err := b.grow(ctx, inSortedSet, giantSizes)
	if len(stages) > 0 {
		first, last := stages[0], stages[len(stages)-1]
		fmt.Printf("\n- Memory must be at most %s\n", judge(size(mustGiantBytes), last.bytes <= mustGiantBytes))
		printSummary("Lookups, against those among a million", last.lookups/first.lookups, mustGiantRate)
	}
	return err
}

func (b *bench) giantBoard(ctx context.Context) error {
	_, err := b.grow(ctx, onBoard, giantSizes)
	return err
}

func (b *bench) many(ctx context.Context) error {
	if _, err := b.grow(ctx, asKeys, []int{1_000_000, 10_000_000}); err != nil {
		return err
	}
	_, err := b.grow(ctx, asBoards, []int{10_000, manyBoards})
	return err
}

// grow gives each size a server of its own, so that they can take turns at being timed.
func (b *bench) grow(ctx context.Context, h holding, sizes []int) ([]stage, error) {
	if b.programs[0].isPeer() {
		return nil, nil
	}
	var servers []*server
	defer func() { stopAll(servers) }()
	stages := make([]stage, len(sizes))
	for i, members := range each(sizes, b.scaled) {
		if i > 0 {
			if err := b.checkDisk(folderShare * stages[i-1].folder * float64(members) / float64(stages[i-1].members)); err != nil {
				return nil, err
			}
		}
		s, err := b.startCrowd(ctx, h.definition)
		if err != nil {
			return nil, err
		}
		servers = append(servers, s)
		if stages[i], err = s.fill(ctx, h, members); err != nil {
			return nil, err
		}
		progress("%s in %s of CPU", size(stages[i].bytes), duration(stages[i].load))
	}
	progress("timing lookups")
	rates, err := b.timeRow(ctx, servers, new(tape), h.lookup, pipelined)
	if err != nil {
		return nil, err
	}
	var table [][]string
	for i := range stages {
		st := &stages[i]
		st.lookups = rates[i].cpu
		warm, warmErr := servers[i].restartCrowd(ctx, h, st, false)
		cold, err := servers[i].restartCrowd(ctx, h, st, true)
		if err := cmp.Or(warmErr, err); err != nil {
			return nil, err
		}
		servers[i].stop() // the next needs the memory
		table = append(table, []string{
			count(float64(st.members)), size(st.bytes), fmt.Sprintf("%.1f", st.bytes/float64(st.members)), size(st.peak),
			duration(st.load), duration(st.snapshot), count(st.lookups), duration(warm), duration(cold),
		})
		progress("%v", table[i])
	}
	printTitle(h.title+", as the data grows", fmt.Sprintf(
		"Laurel alone, fsync `%s`. Memory is the growth of the resident set. Times and rates are by the server's CPU, and a load includes the "+
			"snapshots that fell due. Lookups come from %s. A restart is by the clock, from the start to the first right reply. "+
			"At each size %d replies agreed with an independent count, before and after it.", everysec, pipelined, crowdSamples))
	printTable([]string{"Number", "Memory", "Bytes each", "Peak while loading", "Load", "Snapshot", "Lookups", "Restart", "Cold"}, table)
	return stages, nil
}

func (b *bench) checkDisk(need float64) error {
	var fs unix.Statfs_t
	err := unix.Statfs(b.scratch, &fs)
	if free := float64(fs.Bavail) * float64(fs.Bsize); err == nil && free < need {
		return fmt.Errorf("the next size may need %s in %s, which has %s; choose another --dir, or a lower --scale", size(need), b.Dir, size(free))
	}
	return err
}

func (s *server) fill(ctx context.Context, h holding, members int) (st stage, err error) {
	progress("%s: loading %s", h.title, count(float64(members)))
	st.members, s.data.size = members, members
	empty, err := s.peakBytes()
	if err != nil {
		return st, err
	}
	// One member is left out until the load's snapshots have ended, so that the next has something to write.
	if st.load, err = s.cpuFor(func() error { return cmp.Or(s.pour(ctx, h.add, 0, members-1), s.awaitSaved(ctx)) }); err != nil {
		return st, err
	}
	if st.snapshot, err = s.cpuFor(func() error {
		return cmp.Or(s.pour(ctx, h.add, members-1, members), s.blame(s.connect(ctx).Save(ctx).Err()))
	}); err != nil {
		return st, err
	}
	bytes, bytesErr := s.restingBytes(ctx)
	peak, peakErr := s.peakBytes()
	st.bytes, st.peak = bytes-empty, peak-empty
	st.folder, err = s.folderBytes()
	st.places = countPlaces(members)
	return st, cmp.Or(bytesErr, peakErr, err, s.checkCrowd(ctx, h, members, st.places))
}

// restartCrowd kills the server, and returns the seconds from its start until it has given a right reply.
func (s *server) restartCrowd(ctx context.Context, h holding, st *stage, cold bool) (float64, error) {
	if s.kill(); cold {
		if err := s.evict(); err != nil {
			return 0, err
		}
	}
	_, started, err := s.firstReply(ctx, h.count...)
	asked, askErr := stopwatch(func() error { return s.checkCrowd(ctx, h, st.members, st.places[:1]) })
	return (started + asked).Seconds(), cmp.Or(err, askErr, s.checkCrowd(ctx, h, st.members, st.places))
}
