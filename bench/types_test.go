//go:build linux

package main

import (
	"strconv"
	"testing"
)

// commandsOf records n commands that each have so many words, and returns the words.
func commandsOf(r row, d *dataset, n, words int) [][]string {
	var tp tape
	tp.record(r, d, n, pipelined.batchSize)
	return each(splitReplies(string(tp.bytes), 1+words*stringLines), values)
}

func TestEveryWriteChangesASet(t *testing.T) {
	const keys, n = 20, 500
	d := newDataset(shape{boards: keys, size: 1}, "friends:")
	held := map[[2]string]bool{}
	for _, args := range commandsOf(newFriendSet, d, keys, 2+itemsPerKey) {
		for _, name := range args[2:] {
			held[[2]string{args[1], name}] = true
		}
	}
	for _, r := range []row{sadd, srem, sadd, sadd, srem, srem} {
		for _, args := range commandsOf(r, d, n, 3) {
			item, adds := [2]string(args[1:]), args[0] == "SADD"
			if held[item] == adds {
				t.Fatalf("%q changes nothing", args)
			}
			held[item] = adds
		}
	}
}

func TestPopsNeverOutrunPushes(t *testing.T) {
	const n = 500
	d := newDataset(shape{boards: 20, size: 1}, "queue:")
	lengths := map[string]int{}
	for _, args := range commandsOf(*rpop.stock, d, n, 3) {
		lengths[args[1]]++
	}
	for _, args := range commandsOf(rpop, d, n, 2) {
		if lengths[args[1]]--; lengths[args[1]] < 0 {
			t.Fatalf("%q takes more than was pushed", args)
		}
	}
}

func TestHalfOfTheScoresKeepImproving(t *testing.T) {
	const members, n = 100, 2000
	d := newDataset(shape{boards: 1, size: members}, "board:")
	best := map[string]float64{}
	for round := range 5 {
		improved := 0
		for _, args := range commandsOf(evalsha, d, n, 6) {
			if score, _ := strconv.ParseFloat(args[4], 64); score > best[args[5]] {
				best[args[5]] = score
				improved++
			}
		}
		if improved < n*45/100 || improved > n*55/100 {
			t.Errorf("round %d: %d of %d scores improved", round, improved, n)
		}
	}
}
