//go:build integration

package integration

import "slices"

// allForms is what the differential test sends. A new family of commands needs a list
// here, rules in values for any new words, and an entry in readWhole for a new type.
var allForms = slices.Concat(memberForms, rangeForms, unionForms, lexForms, stringForms, collectionForms, keyForms, databaseForms, transactionForms)

var collectionForms = slices.Concat(hashForms, setForms, listForms, sortForms)

// bulkForms keeps to hashes, sets and lists, so that they are often near the sizes at which they change form.
var bulkForms = slices.Concat(collectionForms, []form{
	{20, "(ZUNION | ZINTER | ZDIFF) 2 set set [WITHSCORES]"},
	{15, "(RENAME (hash hash | set set | list list) | COPY (hash hash | set set | list list) REPLACE)"},
	{5, "EXPIRE (hash | set | list) ttl"},
	{10, "MULTI"},
	{5, "WATCH hash set list"},
})

// heavyForms is for large sets, where steps are too dear to spend on much but the commands
// that build one set from others, and on those that might trip over a set still being built.
var heavyForms = slices.Concat(rangeForms, unionForms, unionForms, lexForms, transactionForms, []form{
	{50, "ZADD zset crowd"},
	{15, "SADD set names"},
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
	{15, "ZUNIONSTORE ownsources [WEIGHTS weights] [AGGREGATE (SUM | MIN | MAX)]"},
	{5, "(ZINTERSTORE | ZDIFFSTORE) ownsources"},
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
	{15, "GET (string | counter)"},
	{25, "SET string text [NX | XX] [GET] [EX ttl | PX ttl | EXAT unixtime | PXAT unixmillis | KEEPTTL]"},
	{8, "SET string text {NX | XX | GET | KEEPTTL | EX ttl | PX ttl | EXAT unixtime | PXAT unixmillis}"},
	{10, "(SETNX | GETSET) string text"},
	{6, "(SETEX | PSETEX) string ttl name"}, // a slip could take a text for the time to live
	{5, "GETDEL (string | counter)"},
	{10, "GETEX string [EX ttl | PX ttl | EXAT unixtime | PXAT unixmillis | PERSIST]"},
	{4, "GETEX string {EX ttl | PXAT unixmillis | PERSIST | KEEPTTL | NX}"},
	{8, "MGET {string | key}"},
	{10, "(MSET | MSETNX) {string text}"},

	{12, "APPEND (string text | counter numeral)"},
	{6, "STRLEN (string | counter)"},
	{15, "(GETRANGE | SUBSTR) (string | counter) first last"},
	{12, "SETRANGE (string | counter) position text"},

	{12, "SET counter amount [KEEPTTL | EX ttl]"},
	{15, "(INCR | DECR) counter"},
	{15, "(INCRBY | DECRBY) counter amount"},
	{15, "INCRBYFLOAT (counter | string) fraction"},

	{8, "SET strand letters"},
	{15, "LCS strand strand [LEN | IDX] [MINMATCHLEN offset] [WITHMATCHLEN]"},
	{3, "LCS strand (strand | hash) {LEN | IDX | WITHMATCHLEN | MINMATCHLEN offset}"},
}

var hashForms = []form{
	{10, "HSET hash fields"},
	{35, "(HSET | HSET | HMSET) hash {member text}"},
	{10, "HSETNX hash member text"},
	{8, "HSET hash tally amount"},
	{15, "HINCRBY hash (tally | member) amount"},
	{15, "HINCRBYFLOAT hash (tally | member) fraction"},
	{25, "HDEL hash {member}"},
	{8, "DEL hash"},

	{20, "(HGET | HEXISTS | HSTRLEN) hash member"},
	{8, "HMGET hash {member}"},
	{25, "(HGETALL | HKEYS | HVALS | HLEN) hash"},
	{12, "HRANDFIELD hash [picks [WITHVALUES]]"},
	{8, "HSCAN hash cursor [MATCH pattern] [COUNT page]"},
	{8, "OBJECT ENCODING hash"},
}

var setForms = []form{
	{25, "SADD (set names | intset numerals)"},
	{40, "SADD (set {member} | intset {numeral})"},
	{25, "SREM (set {member} | intset {numeral})"},
	{15, "SMOVE (set set member | intset intset numeral | intset set numeral)"},
	{15, "SPOP set [count]"},
	{8, "DEL (set | intset)"},

	{20, "(SMEMBERS | SCARD) set"},
	{10, "SISMEMBER (set member | intset numeral)"},
	{8, "SMISMEMBER set {member | numeral}"},
	{12, "SRANDMEMBER set [picks]"},
	{8, "SSCAN set cursor [MATCH pattern] [COUNT page]"},
	{8, "OBJECT ENCODING set"},

	{20, "(SUNION | SINTER | SDIFF) {set}"},
	{15, "(SUNIONSTORE | SINTERSTORE | SDIFFSTORE) (set {set} | intset {intset})"},
	{10, "SINTERCARD sets [LIMIT count]"},
}

var listForms = []form{
	{25, "(LPUSH | RPUSH) (list names [pivot] | list names | numlist numerals)"},
	{35, "(LPUSH | RPUSH) (list {member} | numlist {numeral | score})"},
	{8, "(LPUSHX | RPUSHX) list {member}"},
	{20, "LINSERT list (BEFORE | AFTER) member member"},
	{15, "LINSERT list (BEFORE | AFTER) pivot name"},
	{12, "LSET list slot (member | pivot)"},

	{20, "(LPOP | RPOP) list [count]"},
	{10, "LMPOP lists (LEFT | RIGHT) [COUNT count]"},
	{15, "LREM list offset member"},
	{10, "LTRIM list first last"},
	{15, "(LMOVE list list (LEFT | RIGHT) (LEFT | RIGHT) | RPOPLPUSH list list)"},
	{8, "(BLPOP | BRPOP) {list} timeout"},
	{6, "BLMPOP timeout lists (LEFT | RIGHT) [COUNT count]"},
	{8, "(BLMOVE list list (LEFT | RIGHT) (LEFT | RIGHT) | BRPOPLPUSH list list) timeout"},
	{6, "DEL (list | numlist)"},

	{5, "LLEN list"},
	{12, "LINDEX list index"},
	{20, "LRANGE list first last"},
	{20, "LPOS list member [RANK rank] [COUNT offset] [MAXLEN count]"},
	{4, "OBJECT ENCODING list"},
}

var sortForms = []form{
	{4, "MSET sortweights"},
	{6, "HSET record (0 numeral | 1 text)"},
	{15, "(SORT | SORT_RO) (numlist | intset) [LIMIT offset count] [ASC | DESC] [{GET lookup}]"},
	{15, "(SORT | SORT_RO) sortable ALPHA [LIMIT offset count] [ASC | DESC] [{GET lookup}]"},
	{25, "(SORT | SORT_RO) sortable BY (lookup | NOSORT) [ALPHA] [DESC] [LIMIT offset count] [{GET lookup}]"},
	{12, "SORT sortable (ALPHA | BY lookup | BY NOSORT) [DESC] [LIMIT offset count] [GET lookup] STORE list"},
	{6, "(SORT | SORT_RO) sortable {ASC | DESC | ALPHA | BY lookup | GET lookup | LIMIT offset count | STORE key}"},
}

var keyForms = []form{
	{15, "(DEL | UNLINK) {key}"},
	{10, "(EXISTS | TOUCH) {key}"},
	{6, "TYPE key"},
	{8, "OBJECT ENCODING key"},
	{8, "KEYS pattern"},
	{8, "SCAN cursor [MATCH pattern] [COUNT page] [TYPE (ZSET | STRING | HASH | SET | LIST | BOGUS)]"},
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
