//go:build integration

package integration

import "slices"

// allForms is what the differential test sends. A new family of commands needs a list
// here, rules in values for any new words, and an entry in readWhole for a new type.
var allForms = slices.Concat(memberForms, rangeForms, unionForms, lexForms, stringForms, keyForms, databaseForms, transactionForms)

// heavyForms is for large sets, where steps are too dear to spend on much but the commands
// that build one set from others, and on those that might trip over a set still being built.
var heavyForms = slices.Concat(rangeForms, unionForms, unionForms, lexForms, transactionForms, []form{
	{50, "ZADD zset crowd"},
	{20, "ZINCRBY zset score member"},
	{10, "(ZSCORE | ZRANK | ZREM) zset member"},
	{10, "(ZPOPMIN | ZPOPMAX) zset count"},
	{10, "(ZREMRANGEBYRANK zset first last | ZREMRANGEBYSCORE zset min max)"},
	{10, "(RENAME zset zset | COPY zset zset REPLACE | EXPIRE zset ttl | DEL zset)"},
	{5, "(ZRANDMEMBER zset picks WITHSCORES | ZSCAN zset cursor COUNT 500)"},
})

var memberForms = []form{
	{40, "ZADD zset crowd"},
	{50, "ZADD zset {score member}"},
	{40, "ZADD zset [NX | XX] [GT | LT] [CH] {score member}"},
	{25, "ZADD zset [NX | XX | GT | LT] INCR [CH] score member"},
	{10, "ZADD zset {NX | XX | GT | LT | CH | INCR} {score member}"},
	{40, "ZINCRBY zset score member"},

	{15, "ZREM zset {member}"},
	{8, "ZREMRANGEBYRANK zset first last"},
	{8, "ZREMRANGEBYSCORE zset min max"},
	{15, "(ZPOPMIN | ZPOPMAX) zset [count]"},
	{10, "ZMPOP sources (MIN | MAX) [COUNT count]"},
	{10, "(BZPOPMIN | BZPOPMAX) {zset} timeout"},
	{10, "BZMPOP timeout sources (MIN | MAX) [COUNT count]"},

	{8, "ZCARD zset"},
	{15, "ZSCORE zset member"},
	{10, "ZMSCORE zset {member}"},
	{30, "(ZRANK | ZREVRANK) zset member [WITHSCORE]"},
	{15, "ZCOUNT zset min max"},
	{15, "ZRANDMEMBER zset [picks [WITHSCORES]]"},
	{8, "ZSCAN zset cursor [MATCH pattern] [COUNT page]"},
}

var rangeForms = []form{
	{25, "ZRANGE zset first last [REV] [WITHSCORES]"},
	{30, "ZRANGE zset (min max BYSCORE | max min BYSCORE REV) [LIMIT offset count] [WITHSCORES]"},
	{8, "ZRANGE zset first last {BYSCORE | BYLEX | REV | WITHSCORES | LIMIT offset count}"},
	{10, "ZREVRANGE zset first last [WITHSCORES]"},
	{25, "(ZRANGEBYSCORE zset min max | ZREVRANGEBYSCORE zset max min) [{WITHSCORES | LIMIT offset count}]"},
	{8, "ZRANGESTORE zset zset first last [REV]"},
	{8, "ZRANGESTORE zset zset (min max BYSCORE | max min BYSCORE REV) [LIMIT offset count]"},
}

var unionForms = []form{
	{25, "(ZUNION | ZINTER) sources [WEIGHTS weights] [AGGREGATE (SUM | MIN | MAX)] [WITHSCORES]"},
	{5, "(ZUNION | ZINTER | ZDIFF) sources {WITHSCORES | AGGREGATE (MAX | AVG) | WEIGHTS weights}"},
	{25, "(ZUNIONSTORE | ZINTERSTORE) zset sources [WEIGHTS weights] [AGGREGATE (SUM | MIN | MAX)]"},
	{8, "ZDIFF sources [WITHSCORES]"},
	{6, "ZDIFFSTORE zset sources"},
	{10, "ZINTERCARD sources [LIMIT count]"},
}

// Ranges by name need sets whose scores are all equal. The first two forms make them.
var lexForms = []form{
	{15, "ZADD lexset {0 member}"},
	{15, "ZUNIONSTORE lexset 1 zset WEIGHTS 0"},
	{10, "ZLEXCOUNT lexset lexmin lexmax"},
	{15, "(ZRANGEBYLEX lexset lexmin lexmax | ZREVRANGEBYLEX lexset lexmax lexmin) [LIMIT offset count]"},
	{15, "ZRANGE lexset (lexmin lexmax BYLEX | lexmax lexmin REV BYLEX) [LIMIT offset count]"},
	{5, "ZRANGESTORE lexset lexset (lexmin lexmax BYLEX | lexmax lexmin REV BYLEX) [LIMIT offset count]"},
	{6, "ZREMRANGEBYLEX lexset lexmin lexmax"},
}

var stringForms = []form{
	{15, "GET string"},
	{25, "SET string text [NX | XX] [GET] [EX ttl | PX ttl | EXAT unixtime | PXAT unixmillis | KEEPTTL]"},
	{8, "SET string text {NX | XX | GET | KEEPTTL | EX ttl | PX ttl | EXAT unixtime | PXAT unixmillis}"},
}

var keyForms = []form{
	{10, "(DEL | UNLINK) {key}"},
	{10, "(EXISTS | TOUCH) {key}"},
	{6, "TYPE key"},
	{8, "KEYS pattern"},
	{8, "SCAN cursor [MATCH pattern] [COUNT page] [TYPE (ZSET | STRING | HASH | BOGUS)]"},
	{3, "RANDOMKEY"},
	{10, "(RENAME | RENAMENX) (zset zset | key key)"},
	{12, "COPY (zset zset | key key) [DB db] [REPLACE]"},
	{6, "MOVE key db"},

	{12, "(EXPIRE | PEXPIRE) key ttl [{NX | XX | GT | LT}]"},
	{8, "EXPIREAT key unixtime [{NX | XX | GT | LT}]"},
	{8, "PEXPIREAT key unixmillis [NX | XX | GT | LT]"},
	{20, "(TTL | PTTL | EXPIRETIME | PEXPIRETIME) key"},
	{5, "PERSIST key"},
}

var databaseForms = []form{
	{6, "SELECT db"},
	{2, "SWAPDB db db"},
	{4, "DBSIZE"},
	{1, "(FLUSHDB | FLUSHALL) [SYNC | ASYNC | BOGUS | SYNC ASYNC]"},
	{3, "(PING | ECHO | BOGUS) [text]"},
}

var transactionForms = []form{
	{25, "MULTI"},
	{20, "WATCH {key}"},
	{4, "(UNWATCH | EXEC | DISCARD)"},
}
