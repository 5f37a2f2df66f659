//go:build linux

package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"
)

// A crowd is too many members to remember. Each has the score and region that its number gives.

const (
	crowdRegions = 50
	crowdKey     = "board:0"
	importLines  = 1 + integerLines + nullLines
	pourBytes    = 64 << 10
)

// crowdShape is for a server that is given a crowd. Its clock is held still.
var crowdShape = shape{boards: 1, size: 1, days: 1}

func crowdName(m int) string { return (&dataset{}).memberName(m) }

func crowdScore(m int) int  { return int(rand.NewPCG(uint64(m), 1).Uint64() % scoreLimit) }
func crowdRegion(m int) int { return int(rand.NewPCG(uint64(m), 2).Uint64() % crowdRegions) }

func regionName(m int) string { return "r" + strconv.Itoa(crowdRegion(m)) }

// A spout records the commands for a few members at a time.
type spout struct {
	members    int // at most
	replyLines int
	record     func(t *tape, members []int)
}

// inBulk returns a spout whose commands are a head, and then some words for each member.
func inBulk(replyLines int, head func(first int) []string, words func(args []string, m int) []string) spout {
	return spout{bulkMembers, replyLines, func(t *tape, members []int) {
		args := slices.Grow(head(members[0]), 3*bulkMembers)
		for _, m := range members {
			args = words(args, m)
		}
		t.add(args...)
	}}
}

func singly(replyLines int, record func(t *tape, m int)) spout {
	return spout{1, replyLines, func(t *tape, members []int) { record(t, members[0]) }}
}

func fixed(words ...string) func(int) []string {
	return func(int) []string { return slices.Clone(words) }
}

func withName(args []string, m int) []string { return append(args, crowdName(m)) }

var (
	zaddCrowd = inBulk(integerLines, fixed("ZADD", crowdKey), func(args []string, m int) []string {
		return append(args, strconv.Itoa(crowdScore(m)), crowdName(m))
	})
	zremCrowd = inBulk(integerLines, fixed("ZREM", crowdKey), withName)

	importScores = inBulk(importLines, func(from int) []string {
		return []string{"LB.IMPORT", crowdKey, "crowd", strconv.Itoa(from), "ROWS"}
	}, func(args []string, m int) []string { return append(args, crowdName(m), strconv.Itoa(crowdScore(m))) })
	importCrowd = inBulk(importLines, func(from int) []string {
		return []string{"LB.IMPORT", crowdKey, "crowd", strconv.Itoa(from), "WITHSEGMENT", "region", "ROWS"}
	}, func(args []string, m int) []string {
		return append(args, crowdName(m), strconv.Itoa(crowdScore(m)), regionName(m))
	})

	// LB.REMOVE would keep the member's region, for when it comes back.
	eraseCrowd = singly(integerLines, func(t *tape, m int) { t.add("LB.ERASE", crowdName(m)) })

	msetCrowd = inBulk(statusLines, fixed("MSET"), func(args []string, m int) []string {
		return append(args, crowdName(m), strconv.Itoa(crowdScore(m)))
	})
	delCrowd = inBulk(integerLines, fixed("DEL"), withName)

	// Here each member is a board, with a page of scores.
	createCrowd = singly(statusLines+importLines, func(t *tape, m int) {
		args := []string{"LB.IMPORT", crowdName(m), "crowd", "0", "ROWS"}
		for i := range pageSize {
			args = append(args, crowdName(i), strconv.Itoa(crowdScore(m+i)))
		}
		t.add("LB.CREATE", crowdName(m), `{"period":{"every":"day","zone":"America/New_York"}}`)
		t.add(args...)
	})
)

// pour is pourSome for the members from one number up to another.
func (s *server) pour(ctx context.Context, sp spout, from, to int) error {
	return s.pourSome(ctx, sp, to-from, func(i int) int { return from + i })
}

// pourSome sends the commands for n members down one connection as it makes them up, so that no tape need hold them all.
func (s *server) pourSome(ctx context.Context, sp spout, n int, member func(i int) int) error {
	conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(s.port))
	if err != nil {
		return s.blame(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() {
		var t tape
		var members []int
		for i := range n {
			if members = append(members, member(i)); len(members) == sp.members || i == n-1 {
				sp.record(&t, members)
				members = members[:0]
			}
			if len(t.bytes) > pourBytes || i == n-1 {
				if _, err := conn.Write(t.bytes); err != nil {
					return // reading fails too
				}
				t.bytes = t.bytes[:0]
			}
		}
	}()
	buffer := make([]byte, readBytes)
	for owed := tally((n + sp.members - 1) / sp.members * sp.replyLines); owed > 0; {
		read, err := conn.Read(buffer)
		if err := cmp.Or(context.Cause(ctx), err, owed.count(buffer[:read])); err != nil {
			return s.blame(err)
		}
	}
	return nil
}

// startCrowd starts an empty Laurel at noon on the first day. With a definition, it has a board.
func (b *bench) startCrowd(ctx context.Context, definition string) (*server, error) {
	s, err := b.start(ctx, b.programs[0], crowdShape, everysec)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.do(ctx, "LB.CLOCK", midnight(0).Add(12*time.Hour).UnixMilli()), s.createBoard(ctx, definition)); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}
