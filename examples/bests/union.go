package bests

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// unionBatchSize is small because Redis copies the whole board for each union,
// and a pipeline that has been sent cannot be called back.
const unionBatchSize = 100

// keyForEachMember gives each member a sorted set of its own, then finds them all and unites them.
func keyForEachMember(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	prefix := board + ":member:"
	err := inPipelines(ctx, client, scores, func(pipe redis.Pipeliner, score Score) {
		pipe.Do(ctx, "ZADD", prefix+score.Member, "GT", score.Text, score.Member)
	})
	if err != nil {
		return err
	}
	keys, err := client.Keys(ctx, prefix+"*").Result()
	if err != nil || len(keys) == 0 {
		return err
	}
	if err := client.ZUnionStore(ctx, board, &redis.ZStore{Keys: keys, Aggregate: "MAX"}).Err(); err != nil {
		return err
	}
	return client.Del(ctx, keys...).Err()
}

// unionForEachScore puts each score in a key of its own, and unites that into the board.
func unionForEachScore(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	return uniteEach(ctx, client.Pipeline(), board, scores)
}

// unionForEachScoreInMulti does the same in transactions, so that writers can share the extra key.
func unionForEachScoreInMulti(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	return uniteEach(ctx, client.TxPipeline(), board, scores)
}

func uniteEach(ctx context.Context, pipe redis.Pipeliner, board string, scores []Score) error {
	latest := board + ":latest"
	union := &redis.ZStore{Keys: []string{board, latest}, Aggregate: "MAX"}
	return inBatches(ctx, scores, unionBatchSize, func(batch []Score) error {
		for _, score := range batch {
			pipe.Do(ctx, "ZADD", latest, score.Text, score.Member)
			pipe.ZUnionStore(ctx, board, union)
			pipe.Del(ctx, latest)
		}
		_, err := pipe.Exec(ctx)
		return err
	})
}
