//go:build linux

package main

import (
	"strconv"
	"testing"
)

// The tapes are applied to a map, as a server would apply them.
func TestEveryWriteChangesAScore(t *testing.T) {
	for _, s := range append([]shape{standard}, untunedShapes...) {
		t.Run(s.name, func(t *testing.T) {
			s.boards, s.size = min(s.boards, 20), min(s.size, 200)
			d := newDataset(s, "board:")
			scores := map[string]float64{}
			for _, r := range []row{newcomer, zadd, zincrby, zadd, zincrby, zadd} {
				var tp tape
				tp.record(r, d, s.members(), pipelined.batchSize)
				for _, command := range splitReplies(string(tp.bytes), 1+4*stringLines) {
					name, member := command[2], command[4]+" "+command[8]
					score, _ := strconv.ParseFloat(command[6], 64)
					old, loaded := scores[member]
					if name == "ZINCRBY" {
						score += old
					}
					if score == old || loaded == (r.name == newcomer.name) {
						t.Fatalf("%s: %q, when loaded is %v and the score is %v", r, command, loaded, old)
					}
					if s.scoring == tied && (score < 1 || score > tiedScores) {
						t.Fatalf("%q takes the score to %v", command, score)
					}
					scores[member] = score
				}
			}
		})
	}
}

func TestNameLengths(t *testing.T) {
	for uuids, want := range map[bool]int{false: 16, true: 36} {
		d := dataset{shape: shape{uuids: uuids}}
		for _, m := range []int{0, 99_999_999} {
			if name := d.memberName(m); len(name) != want {
				t.Errorf("%q has %d bytes, want %d", name, len(name), want)
			}
		}
	}
}
