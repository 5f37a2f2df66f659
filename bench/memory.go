//go:build linux

package main

import (
	"context"
	"fmt"
)

const maxMemoryRounds = 3 // each is a whole load, and memory varies less than speed

var memoryRows = []struct {
	shape shape
	must  float64
}{
	{standard, 1.5},
	{smallBoards, 1},
}

func (b *bench) memory(ctx context.Context) error {
	var table [][]string
	for _, row := range memoryRows {
		samples := make([][]float64, len(b.programs))
		for range min(b.Rounds, maxMemoryRounds) {
			sizes, err := b.bytesPerMember(ctx, row.shape)
			if err != nil {
				return fmt.Errorf("%s: %w", row.shape.title, err)
			}
			for i, size := range sizes {
				samples[i] = append(samples[i], size)
			}
		}
		sizes := each(samples, median)
		cells := []string{row.shape.title}
		for _, size := range sizes {
			cells = append(cells, fmt.Sprintf("%.1f", size))
		}
		if b.hasRatios() {
			ratio := saving(sizes)
			cells = append(cells, times(ratio)+" less", verdict(ratio, row.must))
		}
		table = append(table, cells)
	}

	printTitle("Memory", "Growth of the resident set, in bytes a member, with no collection forced.")
	printTable(b.columns("Data", "Ratio", "Must"), table)
	return nil
}

// bytesPerMember loads a fresh server of each program and returns how much each grew.
func (b *bench) bytesPerMember(ctx context.Context, sh shape) ([]float64, error) {
	var sizes []float64
	servers, err := b.startAll(ctx, sh, everysec, func(s *server) error {
		before, err := residentBytes(s.process.Pid)
		if err != nil {
			return s.blame(err)
		}
		if err := s.load(ctx, newcomer); err != nil {
			return err
		}
		after, err := residentBytes(s.process.Pid)
		sizes = append(sizes, float64(after-before)/float64(s.data.members()))
		return s.blame(err)
	})
	if err != nil {
		return nil, err
	}
	defer stopAll(servers)
	// A server that had lost members would look small.
	return sizes, checkAgreement(ctx, servers, anyTen)
}
