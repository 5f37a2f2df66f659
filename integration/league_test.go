//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// The data is every Premier League match of 2011-12, from footballcsv/england.
// Goal difference decided that season's title.
const (
	leagueRules = `"fields":[{"name":"points"},{"name":"difference"},{"name":"goals"}],"keep":"sum","ties":"name"`
	leagueTop   = `[[:1 "Manchester City FC" "89,64,93"] [:2 "Manchester United FC" "89,56,89"]]`
	monthID     = "2006-01"
)

// An outing is one team's side of a match.
type outing struct {
	team             string
	date             time.Time
	scored, conceded int
}

func (o outing) points() int {
	switch {
	case o.scored > o.conceded:
		return 3
	case o.scored == o.conceded:
		return 1
	}
	return 0
}

// submission has an ID, as no team plays twice in a day.
func (o outing) submission(options ...string) []string {
	score := fmt.Sprintf("%d,%d,%d", o.points(), o.scored-o.conceded, o.scored)
	return append([]string{"LB.SUBMIT", "league", o.team, score, "ID", o.date.Format(time.DateOnly)}, options...)
}

func readSeason(t *testing.T) (season []outing) {
	for _, row := range readPublicData(t, "eng.1.csv")[1:] { // Round, Date, Team 1, FT, Team 2
		date, err := time.Parse("Mon Jan 2 2006", row[1])
		must(t, err)
		var home, away int
		_, err = fmt.Sscanf(row[3], "%d-%d", &home, &away)
		must(t, err)
		season = append(season, outing{row[2], date, home, away}, outing{row[4], date, away, home})
	}
	return season
}

// leagueTable works out the rows that outings should give, in a reply's printed form.
func leagueTable(outings []outing) string {
	totals := map[string][3]int{}
	for _, o := range outings {
		sum := totals[o.team]
		totals[o.team] = [3]int{sum[0] + o.points(), sum[1] + o.scored - o.conceded, sum[2] + o.scored}
	}
	teams := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		first, second := totals[a], totals[b]
		return cmp.Or(slices.Compare(second[:], first[:]), cmp.Compare(a, b))
	})
	rows := make([]string, len(teams))
	for i, team := range teams {
		sum := totals[team]
		rows[i] = fmt.Sprintf(`[:%d %q "%d,%d,%d"]`, i+1, team, sum[0], sum[1], sum[2])
	}
	return "[" + strings.Join(rows, " ") + "]"
}

func submitOuting(c client, o outing, options ...string) {
	c.t.Helper()
	if r := c.do(o.submission(options...)...); len(r.Items) != 4 {
		c.t.Fatalf("%q = %s", o.submission(options...), r)
	}
}

func TestLeagueTable(t *testing.T) {
	season := readSeason(t)
	laurel := startLaurel(t, serveFlags{})
	c := dial(t, laurel)
	c.want("LB.CREATE league {"+leagueRules+"}", "+OK")
	for _, o := range season[:len(season)/2] {
		submitOuting(c, o)
	}
	laurel.kill()

	// A feed that lost its place starts again, and the IDs keep the first half from counting twice.
	c = dial(t, startLaurel(t, laurel.flags))
	c.want("LB.TOP league COUNT 100", leagueTable(season[:len(season)/2]))
	for _, o := range season {
		submitOuting(c, o)
	}
	c.want("LB.TOP league COUNT 2", leagueTop)
	c.want("LB.TOP league COUNT 100", leagueTable(season))
}

func TestLeagueTableByMonth(t *testing.T) {
	season := readSeason(t)
	months := map[string][]outing{}
	for _, o := range season {
		months[o.date.Format(monthID)] = append(months[o.date.Format(monthID)], o)
	}
	feeds := map[string]func(c client){
		"as it happened": func(c client) {
			for _, o := range slices.SortedFunc(slices.Values(season), func(a, b outing) int { return a.date.Compare(b.date) }) {
				c.want("LB.CLOCK "+o.date.Format(time.RFC3339), "+OK")
				submitOuting(c, o)
			}
			c.want("LB.CLOCK 2012-07-01T00:00:00Z", "+OK")
		},
		"backfilled in any order": func(c client) {
			c.want("LB.CLOCK 2012-07-01T00:00:00Z", "+OK")
			if r := c.do(season[0].submission("AT", season[0].date.Format(time.RFC3339))...); !strings.HasPrefix(r.String(), "-CLOSED") {
				c.t.Fatalf("a late score without BACKFILL gave %s", r)
			}
			for _, i := range newRand(*firstSeed).Perm(len(season)) {
				submitOuting(c, season[i], "AT", season[i].date.Format(time.RFC3339), "BACKFILL")
			}
		},
	}
	for name, feed := range feeds {
		t.Run(name, func(t *testing.T) {
			laurel := startAt(t, "2011-08-01T00:00:00Z")
			c := dial(t, laurel)
			c.want("LB.CREATE league {"+leagueRules+`,"period":{"every":"month"},"windows":{"season":{"calendar":"all"}}}`, "+OK")
			feed(c)
			laurel.kill()

			c = dial(t, startLaurel(t, laurel.flags))
			c.want("LB.TOP league WINDOW season COUNT 2", leagueTop)
			c.want("LB.TOP league WINDOW season COUNT 100", leagueTable(season))
			var listed []string
			for _, period := range c.do("LB.PERIODS", "league").Items {
				id := period.Items[0].Text
				listed = append(listed, id)
				c.want("LB.TOP league COUNT 100 PERIOD "+id, leagueTable(months[id]))
			}
			returns(t, slices.Sorted(maps.Keys(months)))(listed, nil)
		})
	}
}
