// Command board keeps personal bests on a board, and prints the leader.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/examples/bests"
)

const board = "bests:board"

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the server's address")
	members := flag.Int("members", 10_000, "how many members send ten scores each")
	flag.Parse()
	if *members < 1 {
		log.Fatal("-members must be at least 1")
	}

	ctx := context.Background()
	pipe := redis.NewClient(&redis.Options{Addr: *addr, ReadTimeout: -1}).Pipeline()
	pipe.Del(ctx, board)
	// These scores pass 2^63, which an exact field would refuse.
	pipe.Do(ctx, "LB.CREATE", board, `{"fields":[{"name":"score","type":"float"}]}`)
	for _, score := range bests.Scores(*members) {
		pipe.Do(ctx, "LB.SUBMIT", board, score.Member, score.Text)
	}
	top := pipe.Do(ctx, "LB.TOP", board, "COUNT", 1)
	if _, err := pipe.Exec(ctx); err != nil {
		log.Fatal(err)
	}
	leader := top.Val().([]any)[0].([]any)
	fmt.Println(leader[1], "leads with", leader[2])
}
