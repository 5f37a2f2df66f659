package bests

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// readThenWrite asks for each member's best, and writes a score that beats it.
// It is right only while the board has one writer.
func readThenWrite(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	return inBatches(ctx, scores, batchSize, func(batch []Score) error {
		bests, err := readBests(ctx, client, board, batch)
		if err != nil {
			return err
		}
		pipe := client.Pipeline()
		for _, score := range batch {
			if best, ok := bests[score.Member]; !ok || score.Value > best {
				bests[score.Member] = score.Value // the member may come again in this batch
				pipe.Do(ctx, "ZADD", board, score.Text, score.Member)
			}
		}
		_, err = pipe.Exec(ctx)
		return err
	})
}

func readBests(ctx context.Context, client *redis.Client, board string, batch []Score) (map[string]float64, error) {
	pipe := client.Pipeline()
	replies := make([]*redis.FloatCmd, len(batch))
	for i, score := range batch {
		replies[i] = pipe.ZScore(ctx, board, score.Member)
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	bests := make(map[string]float64, len(batch))
	for i, reply := range replies {
		switch best, err := reply.Result(); {
		case err == nil:
			bests[batch[i].Member] = best
		case !errors.Is(err, redis.Nil):
			return nil, err
		}
	}
	return bests, nil
}
