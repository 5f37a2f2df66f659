package laurel_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel"
)

// A Go program, or its tests, can run a server of its own.
func ExampleStart() {
	ctx := context.Background()
	data, err := os.MkdirTemp("", "laurel")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(data)

	server, err := laurel.Start(ctx, laurel.Config{Data: data, Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0"}) // port 0 takes a free one
	if err != nil {
		log.Panic(err)
	}
	defer server.Close()

	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	client.Do(ctx, "LB.CREATE", "arcade")
	client.Do(ctx, "LB.SUBMIT", "arcade", "ada", 120)
	client.Do(ctx, "LB.SUBMIT", "arcade", "bo", 150)
	fmt.Println(client.Do(ctx, "LB.TOP", "arcade").Result())
	// Output: [[1 bo 150] [2 ada 120]] <nil>
}
