//go:build linux

package main

import (
	"context"
	"slices"
	"strconv"
)

const plainBoard = "{}" // all-time personal bests, with the first to reach a score ahead

func (b *bench) boards(ctx context.Context) error {
	plain := boardRace(standard, boardRows)
	plain.musts = map[string]float64{lbRank.name: 3, lbAround.name: 4, lbAmong.name: 1.5, lbSubmit.name: 4}
	return b.hold(ctx, plain, windowsRace)
}

func (b *bench) boardShapes(ctx context.Context) error {
	shapes := chosen(untunedShapes, []string{"thousand", "uuid", "ties"})
	return b.hold(ctx, each(chosen(shapes, b.Shapes), func(sh shape) race {
		return boardRace(sh, []row{lbRank, lbAround, lbAmong, lbSubmit})
	})...)
}

func boardRace(sh shape, rows []row) race {
	return race{
		title: "A plain board with " + sh.title,
		note: "The peers keep a sorted set, with the order of arrival packed under each score by their client. " +
			"Half of the submissions improve a score.",
		shape: sh, rows: rows, pace: pipelined, fsync: everysec,
		definition: plainBoard, load: &lbNewcomer, scripts: []string{submitScript, aroundScript}, witnesses: []row{lbAnyTen},
	}
}

// createBoard does nothing on a peer, or without a definition.
func (s *server) createBoard(ctx context.Context, definition string) error {
	if s.isPeer() || definition == "" {
		return nil
	}
	return s.do(ctx, "LB.CREATE", s.data.key(0), definition)
}

// The reads come first, as in mixRows.
var boardRows = []row{lbRank, lbTop, lbAround, lbAmong, lbSubmit}

const (
	aroundSize = 11 // LB.AROUND's default
	friends    = 100

	nullLines        = 1
	standingLines    = integerLines + stringLines // a rank and a score
	rowLines         = 1 + standingLines + stringLines
	submitLines      = 1 + 2*standingLines
	firstSubmitLines = 1 + standingLines + 2*nullLines
)

var (
	lbNewcomer = row{
		name: "load", replyLines: firstSubmitLines, inTurn: true,
		record: func(t *tape, d *dataset) {
			m := d.arrive()
			t.add("LB.SUBMIT", d.key(m), d.memberName(m), decimal(d.rescore(m)))
		},
		peers: &row{replyLines: integerLines, record: func(t *tape, d *dataset) {
			m := d.arrive()
			t.add("ZADD", d.key(m), d.pack(d.rescore(m)), d.memberName(m))
		}},
	}

	lbSubmit = row{
		name: "lbsubmit", title: "`LB.SUBMIT`, against a script", replyLines: submitLines,
		record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("LB.SUBMIT", d.key(m), d.memberName(m), decimal(d.attempt(m)))
		},
		peers: &row{replyLines: submitLines, meaning: asStandings, record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("EVALSHA", submitHash, "1", d.key(m), d.memberName(m), d.pack(d.attempt(m)))
		}},
	}

	lbRank = row{
		name: "lbrank", title: "`LB.RANK`, against `ZREVRANK … WITHSCORE`", replyLines: rowLines,
		record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("LB.RANK", d.key(m), d.memberName(m))
		},
		peers: &row{replyLines: 1 + standingLines, meaning: rankAsRow, record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("ZREVRANK", d.key(m), d.memberName(m), "WITHSCORE")
		}},
	}

	lbAround = row{
		name: "lbaround", title: "`LB.AROUND`, against a script", replyLines: 1 + aroundSize*rowLines,
		record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("LB.AROUND", d.key(m), d.memberName(m))
		},
		peers: &row{replyLines: 2 + integerLines + aroundSize*2*stringLines, meaning: aroundAsRows, record: func(t *tape, d *dataset) {
			m := d.pick()
			t.add("EVALSHA", aroundHash, "1", d.key(m), d.memberName(m))
		}},
	}

	lbAmong = row{
		name: "lbamong", title: "`LB.AMONG` of 100, against `ZMSCORE`", replyLines: 1 + friends*rowLines,
		record: func(t *tape, d *dataset) {
			addFriends(t, d, "LB.AMONG", d.key(0), "MEMBERS", strconv.Itoa(friends))
		},
		peers: &row{replyLines: 1 + friends*stringLines, meaning: scoresAsRows, record: func(t *tape, d *dataset) {
			addFriends(t, d, "ZMSCORE", d.key(0))
		}},
	}

	lbTop = row{
		name: "lbtop", title: "`LB.TOP`, against `ZREVRANGE … WITHSCORES`", replyLines: 1 + pageSize*rowLines,
		record: func(t *tape, d *dataset) { t.add("LB.TOP", d.key(d.pick())) },
		peers:  &row{replyLines: pageLines, meaning: rangeAsRows, record: topTen.record},
	}

	lbAnyTen = row{
		name: "page", replyLines: lbTop.replyLines,
		record: func(t *tape, d *dataset) {
			offset := d.anyOffset()
			t.add("LB.TOP", d.key(d.pick()), "OFFSET", strconv.Itoa(offset))
		},
		peers: &row{replyLines: pageLines, meaning: rangeAsRows, record: anyTen.record},
	}
)

// addFriends names nobody twice, or LB.AMONG would have fewer rows to return.
func addFriends(t *tape, d *dataset, command ...string) {
	t.add(slices.Concat(command, each(d.pickDistinct(friends), d.memberName))...)
}
