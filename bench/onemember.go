//go:build linux

package main

import (
	"context"
	"strconv"
)

var (
	hundredThousand = shape{title: "a board of 100,000", boards: 1, size: 100_000}

	// Each union has a key of its own, or only the first would change the board.
	newOne = row{name: "one", replyLines: integerLines, record: func(t *tape, d *dataset) {
		a := d.add()
		t.add("ZADD", oneKey(a), decimal(d.improve(a.member)), d.memberName(a.member))
	}}
	uniteOne = row{
		name: "onemember", title: "`ZUNIONSTORE board 2 board one AGGREGATE MAX`", replyLines: integerLines, stock: &newOne, slow: true,
		record: func(t *tape, d *dataset) {
			a := d.take()
			board := d.key(a.member)
			t.add("ZUNIONSTORE", board, "2", board, oneKey(a), "AGGREGATE", "MAX")
		},
	}
)

func oneKey(a addition) string {
	return "one:" + strconv.Itoa(a.serial)
}

func (b *bench) oneMember(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "One member united into " + hundredThousand.title,
		note:  "Every union raises a score.",
		shape: hundredThousand, rows: []row{uniteOne}, witnesses: []row{anyTen}, pace: oneByOne, fsync: everysec,
		mustWorst: 100,
	})
}
