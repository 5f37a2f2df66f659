//go:build linux

package main

import "strconv"

// A row is one kind of command, timed on its own.
type row struct {
	name       string // on the command line
	title      string // in a table
	replyLines int    // in every reply, in RESP2; see tally
	record     func(*tape, *dataset)
}

func (r row) String() string { return r.name }

// mixRows puts the reads first. The faster server gets through more writes, so
// only until the first timed write do all the servers hold the same data.
var mixRows = []row{zscore, zrevrank, topTen, anyTen, zcount, zadd, zincrby}

const (
	pageSize = 10

	integerLines = 1
	stringLines  = 2                          // the length, then the bytes
	pageLines    = 1 + pageSize*2*stringLines // the count, then names and scores
)

var (
	zscore = row{"zscore", "`ZSCORE`", stringLines, func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZSCORE", d.key(m), d.memberName(m))
	}}
	zrevrank = row{"zrevrank", "`ZREVRANK`", integerLines, func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZREVRANK", d.key(m), d.memberName(m))
	}}
	topTen = row{"top", "Top ten", pageLines, func(t *tape, d *dataset) {
		addPage(t, d, 0)
	}}
	anyTen = row{"offset", "Ten at a random offset", pageLines, func(t *tape, d *dataset) {
		addPage(t, d, d.rng.IntN(d.size-pageSize+1))
	}}
	zcount = row{"zcount", "`ZCOUNT`", integerLines, func(t *tape, d *dataset) {
		x, y := d.anyScore(), d.anyScore()
		t.add("ZCOUNT", d.key(d.pick()), decimal(min(x, y)), decimal(max(x, y)))
	}}
	zadd = row{"zadd", "`ZADD`", integerLines, func(t *tape, d *dataset) {
		addScore(t, d, d.pick())
	}}
	zincrby = row{"zincrby", "`ZINCRBY`", stringLines, func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZINCRBY", d.key(m), decimal(d.increment(m)), d.memberName(m))
	}}

	// newcomer is how boards are filled: one member a command, in a shuffled order.
	newcomer = row{"load", "Load", integerLines, func(t *tape, d *dataset) {
		addScore(t, d, d.arrive())
	}}
)

func addPage(t *tape, d *dataset, offset int) {
	t.add("ZREVRANGE", d.key(d.pick()), strconv.Itoa(offset), strconv.Itoa(offset+pageSize-1), "WITHSCORES")
}

func addScore(t *tape, d *dataset, m int) {
	t.add("ZADD", d.key(m), decimal(d.rescore(m)), d.memberName(m))
}

func decimal(x float64) string {
	return strconv.FormatFloat(x, 'f', -1, 64)
}
