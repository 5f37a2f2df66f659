package bests

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// keepBest breaks Redis's advice as many scripts in use do: its KEYS are not keys,
// and the one key that it does touch is named only in its text.
const keepBest = `
local board, score, member = %q, KEYS[1], KEYS[2]
local best = redis.call('ZSCORE', board, member)
if best and tonumber(best) >= tonumber(score) then
  return 0
end
redis.call('ZADD', board, score, member)
return 1`

// byScript compares and writes in one step, so any number of writers may share the board.
func byScript(ctx context.Context, client *redis.Client, board string, scores []Score) error {
	sha, err := client.ScriptLoad(ctx, fmt.Sprintf(keepBest, board)).Result()
	if err != nil {
		return err
	}
	return inPipelines(ctx, client, scores, func(pipe redis.Pipeliner, score Score) {
		pipe.EvalSha(ctx, sha, []string{score.Text, score.Member})
	})
}
