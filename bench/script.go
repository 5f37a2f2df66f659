//go:build linux

package main

import (
	"context"

	"github.com/redis/go-redis/v9"
)

const personalBest = `
local best = redis.call('ZSCORE', KEYS[1], ARGV[2])
if best and tonumber(best) >= tonumber(ARGV[1]) then
	return 0
end
redis.call('ZADD', KEYS[1], ARGV[1], ARGV[2])
return 1`

var personalBestHash = redis.NewScript(personalBest).Hash()

var evalsha = row{name: "evalsha", title: "`EVALSHA`", replyLines: integerLines, record: func(t *tape, d *dataset) {
	m := d.pick()
	t.add("EVALSHA", personalBestHash, "1", d.key(m), decimal(d.attempt(m)), d.memberName(m))
}}

func (b *bench) script(ctx context.Context) error {
	return b.hold(ctx, race{
		title: "A personal-best script on " + standard.title,
		note:  "The script calls `ZSCORE`, then `ZADD` if the score is better, as half of them are.",
		shape: standard, scripts: []string{personalBest}, rows: []row{evalsha}, witnesses: []row{anyTen}, pace: pipelined, fsync: everysec,
		mustWorst: 1,
	})
}
