// Package bests keeps each member's best score in a sorted set, in five ways that
// programs written for Redis use. It leaves connecting and timing to callers.
package bests

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// A Strategy is one way to turn scores into a board of personal bests.
type Strategy struct {
	Name string
	// Run fills board, which must be empty. It works in keys that start with board
	// and a colon, and deletes them unless it fails. Once ctx ends, it returns after
	// the pipeline in flight.
	Run func(ctx context.Context, client *redis.Client, board string, scores []Score) error
}

// Strategies are the five ways. All give the same board.
var Strategies = []Strategy{
	{"read, then write", readThenWrite},
	{"script", byScript},
	{"queue in a list", queueInList},
	{"key for each member", keyForEachMember},
	{"union for each score", unionForEachScore},
}

// Variants are other forms of two of the Strategies.
var Variants = []Strategy{
	{"queue in a set", queueInSet},
	{"union for each score, in MULTI", unionForEachScoreInMulti},
}

// batchSize is how many items share a pipeline: enough to hide the round trip.
const batchSize = 1000

// inBatches hands items to send, size at a time, until it fails or ctx ends.
func inBatches[T any](ctx context.Context, items []T, size int, send func(batch []T) error) error {
	for batch := range slices.Chunk(items, size) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := send(batch); err != nil {
			return err
		}
	}
	return nil
}

// inPipelines sends the commands that add makes for each item, a batch to a pipeline.
func inPipelines[T any](ctx context.Context, client *redis.Client, items []T, add func(redis.Pipeliner, T)) error {
	return inBatches(ctx, items, batchSize, func(batch []T) error {
		pipe := client.Pipeline()
		for _, item := range batch {
			add(pipe, item)
		}
		_, err := pipe.Exec(ctx)
		return err
	})
}
