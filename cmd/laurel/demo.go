package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/demo"
)

type demoCommand struct {
	Listen string `default:"${listen}" help:"The address for Redis clients. If it is busy, a free port is taken."`
	HTTP   string `default:"${http}" help:"The address for HTTP, likewise."`
}

const invitation = `A simulated game is playing on Laurel. Watch it at

  http://%[1]s/

Then join in, from another terminal:

  curl http://%[1]s/v1/boards/%[5]s/scores -H 'Content-Type: application/json' -d '{"member":"you","score":90000}'
  redis-cli -h %[2]s -p %[3]s LB.AROUND %[5]s you COUNT 3
  %[4]s top %[5]s --server %[6]s

Ctrl-C stops it and removes its data.
`

func (c demoCommand) Run() (err error) {
	// SIGHUP is a closed terminal, which should leave no folder behind either.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	folder, err := os.MkdirTemp("", "laurel-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	server, err := laurel.Start(ctx, laurel.Config{Data: folder, Listen: orFree(c.Listen), HTTP: orFree(c.HTTP), Fsync: laurel.FsyncEverySec})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()

	err = playOn(ctx, server)
	select {
	case <-server.Stopping():
		return nil // the game only lost its server, to a signal or to SHUTDOWN
	default:
		return err
	}
}

func playOn(ctx context.Context, server *laurel.Server) error {
	// Sent again, the history would count twice.
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), MaxRetries: -1, ReadTimeout: time.Minute})
	defer client.Close()
	game, err := demo.New(ctx, client, rand.New(rand.NewPCG(rand.Uint64(), 0)), time.Now())
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(server.Addr())
	fmt.Printf(invitation, server.HTTPAddr(), host, port, program(), demo.Board, server.Addr())
	return game.Play(ctx)
}

// orFree returns an address, or any port of its host if that one cannot be had.
func orFree(address string) string {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return address // the server says what is wrong with it
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return net.JoinHostPort(host, "0")
	}
	listener.Close()
	return address
}

// program returns what the user typed to run this one.
func program() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/laurel"
	} else if strings.Contains(os.Args[0], " ") {
		return `"` + os.Args[0] + `"`
	}
	return os.Args[0]
}
