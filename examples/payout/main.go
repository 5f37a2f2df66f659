// Command payout pays the winners of each of a board's periods, as it closes. It may be
// killed at any point, and it exits on any error: start it again, and it carries on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	pageSize   = 10
	firstPrize = 100_000 // in cents; the others get it divided by their place
)

var (
	addr    = flag.String("addr", "127.0.0.1:6379", "the server's address")
	board   = flag.String("board", "payout:cup", "a board with periods")
	winners = flag.Int("winners", 100, "how many places win a prize")
	ledger  = flag.String("ledger", "http://127.0.0.1:8380", "where to post payments")
)

func main() {
	flag.Parse()
	log.Fatal(run(context.Background(), redis.NewClient(&redis.Options{Addr: *addr, ReadTimeout: -1})))
}

func run(ctx context.Context, c *redis.Client) error {
	position := *board + ":paid"
	last, err := c.Get(ctx, position).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	for {
		wait := []any{"LB.PERIODS", *board, "BLOCK", 0}
		if last != "" {
			wait = append(wait, "AFTER", last)
		}
		closed, err := c.Do(ctx, wait...).Slice()
		if err != nil {
			return err
		}
		last = closed[0].([]any)[0].(string)
		if err := payPeriod(ctx, c, last); err != nil {
			return err
		}
		// Only now: a job that dies sooner must go through this period again.
		if err := c.Set(ctx, position, last, 0).Err(); err != nil {
			return err
		}
		fmt.Println("paid period", last)
	}
}

func payPeriod(ctx context.Context, c *redis.Client, period string) error {
	// Unsealed, a member hidden between two pages would move everyone below it
	// up a place, and one of them would be missed. Sealing twice changes nothing.
	if err := c.Do(ctx, "LB.SEAL", *board, period).Err(); err != nil {
		return err
	}
	for offset := 0; offset < *winners; offset += pageSize {
		count := min(pageSize, *winners-offset)
		rows, err := c.Do(ctx, "LB.TOP", *board, "PERIOD", period, "SEALED", "OFFSET", offset, "COUNT", count).Slice()
		if err != nil || len(rows) == 0 {
			return err
		}
		for i, row := range rows {
			member, named := row.([]any)[1].(string)
			if !named {
				continue // erased: the place stays taken, and nobody gets its prize
			}
			place := offset + i + 1 // not the rank, which ties may share
			if err := pay(fmt.Sprintf("%s/%s/%d", *board, period, place), member, firstPrize/place); err != nil {
				return err
			}
		}
	}
	return nil
}

// pay may be repeated, as the ledger makes one payment for each key.
func pay(key, member string, cents int) error {
	client := http.Client{Timeout: time.Minute}
	reply, err := client.PostForm(*ledger, url.Values{"key": {key}, "member": {member}, "cents": {fmt.Sprint(cents)}})
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the ledger answered payment %s with %s", key, reply.Status)
	}
	return nil
}
