//go:build linux

package main

import (
	"context"
	"fmt"
)

const maxMemoryRounds = 3 // each is a whole load, and memory varies less than speed

// memoryRaces have no rows. Their witnesses are there because a server that had
// lost members would look small.
var memoryRaces = []race{
	{title: standard.title, shape: standard, witnesses: []row{anyTen}, mustWorst: 1.5},
	{title: smallBoards.title, shape: smallBoards, witnesses: []row{anyTen}, mustWorst: 1},
	{
		title: "a plain `LB` board of " + standard.title + ", against a sorted set",
		shape: standard, definition: plainBoard, load: &lbNewcomer, witnesses: []row{lbAnyTen}, mustWorst: 1,
	},
}

func (b *bench) memory(ctx context.Context) error {
	var table [][]string
	for _, r := range memoryRaces {
		samples := make([][]float64, len(b.programs))
		for range min(b.Rounds, maxMemoryRounds) {
			sizes, err := b.bytesPerMember(ctx, r)
			if err != nil {
				return fmt.Errorf("%s: %w", r.title, err)
			}
			for i, size := range sizes {
				samples[i] = append(samples[i], size)
			}
		}
		sizes := each(samples, median)
		cells := []string{r.title}
		for _, size := range sizes {
			cells = append(cells, fmt.Sprintf("%.1f", size))
		}
		if b.hasRatios() {
			ratio := saving(sizes)
			cells = append(cells, times(ratio)+" less", verdict(ratio, r.mustWorst))
		}
		table = append(table, cells)
	}

	printTitle("Memory", "Growth of the resident set, in bytes a member, with no collection forced.")
	printTable(b.columns("Data", "Ratio", "Must"), table)
	return nil
}

// bytesPerMember loads a fresh server of each program and returns how much each grew.
func (b *bench) bytesPerMember(ctx context.Context, r race) ([]float64, error) {
	var sizes []float64
	servers, err := b.startAll(ctx, r.shape, everysec, func(s *server) error {
		size, err := s.growth(func() error { return r.prepare(ctx, s) })
		sizes = append(sizes, size)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer stopAll(servers)
	return sizes, checkAgreement(ctx, servers, r.witnesses...)
}

// growth returns what a load adds to the server's resident set, in bytes a member.
func (s *server) growth(load func() error) (float64, error) {
	before, err := residentBytes(s.process.Pid)
	if err != nil {
		return 0, s.blame(err)
	}
	if err := load(); err != nil {
		return 0, err
	}
	after, err := residentBytes(s.process.Pid)
	return float64(after-before) / float64(s.data.members()), s.blame(err)
}
