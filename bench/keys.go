//go:build linux

package main

import (
	"context"
	"strconv"
)

const salesPerShop = 100

var (
	sales = shape{title: "nine million keys", prefix: "sales:", boards: 90_000, size: salesPerShop}

	newSales = bulkStrings(func(d *dataset, m int) string {
		return d.key(m) + ":" + strconv.Itoa(m%salesPerShop)
	})

	// Asking for one shop again and again would find its keys in the cache.
	keysByPrefix = row{
		name: "keys", title: "`KEYS sales:77:*`", replyLines: 1 + salesPerShop*stringLines, slow: true, unordered: true,
		record: func(t *tape, d *dataset) { t.add("KEYS", d.key(d.pick())+":*") },
	}
)

func (b *bench) keys(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "A prefix among " + sales.title,
		note:  "The number in the prefix is drawn anew each time, and a hundred keys match.",
		shape: sales, load: &newSales, rows: []row{keysByPrefix}, pace: oneByOne, fsync: everysec,
		mustWorst: 1000,
	})
}
