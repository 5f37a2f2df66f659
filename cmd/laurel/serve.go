package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/command"
)

type serve struct {
	Data   string `default:"${data}" help:"The data folder."`
	Listen string `default:"${listen}" help:"The address for Redis clients."`
	HTTP   string `default:"${http}" help:"The address for HTTP."`
	Fsync  string `default:"always" enum:"always,everysec" help:"always: answer a write once it is synced. everysec: once it is written, so a power cut may lose the last second."`
	Clock  string `default:"system" enum:"system,manual" help:"manual: time stands still until LB.CLOCK sets it, for tests."`

	MaxMemory size `placeholder:"SIZE" help:"Refuse writes that grow past this much memory, such as 4gb. The default is 80% of the machine's or the container's."`
}

type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := command.ParseBytes(string(text))
	if *s = size(bytes); err != nil || bytes == 0 {
		return fmt.Errorf("%q is not a size such as 500mb or 4gb", text)
	}
	return nil
}

func (c serve) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which loses nothing
	server, err := laurel.Start(ctx, laurel.Config{Data: c.Data, Listen: c.Listen, HTTP: c.HTTP, Fsync: c.Fsync, Clock: c.Clock, MaxMemory: int64(c.MaxMemory)})
	if err != nil {
		return err
	}
	fmt.Printf("RESP %s\nHTTP http://%s\n", server.Addr(), server.HTTPAddr())
	<-server.Stopping()
	return server.Close()
}
