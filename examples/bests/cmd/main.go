// Command cmd runs each way of keeping personal bests, and prints its time and its leader.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/examples/bests"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the server's address")
	members := flag.Int("members", 10_000, "how many members send ten scores each")
	limit := flag.Duration("limit", time.Minute, "when to give up on a strategy")
	flag.Parse()
	if *members < 1 {
		log.Fatal("-members must be at least 1")
	}

	// On Redis a pipeline of unions can outlast the default timeout.
	client := redis.NewClient(&redis.Options{Addr: *addr, ReadTimeout: -1})
	scores := bests.Scores(*members)
	for i, strategy := range slices.Concat(bests.Strategies, bests.Variants) {
		outcome, err := try(client, strategy, fmt.Sprint("bests:", i+1), scores, *limit)
		if err != nil {
			log.Fatalf("%s: %v", strategy.Name, err)
		}
		fmt.Printf("%-31s %s\n", strategy.Name, outcome)
	}
}

func try(client *redis.Client, strategy bests.Strategy, board string, scores []bests.Score, limit time.Duration) (string, error) {
	ctx := context.Background()
	// An earlier run may have given up with a queue half full.
	leftovers, err := client.Keys(ctx, board+":*").Result()
	if err != nil {
		return "", err
	}
	if err := client.Del(ctx, append(leftovers, board)...).Err(); err != nil {
		return "", err
	}

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	start := time.Now()
	err = strategy.Run(limited, client, board, scores)
	took := time.Since(start)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprint("gave up after ", limit), nil
	}
	if err != nil {
		return "", err
	}

	top, err := client.ZRevRangeWithScores(ctx, board, 0, 0).Result()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%7.2f s  %s leads with %g", took.Seconds(), top[0].Member, top[0].Score), nil
}
