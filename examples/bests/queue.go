package bests

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// popTimeout keeps a worker from waiting for ever on a queue that someone else emptied.
const popTimeout = time.Second

// queueInList pushes scores on a list. A worker pops them, and writes the board at once.
func queueInList(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	queue := board + ":queue"
	err := inPipelines(ctx, client, scores, func(pipe redis.Pipeliner, score Score) {
		pipe.RPush(ctx, queue, score.entry())
	})
	if err != nil {
		return err
	}

	bests := tally{}
	err = inBatches(ctx, scores, batchSize, func(batch []Score) error {
		pipe := client.Pipeline()
		pops := make([]*redis.StringSliceCmd, len(batch))
		for i := range pops {
			pops[i] = pipe.BLPop(ctx, popTimeout, queue)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		for _, pop := range pops {
			if err := bests.add(pop.Val()[1]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return bests.write(ctx, client, board)
}

// queueInSet gathers scores in a set. A worker reads it whole, and writes the board at once.
func queueInSet(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	queue := board + ":queue"
	err := inPipelines(ctx, client, scores, func(pipe redis.Pipeliner, score Score) {
		pipe.SAdd(ctx, queue, score.entry())
	})
	if err != nil {
		return err
	}

	entries, err := client.SMembers(ctx, queue).Result()
	if err != nil {
		return err
	}
	bests := tally{}
	for _, entry := range entries {
		if err := bests.add(entry); err != nil {
			return err
		}
	}
	if err := bests.write(ctx, client, board); err != nil {
		return err
	}
	return client.Del(ctx, queue).Err()
}

func (s Score) entry() string { return s.Text + " " + s.Member }

// A tally holds the best score of each member, in the worker's memory.
type tally map[string]Score

func (t tally) add(entry string) error {
	text, member, _ := strings.Cut(entry, " ")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("queue entry %q: %w", entry, err)
	}
	if best, ok := t[member]; !ok || value > best.Value {
		t[member] = Score{Member: member, Value: value, Text: text}
	}
	return nil
}

// write sends every member in one ZADD.
func (t tally) write(ctx context.Context, client *redis.Client, board string) error {
	if len(t) == 0 {
		return nil
	}
	args := []any{"ZADD", board}
	for _, best := range t {
		args = append(args, best.Text, best.Member)
	}
	return client.Do(ctx, args...).Err()
}
