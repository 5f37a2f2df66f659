// Command laurel is a durable sorted-set server that speaks Redis's protocol.
package main

import (
	"github.com/alecthomas/kong"

	"github.com/laurel/laurel"
)

var cli struct {
	Serve   serve   `cmd:"" help:"Run the server."`
	Version version `cmd:"" help:"Print the version."`
}

func main() {
	ctx := kong.Parse(&cli,
		kong.Name("laurel"),
		kong.Description("A durable leaderboard server that speaks Redis's protocol."),
		kong.DefaultEnvars("LAUREL"),
		kong.Vars{"data": laurel.DefaultData, "listen": laurel.DefaultListen, "http": laurel.DefaultHTTP},
	)
	ctx.FatalIfErrorf(ctx.Run())
}
