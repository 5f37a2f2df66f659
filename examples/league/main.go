// Command league promotes and relegates a weekly league's players, by last week's
// standings. Run it as each week begins. Running it again that week moves nobody.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/redis/go-redis/v9"
)

const (
	board = "league:board"
	rules = `{
		"keep": "sum",
		"period": {"every": "week"},
		"segments": ["division"],
		"cohorts": {"size": 30, "within": "division"},
		"tiers": [{"name": "up", "top": "20%"}, {"name": "stay", "top": "80%"}, {"name": "down"}],
		"tiers_within": "cohort"
	}`
	pageSize = 100
)

var (
	divisions = []any{"bronze", "silver", "gold"}
	steps     = map[any]int{"up": +1, "stay": 0, "down": -1}
)

// nextDivision counts a newcomer, who has no division yet, as in the lowest.
func nextDivision(division, tier any) any {
	from := max(0, slices.Index(divisions, division))
	return divisions[max(0, min(from+steps[tier], len(divisions)-1))]
}

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the server's address")
	flag.Parse()
	if err := settle(context.Background(), redis.NewClient(&redis.Options{Addr: *addr})); err != nil {
		log.Fatal(err)
	}
}

func settle(ctx context.Context, c *redis.Client) error {
	if err := c.Do(ctx, "LB.CREATE", board, rules).Err(); err != nil {
		return err
	}
	view, err := c.Do(ctx, "LB.COUNT", board, "PERIOD", "previous", "VERBOSE").Slice()
	if err != nil {
		return err
	}
	week, moved := view[1], 0
	if err := c.Do(ctx, "LB.SEAL", board, week).Err(); err != nil {
		return err
	}
	for offset := 0; ; offset += pageSize {
		rows, err := c.Do(ctx, "LB.TOP", board, "PERIOD", week, "SEALED", "OFFSET", offset, "COUNT", pageSize,
			"WITHSEGMENT", "division", "WITHTIER").Slice()
		if err != nil {
			return err
		} else if len(rows) == 0 {
			fmt.Printf("week of %s: %d moved\n", week, moved)
			return nil
		}
		for _, row := range rows {
			cells := row.([]any)
			member, division, tier := cells[1], cells[3], cells[4]
			if member == nil {
				continue // erased
			}
			// The division is the sealed one, not the present one, so a second run moves nobody further.
			changed, err := c.Do(ctx, "LB.MOVE", board, member, "division", nextDivision(division, tier)).Int()
			if err != nil {
				return err
			}
			moved += changed
		}
	}
}
