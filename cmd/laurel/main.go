// Command laurel is a durable sorted-set server that speaks Redis's protocol.
package main

import (
	"os"

	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9/logging"

	"github.com/laurel/laurel"
)

var cli struct {
	Serve   serve          `cmd:"" help:"Run the server."`
	Demo    demoCommand    `cmd:"" help:"Run a server on a temporary folder, with a simulated game playing on it."`
	Import  importer       `cmd:"" help:"Load scores from a CSV, TSV or JSON Lines file into a board."`
	Export  export         `cmd:"" help:"Write a board's standings as CSV or JSON Lines."`
	Top     top            `cmd:"" help:"Show the best rows of a board."`
	Migrate migrator       `cmd:"" help:"Copy a live Redis or Valkey into Laurel, and compare the two."`
	Backup  backupCommand  `cmd:"" help:"Store a backup of a running server in a file, a folder or S3, and verify it."`
	Restore restore        `cmd:"" help:"Make a data folder from a backup or a mirror."`
	Cluster clusterCommand `cmd:"" help:"Look at a cluster, and steer it."`
	Version version        `cmd:"" help:"Print the version."`
}

func main() {
	logging.Disable() // the Redis client would print the errors that it also returns
	parser := kong.Must(&cli,
		kong.Name("laurel"),
		kong.Description("A durable leaderboard server that speaks Redis's protocol."),
		kong.DefaultEnvars("LAUREL"),
		kong.Vars{"data": laurel.DefaultData, "listen": laurel.DefaultListen, "http": laurel.DefaultHTTP},
	)
	ctx, err := parser.Parse(os.Args[1:])
	if err == nil {
		err = ctx.Run()
	}
	parser.FatalIfErrorf(showable(err))
}
