//go:build linux

package main

import "context"

// A suite is a group of measurements with a name on the command line.
type suite struct {
	name string
	run  func(*bench, context.Context) error
}

func (s suite) String() string { return s.name }

var suites = []suite{
	{"mix", (*bench).mix},
	{"shapes", (*bench).shapes},
	{"unpipelined", (*bench).unpipelined},
	{"always", (*bench).always},
	{"types", (*bench).types},
	{"script", (*bench).script},
	{"boards", (*bench).boards},
	{"boardshapes", (*bench).boardShapes},
	{"periodend", (*bench).periodEnd},
	{"seasons", (*bench).seasons},
	{"union", (*bench).union},
	{"keys", (*bench).keys},
	{"onemember", (*bench).oneMember},
	{"bests", (*bench).bests},
	{"import", (*bench).importFile},
	{"http", (*bench).http},
	{"streams", (*bench).streams},
	{"cluster", (*bench).cluster},
	{"join", (*bench).join},
	{"restart", (*bench).restart},
	{"history", (*bench).history},
	{"memory", (*bench).memory},
	{"waits", (*bench).waits},
	{"churn", (*bench).churn},
	{"many", (*bench).many},
	{"giant", (*bench).giant},
	{"giantboard", (*bench).giantBoard},
	{"cores", (*bench).cores},
}

func (b *bench) mix(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "The standard mix",
		shape: standard, rows: mixRows, pace: pipelined, fsync: everysec,
		mustMean: 3, mustWorst: 1.5,
	})
}

func (b *bench) shapes(ctx context.Context) error {
	var races []race
	for _, s := range chosen(untunedShapes, b.Shapes) {
		races = append(races, race{
			title: "The mix on " + s.title,
			shape: s, rows: mixRows, pace: pipelined, fsync: everysec,
			mustMean: 2,
		})
	}
	return b.hold(ctx, races...)
}

func (b *bench) unpipelined(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "The mix, unpipelined",
		shape: standard, rows: mixRows, pace: unpipelined, fsync: everysec,
		mustMean: 1,
	})
}

func (b *bench) always(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "Synced writes, pipelined",
		shape: standard, rows: []row{zadd}, pace: pipelined, fsync: always,
		mustWorst: 2,
	}, race{
		title: "Synced writes, unpipelined",
		shape: standard, rows: []row{zadd}, pace: unpipelined, fsync: always,
		mustWorst: 1,
	})
}
