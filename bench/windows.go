//go:build linux

package main

import (
	"slices"
	"strconv"
)

const (
	windowsBoard = `{"keep":"sum","period":{"every":"day"},"segments":["country","platform"],
		"windows":{"recent":{"last":7},"week":{"calendar":"week"},"month":{"calendar":"month"}}}`

	countries = 50
	viewCount = 12 // the day and three windows, each whole, by country and by platform
)

var platforms = []string{"ios", "android", "pc"}

var windowsRace = race{
	title: "A daily board with three windows and two dimensions",
	note: "Rates and batches count submissions, each of which is twelve commands for a peer. " +
		"All 200,000 members have a score today, and a quarter of them on each of the six days before.",
	shape: shape{title: "a day's scores", boards: 1, size: 200_000, days: days, turnout: 0.25},
	rows:  []row{lbWindows}, pace: pipelined, fsync: everysec,
	definition: windowsBoard, load: &lbFirstOfDay, witnesses: []row{lbTotals, lbSizes},
	musts: map[string]float64{lbWindows.name: 3},
}

var (
	lbFirstOfDay = row{
		name: "load", replyLines: firstSubmitLines,
		record: func(t *tape, d *dataset) { addSubmission(t, d, d.arrive()) },
		peers:  &row{replyLines: viewCount * stringLines, record: func(t *tape, d *dataset) { addIncrements(t, d, d.arrive()) }},
	}

	// The two replies have only the day's total in common. The witnesses see to the rest.
	lbWindows = row{
		name: "lbwindows", title: "`LB.SUBMIT`, against twelve `ZINCRBY`s", replyLines: submitLines,
		record:  func(t *tape, d *dataset) { addSubmission(t, d, d.pick()) },
		meaning: func(_, reply []string) []string { return reply[1:2] },
		peers: &row{
			replyLines: viewCount * stringLines,
			record:     func(t *tape, d *dataset) { addIncrements(t, d, d.pick()) },
			meaning:    func(_, reply []string) []string { return reply[:1] },
		},
	}

	// Ranks are left out, as the peers order ties by name.
	lbTotals = row{
		name: "totals", replyLines: rowLines,
		record: func(t *tape, d *dataset) {
			m, v := d.pickView()
			t.add(append([]string{"LB.RANK", d.key(m), d.memberName(m)}, v.selectors...)...)
		},
		meaning: func(_, reply []string) []string { return reply[2:] },
		peers: &row{replyLines: stringLines, record: func(t *tape, d *dataset) {
			m, v := d.pickView()
			t.add("ZSCORE", v.key, d.memberName(m))
		}},
	}

	lbSizes = row{
		name: "sizes", replyLines: integerLines,
		record: func(t *tape, d *dataset) {
			m, v := d.pickView()
			t.add(append([]string{"LB.COUNT", d.key(m)}, v.selectors...)...)
		},
		peers: &row{replyLines: integerLines, record: func(t *tape, d *dataset) {
			_, v := d.pickView()
			t.add("ZCARD", v.key)
		}},
	}
)

// A view is one ranking: how Laurel is asked for it, and where a peer keeps it.
type view struct {
	selectors []string
	key       string
}

// segmentsOf never changes its answer, so the peers have no member to move.
func segmentsOf(m int) (country, platform view) {
	segment := func(dimension, value string) view { return view{[]string{"SEGMENT", dimension, value}, ":" + value} }
	return segment("country", "c"+strconv.Itoa(m%countries)), segment("platform", platforms[m%len(platforms)])
}

// views returns all that a score of m's counts in, starting with the whole day.
func (d *dataset) views(m int) []view {
	today := midnight(d.day)
	_, week := today.ISOWeek()
	country, platform := segmentsOf(m)
	views := make([]view, 0, viewCount)
	for _, span := range []view{
		{nil, ":d" + strconv.Itoa(today.YearDay())},
		{[]string{"WINDOW", "recent"}, ":recent"}, // no day is old enough to have left it
		{[]string{"WINDOW", "week"}, ":w" + strconv.Itoa(week)},
		{[]string{"WINDOW", "month"}, ":m" + strconv.Itoa(int(today.Month()))},
	} {
		for _, part := range []view{{}, country, platform} {
			views = append(views, view{slices.Concat(span.selectors, part.selectors), d.key(m) + span.key + part.key})
		}
	}
	return views
}

func (d *dataset) pickView() (int, view) {
	m := d.pick()
	return m, d.views(m)[d.rng.IntN(viewCount)]
}

func addSubmission(t *tape, d *dataset, m int) {
	country, platform := segmentsOf(m)
	t.add(slices.Concat([]string{"LB.SUBMIT", d.key(m), d.memberName(m), anyPoints(d.rng)}, country.selectors, platform.selectors)...)
}

func addIncrements(t *tape, d *dataset, m int) {
	name, points := d.memberName(m), anyPoints(d.rng)
	for _, v := range d.views(m) {
		t.add("ZINCRBY", v.key, points, name)
	}
}
