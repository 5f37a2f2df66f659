//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	churnRounds = 10 // times that as many come, and go
	churnSteps  = 20 // in a round

	mustChurn = 1.3 // times the memory of a fresh load, at most
)

var churned = []struct {
	holding
	members int
}{{inSortedSet, 2_000_000}, {onBoard, 400_000}, {asKeys, 1_000_000}, {asBoards, manyBoards}}

// A churn is what happens to memory as members come and go. Sizes are in bytes.
type churn struct {
	fresh, replaced, thinned float64
	folders                  []float64 // the largest in each round
}

// churn has no peers, as its limits are set against Laurel's own first load.
func (b *bench) churn(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	var table [][]string
	for _, each := range churned {
		h, members := each.holding, b.scaled(each.members)
		c, err := b.churnOne(ctx, h, members)
		if err != nil {
			return fmt.Errorf("%s: %w", h.title, err)
		}
		half := len(c.folders) / 2
		table = append(table, []string{
			h.title, count(float64(members)), size(c.fresh),
			judge(times(c.replaced/c.fresh), c.replaced <= mustChurn*c.fresh), judge(times(c.thinned/c.fresh), c.thinned < c.fresh/2),
			size(slices.Max(c.folders[:half])), size(slices.Max(c.folders[half:])),
		})
		progress("%v", table[len(table)-1])
	}
	printTitle("Members come and go", fmt.Sprintf(
		"Laurel alone, fsync `%s`. Memory is the growth of the resident set, once the server is idle. Those who go are picked at random, until %d times "+
			"as many have come, which must leave at most %g×. Then nine in ten go, which must leave under half.", everysec, churnRounds, mustChurn))
	printTable([]string{"Data", "Number", "Fresh", "Replaced", "A tenth left", "Largest folder: first half", "Second half"}, table)
	return nil
}

func (b *bench) churnOne(ctx context.Context, h holding, members int) (c churn, err error) {
	s, err := b.startCrowd(ctx, h.definition)
	if err != nil {
		return c, err
	}
	defer s.stop()
	empty, err := s.restingBytes(ctx)
	if err != nil {
		return c, err
	}
	present, next, rng := []int{}, 0, rand.New(rand.NewPCG(1, 2))
	come := func(n int) error {
		for range n {
			present, next = append(present, next), next+1
		}
		return s.pour(ctx, h.add, next-n, next)
	}
	// Were the oldest to go, whole pages would empty by themselves.
	leave := func(n int) error {
		gone := make([]int, n)
		for i := range gone {
			at, last := rng.IntN(len(present)), len(present)-1
			gone[i], present[at] = present[at], present[last]
			present = present[:last]
		}
		return s.pourSome(ctx, h.remove, n, func(i int) int { return gone[i] })
	}
	measure := func(growth *float64) error {
		bytes, err := s.restingBytes(ctx)
		*growth = bytes - empty
		return cmp.Or(err, s.checkCrowd(ctx, h, len(present), nil))
	}

	if err := cmp.Or(come(members), measure(&c.fresh)); err != nil {
		return c, err
	}
	c.folders = make([]float64, churnRounds)
	for step := range churnRounds * churnSteps {
		folder, err := s.folderBytes()
		if err := cmp.Or(err, leave(members/churnSteps), come(members/churnSteps)); err != nil {
			return c, err
		}
		c.folders[step/churnSteps] = max(c.folders[step/churnSteps], folder)
	}
	err = cmp.Or(measure(&c.replaced), leave(members/10*9), measure(&c.thinned))
	return c, err
}
