//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"
)

func TestPeersRepliesReadAsABoards(t *testing.T) {
	d := newDataset(shape{boards: 1, size: 2}, "board:")
	zoe, ann, bo := d.pack(900), d.pack(900), d.pack(0) // zoe reached 900 first
	for _, c := range []struct {
		row     row
		request string
		reply   []string
		want    string
	}{
		{lbSubmit, "EVALSHA", []string{"0", zoe, "2", bo}, "1 900 3 0"},
		{lbRank, "ZREVRANK b ann WITHSCORE", []string{"1", ann}, "2 ann 900"},
		{lbAnyTen, "ZREVRANGE b 1 2 WITHSCORES", []string{"ann", ann, "bo", bo}, "2 ann 900 3 bo 0"},
		{lbAround, "EVALSHA", []string{"1", "ann", ann, "bo", bo}, "2 ann 900 3 bo 0"},
		{lbAmong, "ZMSCORE b bo ann zoe", []string{bo, ann, zoe}, "1 zoe 900 2 ann 900 3 bo 0"},
	} {
		if got := strings.Join(c.row.peers.meaning(strings.Fields(c.request), c.reply), " "); got != c.want {
			t.Errorf("%s: %q means %q, want %q", c.row, c.reply, got, c.want)
		}
	}
}

func TestValues(t *testing.T) {
	got := values(splitLines("*3\r\n:1\r\n$3\r\nada\r\n$-1\r\n"))
	if want := []string{"1", "ada", "$-1"}; !slices.Equal(got, want) {
		t.Errorf("values = %q, want %q", got, want)
	}
}

func TestHalfOfTheSubmissionsKeepImproving(t *testing.T) {
	const members, n = 100, 2000
	for _, scoring := range []scoring{whole, tied} {
		d := newDataset(shape{boards: 1, size: members, scoring: scoring}, "board:")
		best := map[string]float64{}
		for _, args := range commandsOf(lbNewcomer, d, members, 4) {
			best[args[2]] = number(args[3])
		}
		for round := range 5 {
			improved := 0
			for _, args := range commandsOf(lbSubmit, d, n, 4) {
				if score := number(args[3]); score > best[args[2]] {
					best[args[2]] = score
					improved++
				}
			}
			if improved < n*45/100 || improved > n*55/100 {
				t.Errorf("scoring %d, round %d: %d of %d scores improved", scoring, round, improved, n)
			}
		}
	}
}

func TestWindowsCoverDifferentDays(t *testing.T) {
	d := newDataset(shape{boards: 1, size: 2}, "board:")
	daysIn := map[string]int{}
	for day := range days {
		d.day = day
		for _, v := range d.views(0) {
			daysIn[v.key]++
		}
	}
	got := each(d.views(0), func(v view) int { return daysIn[v.key] })
	if want := []int{1, 1, 1, 7, 7, 7, 3, 3, 3, 5, 5, 5}; !slices.Equal(got, want) {
		t.Errorf("today's views cover %v days, want %v", got, want)
	}
}
