//go:build linux

package main

import (
	"slices"
	"strconv"
)

// A row is one kind of command, timed on its own.
type row struct {
	name       string // on the command line
	title      string // in a table
	replyLines int    // in every reply, in RESP2; see tally
	record     func(*tape, *dataset)

	// peers is sent to the peers instead, if they lack the command. It must draw
	// the same things from the dataset. Replies are then compared by their values,
	// after meaning, if there is one, has put them in common terms.
	peers   *row
	meaning func(request, reply []string) []string

	stock     *row // makes, untimed, the additions that this row uses up
	bulk      bool // each command loads bulkMembers, not one member
	inTurn    bool // loads over one connection, as the order of arrival settles ties
	slow      bool // a peer manages only a few a second, so each is timed by the clock
	unordered bool // the lines of a reply may come in any order
}

func (r row) String() string { return r.name }

// sentTo returns the form of the row that a program gets.
func (r row) sentTo(p program) row {
	if p.isPeer() && r.peers != nil {
		return *r.peers
	}
	return r
}

// affordable returns n, or 1 if that many commands would take a peer too long.
func (r row) affordable(n int) int {
	if r.slow {
		return 1
	}
	return n
}

// timedRows is every row that --rows can name.
var timedRows = slices.Concat(mixRows, stringRows, hashRows, setRows, listRows, boardRows, httpRows, []row{evalsha, lbWindows, keysByPrefix, uniteOne})

// mixRows puts the reads first. The faster server gets through more writes, so
// only until the first timed write do all the servers hold the same data.
var mixRows = []row{zscore, zrevrank, topTen, anyTen, zcount, zadd, zincrby}

const (
	pageSize = 10

	integerLines = 1
	statusLines  = 1
	stringLines  = 2                          // the length, then the bytes
	pageLines    = 1 + pageSize*2*stringLines // the count, then names and scores
)

var (
	zscore = row{name: "zscore", title: "`ZSCORE`", replyLines: stringLines, record: func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZSCORE", d.key(m), d.memberName(m))
	}}
	zrevrank = row{name: "zrevrank", title: "`ZREVRANK`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZREVRANK", d.key(m), d.memberName(m))
	}}
	topTen = row{name: "top", title: "Top ten", replyLines: pageLines, record: func(t *tape, d *dataset) {
		addPage(t, d, 0)
	}}
	anyTen = row{name: "offset", title: "Ten at a random offset", replyLines: pageLines, record: func(t *tape, d *dataset) {
		addPage(t, d, d.anyOffset())
	}}
	zcount = row{name: "zcount", title: "`ZCOUNT`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		x, y := d.anyScore(), d.anyScore()
		t.add("ZCOUNT", d.key(d.pick()), decimal(min(x, y)), decimal(max(x, y)))
	}}
	zadd = row{name: "zadd", title: "`ZADD`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		addScore(t, d, d.pick())
	}}
	zincrby = row{name: "zincrby", title: "`ZINCRBY`", replyLines: stringLines, record: func(t *tape, d *dataset) {
		m := d.pick()
		t.add("ZINCRBY", d.key(m), decimal(d.increment(m)), d.memberName(m))
	}}

	// newcomer is how boards are filled: one member a command, in a shuffled order.
	newcomer = row{name: "load", title: "Load", replyLines: integerLines, record: func(t *tape, d *dataset) {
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
