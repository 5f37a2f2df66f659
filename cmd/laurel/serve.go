package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/laurel/laurel"
)

type serve struct {
	Data   string `default:"${data}" help:"The data folder."`
	Listen string `default:"${listen}" help:"The address for Redis clients."`
	HTTP   string `default:"${http}" help:"The address for HTTP."`
	Fsync  string `default:"always" enum:"always,everysec" help:"always: answer a write once it is synced. everysec: once it is written, so a power cut may lose the last second."`
}

func (c serve) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which loses nothing
	server, err := laurel.Start(ctx, laurel.Config{Data: c.Data, Listen: c.Listen, HTTP: c.HTTP, Fsync: c.Fsync})
	if err != nil {
		return err
	}
	fmt.Printf("RESP %s\nHTTP http://%s\n", server.Addr(), server.HTTPAddr())
	<-ctx.Done()
	return server.Close()
}
