// Bench races Laurel against Redis and Valkey and prints the results as Markdown.
//
//	go run ./bench                                # every suite
//	go run ./bench mix --rows zadd --rounds 3     # one row, while tuning
//	go run ./bench shapes --shapes uuid,hot
//	go run ./bench boards --rows lbsubmit --servers laurel --seconds 2 --profile cpu.prof
//	go run ./bench union keys --scale 0.05        # a quick trial on less data
//
// A race starts fresh servers on one core, gives them the same data, and checks
// that their replies agree. It then times each row from another core, in rounds
// in which the servers take turns. Only ratios from one run mean anything.
//
// Requests are recorded on a tape before the clock starts, and no tape is played
// twice: a replayed ZADD would set the score that its member already has, and
// replayed reads would find their members in the cache.
//
// The peers have no boards. A row about one names a second row that does the same
// work with sorted sets, and says what the replies to each mean (boards.go).
//
// Work that does not fit on a tape goes through an ordinary client and is timed
// by the clock: long commands with a second connection watching how long it is
// kept waiting (union.go), and whole programs (bests.go).
//
// Data too large for a tape is a crowd, whose scores follow from its members'
// numbers, and whose commands are made up as they are sent (crowd.go).
//
// To measure something new, add to a table: a command in row.go, a kind of data
// in shape.go, a race or a suite in suite.go.
package main
