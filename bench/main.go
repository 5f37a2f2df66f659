//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/sys/unix"
)

type options struct {
	Suites  []string `arg:"" optional:"" enum:"${suites}" help:"Suites to run: ${suites}. All by default."`
	Rows    []string `enum:"${rows}" default:"${rows}" help:"Rows to time."`
	Shapes  []string `enum:"${shapes}" default:"${shapes}" help:"Shapes for the shapes and boardshapes suites."`
	Servers []string `enum:"${servers}" default:"${servers}" help:"Servers to race."`
	Rounds  int      `default:"5" help:"Timed rounds for each row, after the warm-up. Slow rows get fewer."`
	Seconds float64  `default:"0.15" help:"Length of each server's turn in a round."`
	Scale   float64  `default:"1" help:"Share of the full data to load, such as 0.05 for a quick trial."`
	Dir     string   `type:"existingdir" default:"${temp}" help:"Where the servers keep their data: a folder on a real disk."`
	Profile string   `placeholder:"FILE" help:"Write a CPU profile of Laurel in the timed part of a race, cores, periodend, http or streams. The last one is kept."`
	Laurel  string   `placeholder:"PATH" help:"A laurel binary to run, instead of building ./cmd/laurel."`
	Redis   string   `placeholder:"PATH" help:"The redis-server to run, instead of the one in .tools or on PATH."`
	Valkey  string   `placeholder:"PATH" help:"The valkey-server to run, instead of the one in .tools or on PATH."`
}

// Validate is called by kong once the flags are parsed.
func (o *options) Validate() error {
	if o.Rounds < 1 || o.Seconds <= 0 || len(o.Servers) == 0 {
		return errors.New("--rounds and --seconds must be above zero, and --servers must name a server")
	}
	if o.Scale <= 0 || o.Scale > 1 {
		return errors.New("--scale must be above 0 and at most 1")
	}
	if o.Profile != "" && o.Laurel != "" {
		return errors.New("--profile builds a profiler into Laurel, so leave out --laurel")
	}
	return nil
}

// A bench is what the suites of one run share.
type bench struct {
	options
	machine
	scratch  string // holds every file of the run, so that one removal cleans up
	programs []program
}

func main() {
	var opts options
	cli := kong.Parse(&opts,
		kong.Name("bench"),
		kong.Description("Race Laurel against Redis and Valkey, and print the results as Markdown."),
		kong.Vars{
			"suites":  names(suites),
			"rows":    names(timedRows),
			"shapes":  names(untunedShapes),
			"servers": names(programs),
			"temp":    os.TempDir(),
		})
	cli.FatalIfErrorf(run(opts))
}

func run(opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGPIPE)
	defer stop()

	if len(opts.Suites) == 0 {
		opts.Suites = each(suites, suite.String)
	}
	b := &bench{options: opts}
	var err error
	if b.machine, err = inspectMachine(opts.Dir); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp(opts.Dir, "laurel-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	for _, p := range chosen(programs, opts.Servers) {
		if err := b.locate(ctx, &p); err != nil {
			return err
		}
		b.programs = append(b.programs, p)
	}
	b.printHeader()
	for _, s := range chosen(suites, opts.Suites) {
		if err := s.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

// names lists a table's entries as kong wants them.
func names[T fmt.Stringer](table []T) string {
	return strings.Join(each(table, T.String), ",")
}

// chosen returns the entries that a flag names, in the table's order.
func chosen[T fmt.Stringer](table []T, names []string) []T {
	return slices.DeleteFunc(slices.Clone(table), func(entry T) bool {
		return !slices.Contains(names, entry.String())
	})
}

// each returns f of each item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
