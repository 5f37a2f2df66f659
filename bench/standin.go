//go:build linux

package main

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// The peers' stand-in for a plain board is one sorted set, as lean as can be. The
// low bits of each score count down as scores arrive, so the first to reach one
// stays ahead, and a repeat is no improvement. The client does the packing, the
// unpacking and the numbering of rows, and none of that is timed.

// arrivalSlots leaves 31 bits of a double for the score. Both are enough until the
// replies have been compared. A long race may outgrow them, which changes only the
// order of ties.
const arrivalSlots = 1 << 22

// submitScript takes a member and a packed score, and replies as LB.SUBMIT does.
const submitScript = `
local old = redis.call('ZREVRANK', KEYS[1], ARGV[1], 'WITHSCORE') or {false, false}
if old[2] and tonumber(old[2]) >= tonumber(ARGV[2]) then
	return {old[1], old[2], old[1], old[2]}
end
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
return {redis.call('ZREVRANK', KEYS[1], ARGV[1]), ARGV[2], old[1], old[2]}`

// aroundScript replies with the offset of a member's page, and the page. It asks
// for the size of the set only if the page runs off the end.
const aroundScript = `
local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])
if not rank then
	return {}
end
local first = rank > 5 and rank - 5 or 0
local page = redis.call('ZREVRANGE', KEYS[1], first, first + 10, 'WITHSCORES')
if #page < 22 and first > 0 then
	first = math.max(0, redis.call('ZCARD', KEYS[1]) - 11)
	page = redis.call('ZREVRANGE', KEYS[1], first, -1, 'WITHSCORES')
end
return {first, page}`

var (
	submitHash = redis.NewScript(submitScript).Hash()
	aroundHash = redis.NewScript(aroundScript).Hash()
)

func (d *dataset) pack(score float64) string {
	d.submitted++
	return decimal(score*arrivalSlots + float64(max(0, arrivalSlots-d.submitted)))
}

func unpack(packed string) string {
	return decimal(math.Floor(number(packed) / arrivalSlots))
}

// number returns NaN, which agrees with nothing, for text that is no number.
func number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// asStandings reads pairs of an offset and a packed score.
func asStandings(_, reply []string) (standings []string) {
	for pair := range slices.Chunk(reply, 2) {
		standings = append(standings, decimal(number(pair[0])+1), unpack(pair[1]))
	}
	return standings
}

// asRows numbers pairs of a name and a packed score, the first of which is at offset.
func asRows(offset float64, pairs []string) (rows []string) {
	for pair := range slices.Chunk(pairs, 2) {
		offset++
		rows = append(rows, decimal(offset), pair[0], unpack(pair[1]))
	}
	return rows
}

func rankAsRow(request, reply []string) []string {
	return asRows(number(reply[0]), []string{request[2], reply[1]})
}

func rangeAsRows(request, reply []string) []string { return asRows(number(request[2]), reply) }
func aroundAsRows(_, reply []string) []string      { return asRows(number(reply[0]), reply[1:]) }

// scoresAsRows does the sorting that ZMSCORE leaves to its client.
func scoresAsRows(request, reply []string) []string {
	var pairs [][]string
	for i, name := range request[2:] {
		pairs = append(pairs, []string{name, reply[i]})
	}
	slices.SortFunc(pairs, func(a, b []string) int { return cmp.Compare(number(b[1]), number(a[1])) })
	return asRows(0, slices.Concat(pairs...))
}
