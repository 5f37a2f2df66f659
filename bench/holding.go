//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/redis/go-redis/v9"
)

const crowdSamples = 1000 // members whose ranks are counted

// A place is a member's standing, counted without the server.
type place struct {
	member, score int
	rank          int // from 1
	inRegion      int
}

// countPlaces ranks a sample of the first members. Of two with
// the same score, the higher number is ahead: by name in a sorted set, and as the last to come on a board.
func countPlaces(members int) []place {
	places := make([]place, min(crowdSamples, members))
	for i := range places {
		m := i * members / len(places)
		places[i] = place{member: m, score: crowdScore(m)}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(b.score-a.score, b.member-a.member) })
	// For each place, the members that come just before it or are its own.
	between := make([][crowdRegions]int, len(places)+1)
	for m := range members {
		score := crowdScore(m)
		next := sort.Search(len(places), func(i int) bool { return cmp.Or(score-places[i].score, m-places[i].member) >= 0 })
		between[next][crowdRegion(m)]++
	}
	var all int
	var regions [crowdRegions]int
	for i := range places {
		for region, n := range between[i] {
			all, regions[region] = all+n, regions[region]+n
		}
		places[i].rank, places[i].inRegion = all, regions[crowdRegion(places[i].member)]
	}
	return places
}

// A holding is a way to keep a crowd.
type holding struct {
	title       string
	definition  string
	add, remove spout
	count       []any // the command that gives their number
	lookup      row
	check       func(ctx context.Context, c *redis.Client, p place, members int) error
}

const topTier = 100 // has one member in so many

var (
	inSortedSet = holding{
		title: "A sorted set", add: zaddCrowd, remove: zremCrowd, count: []any{"ZCARD", crowdKey}, lookup: zrevrank,
		check: func(ctx context.Context, c *redis.Client, p place, _ int) error {
			return expect(ctx, c, p.rank-1, "ZREVRANK", crowdKey, crowdName(p.member))
		},
	}
	onBoard = holding{
		title:      fmt.Sprintf("A board with %d regions and tiers", crowdRegions),
		definition: `{"ties":"last","segments":["region"],"tiers":[{"name":"master","top":"1%"},{"name":"rest"}]}`,
		add:        importCrowd, remove: eraseCrowd, count: []any{"LB.COUNT", crowdKey}, lookup: lbRank,
		check: func(ctx context.Context, c *redis.Client, p place, members int) error {
			name, tier := crowdName(p.member), "rest"
			if p.rank <= (members+topTier-1)/topTier {
				tier = "master"
			}
			return cmp.Or(expectRow(ctx, c, []any{p.rank, name, p.score, tier}, "LB.RANK", crowdKey, name, "WITHTIER"),
				expectRow(ctx, c, []any{p.inRegion, name, p.score}, "LB.RANK", crowdKey, name, "SEGMENT", "region", regionName(p.member)))
		},
	}
	asBoards = holding{
		title: "Daily boards of ten", add: createCrowd, remove: delCrowd, count: []any{"DBSIZE"},
		lookup: row{replyLines: rowLines, record: func(t *tape, d *dataset) { t.add("LB.RANK", crowdName(d.pick()), crowdName(0)) }},
		check: func(ctx context.Context, c *redis.Client, p place, _ int) error {
			return expect(ctx, c, pageSize, "LB.COUNT", crowdName(p.member))
		},
	}
	asKeys = holding{
		title: "Keys", add: msetCrowd, remove: delCrowd, count: []any{"DBSIZE"},
		lookup: row{replyLines: stringLines, record: func(t *tape, d *dataset) { t.add("GET", crowdName(d.pick())) }},
		check: func(ctx context.Context, c *redis.Client, p place, _ int) error {
			return expect(ctx, c, p.score, "GET", crowdName(p.member))
		},
	}
)

func expectRow(ctx context.Context, c *redis.Client, want []any, args ...any) error {
	got, err := c.Do(ctx, args...).Slice()
	if err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%v gives %v, not %v", args, got, want)
	}
	return err
}

// checkCrowd is there because a server that had lost members would look small and fast.
func (s *server) checkCrowd(ctx context.Context, h holding, members int, places []place) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := s.connect(ctx)
	err := expect(ctx, c, members, h.count...)
	for i := 0; i < len(places) && err == nil; i++ {
		err = h.check(ctx, c, places[i], members)
	}
	return s.blame(err)
}
