//go:build linux

package main

import (
	"context"
	"strconv"
)

// types races strings, hashes, sets and lists. In these shapes a member is a whole key.
func (b *bench) types(ctx context.Context) error {
	raceOn := func(title string, sh shape, load *row, rows []row) race {
		return race{
			title: title + ": " + sh.title,
			shape: sh, load: load, rows: rows, pace: pipelined, fsync: everysec,
			mustWorst: 1,
		}
	}
	return b.hold(ctx,
		raceOn("Strings", counters, &newCounters, stringRows),
		raceOn("Hashes", profiles, &newProfile, hashRows),
		raceOn("Sets", friendSets, &newFriendSet, setRows),
		raceOn("Lists", queues, &newQueue, listRows),
	)
}

const itemsPerKey = 10 // in each hash, set and list, as loaded

var (
	counters   = shape{title: "a million keys", prefix: "total:", boards: 1_000_000, size: 1}
	profiles   = shape{title: "100,000 profiles of ten fields", prefix: "profile:", boards: 100_000, size: 1}
	friendSets = shape{title: "100,000 sets of ten names", prefix: "friends:", boards: 100_000, size: 1}
	queues     = shape{title: "100,000 lists of ten names", prefix: "queue:", boards: 100_000, size: 1}

	// The reads come first, as in mixRows.
	stringRows = []row{get, set, incr}
	hashRows   = []row{hget, hgetall, hset, hincrby}
	setRows    = []row{sismember, sadd, srem}
	listRows   = []row{lrange, lpush, rpop}
)

var (
	newCounters = bulkStrings((*dataset).key)

	get = row{name: "get", title: "`GET`", replyLines: stringLines, record: func(t *tape, d *dataset) {
		t.add("GET", d.key(d.pick()))
	}}
	set = row{name: "set", title: "`SET`", replyLines: statusLines, record: func(t *tape, d *dataset) {
		t.add("SET", d.key(d.pick()), decimal(d.anyScore()))
	}}
	incr = row{name: "incr", title: "`INCR`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		t.add("INCR", d.key(d.pick()))
	}}
)

// bulkStrings returns a row that loads a number into a key for each member.
func bulkStrings(key func(*dataset, int) string) row {
	return row{name: "load", replyLines: statusLines, bulk: true, record: func(t *tape, d *dataset) {
		args := append(make([]string, 0, 1+2*bulkMembers), "MSET")
		for _, m := range d.arrivals() {
			args = append(args, key(d, m), strconv.Itoa(d.rng.IntN(scoreLimit)))
		}
		t.add(args...)
	}}
}

// The first textFields of a profile hold text, and the rest hold numbers.
var profileFields = [itemsPerKey]string{"name", "team", "city", "avatar", "rival", "level", "steps", "wins", "losses", "coins"}

const textFields = 5

var (
	newProfile = row{name: "load", replyLines: integerLines, record: func(t *tape, d *dataset) {
		args := []string{"HSET", d.key(d.arrive())}
		for i, field := range profileFields {
			args = append(args, field, fieldValue(d, i))
		}
		t.add(args...)
	}}

	hget = row{name: "hget", title: "`HGET`", replyLines: stringLines, record: func(t *tape, d *dataset) {
		t.add("HGET", d.key(d.pick()), profileFields[d.rng.IntN(itemsPerKey)])
	}}
	hgetall = row{name: "hgetall", title: "`HGETALL`", replyLines: 1 + itemsPerKey*2*stringLines, record: func(t *tape, d *dataset) {
		t.add("HGETALL", d.key(d.pick()))
	}}
	hset = row{name: "hset", title: "`HSET`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		i := d.rng.IntN(itemsPerKey)
		t.add("HSET", d.key(d.pick()), profileFields[i], fieldValue(d, i))
	}}
	hincrby = row{name: "hincrby", title: "`HINCRBY`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		m, i := d.pick(), textFields+d.rng.IntN(itemsPerKey-textFields)
		t.add("HINCRBY", d.key(m), profileFields[i], decimal(d.increment(m)))
	}}
)

// fieldValue varies in length, so that a new value does not always fit where the old one was.
func fieldValue(d *dataset, field int) string {
	n := strconv.Itoa(d.rng.IntN(scoreLimit) >> d.rng.IntN(16))
	if field < textFields {
		return "text-" + n
	}
	return n
}

var (
	newFriendSet = tenNames("SADD")

	// Half of the names asked about are another key's.
	sismember = row{name: "sismember", title: "`SISMEMBER`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		m := d.pick()
		t.add("SISMEMBER", d.key(m), itemName(d, m, d.rng.IntN(2*itemsPerKey)))
	}}
	sadd = row{name: "sadd", title: "`SADD` of a new name", replyLines: integerLines, record: func(t *tape, d *dataset) {
		addName(t, d, "SADD", d.add())
	}}
	srem = row{name: "srem", title: "`SREM` of a name that is there", replyLines: integerLines, stock: &sadd, record: func(t *tape, d *dataset) {
		addName(t, d, "SREM", d.take())
	}}

	newQueue = tenNames("RPUSH")

	lrange = row{name: "lrange", title: "`LRANGE` of ten", replyLines: 1 + itemsPerKey*stringLines, record: func(t *tape, d *dataset) {
		t.add("LRANGE", d.key(d.pick()), "0", strconv.Itoa(itemsPerKey-1))
	}}
	lpush = row{name: "lpush", title: "`LPUSH`", replyLines: integerLines, record: func(t *tape, d *dataset) {
		addName(t, d, "LPUSH", d.add())
	}}
	rpop = row{name: "rpop", title: "`RPOP`, never of an empty list", replyLines: stringLines, stock: &lpush, record: func(t *tape, d *dataset) {
		t.add("RPOP", d.key(d.take().member))
	}}
)

// tenNames returns a row that loads each key with one command.
func tenNames(command string) row {
	return row{name: "load", replyLines: integerLines, record: func(t *tape, d *dataset) {
		m := d.arrive()
		args := []string{command, d.key(m)}
		for i := range itemsPerKey {
			args = append(args, itemName(d, m, i))
		}
		t.add(args...)
	}}
}

func itemName(d *dataset, m, i int) string {
	return d.memberName(m*itemsPerKey + i)
}

// addName records a command about an addition's name, which no key was loaded with.
func addName(t *tape, d *dataset, command string, a addition) {
	t.add(command, d.key(a.member), itemName(d, d.members(), a.serial))
}
