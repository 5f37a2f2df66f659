//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestLeaguePromotesAndRelegates(t *testing.T) {
	const board, players, cohortSize = "league:board", 200, 30
	monday := time.Date(2030, time.June, 3, 0, 0, 0, 0, time.UTC)
	program, s := buildExample(t, "league"), startAt(t, monday.Format(time.RFC3339))
	c, rng := dial(t, s), newRand(*firstSeed)
	settle := func(moved int) {
		t.Helper()
		want := fmt.Sprintf("week of %s: %d moved\n", monday.AddDate(0, 0, -7).Format(time.DateOnly), moved)
		if got := run(t, exec.Command(program, "--addr", s.addr)); got != want {
			t.Fatalf("it printed %q, want %q", got, want)
		}
	}
	settle(0)

	above := map[string]string{"bronze": "silver", "silver": "gold", "gold": "gold"}
	below := map[string]string{"bronze": "bronze", "silver": "bronze", "gold": "silver"}
	divisions, moves := map[string]string{}, map[string]bool{}
	for range 5 {
		// A fifth of the players stay away each week.
		arrivals, points := map[string][]string{}, map[string]int{}
		for _, player := range rng.Perm(players)[:players*4/5] {
			member := fmt.Sprint("player", player)
			arrivals[divisions[member]], points[member] = append(arrivals[divisions[member]], member), rng.IntN(50)
			c.do("LB.SUBMIT", board, member, strconv.Itoa(points[member]))
		}
		cheat := slices.Sorted(maps.Keys(points))[rng.IntN(len(points))]
		c.want("LB.HIDE "+board+" "+cheat, ":1")

		moved := 0
		for division, members := range arrivals {
			for cohort := range slices.Chunk(members, cohortSize) {
				cohort = slices.DeleteFunc(cohort, func(member string) bool { return member == cheat })
				slices.SortStableFunc(cohort, func(a, b string) int { return points[b] - points[a] })
				for ahead, member := range cohort {
					to := cmp.Or(division, "bronze")
					if 5*ahead < len(cohort) {
						to = above[to]
					} else if 5*ahead >= 4*len(cohort) {
						to = below[to]
					}
					if divisions[member] = to; to != division {
						moved++
						moves[division+">"+to] = true
					}
				}
			}
		}
		monday = monday.AddDate(0, 0, 7)
		c.want("LB.CLOCK "+monday.Format(time.RFC3339), "+OK")
		settle(moved)

		// What happens between two runs must not make the second move anyone, or bring back a name.
		c.want("LB.SHOW "+board+" "+cheat, ":1")
		leaver := c.do("LB.TOP", board, "PERIOD", "previous", "SEALED").Items[0].Items[1].Text
		c.want("LB.ERASE "+leaver, ":1")
		delete(divisions, leaver)
		settle(0)
		c.want("LB.ERASE "+leaver, ":0")
		for member, division := range divisions {
			c.want("LB.MOVE "+board+" "+member+" division "+division, ":0")
		}
	}
	want := []string{">bronze", ">silver", "bronze>silver", "gold>silver", "silver>bronze", "silver>gold"}
	if got := slices.Sorted(maps.Keys(moves)); !slices.Equal(got, want) {
		t.Errorf("the weeks had the moves %q, want %q", got, want)
	}
}
