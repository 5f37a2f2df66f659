//go:build linux

package main

import (
	"context"
	"io"
)

const (
	loadMembers = 1 << 20 // on each tape of a load, to keep the tapes small
	bulkMembers = 128     // in each command of a bulk load; more is no faster
	minScaled   = 100     // leaves several pages on a board, however small the scale
)

// scaled applies --scale to a size.
func (b *bench) scaled(n int) int {
	return max(min(n, minScaled), int(float64(n)*b.Scale))
}

// shrink applies --scale to the number of keys or, if there is only one, to its members.
func (b *bench) shrink(sh shape) shape {
	if sh.boards > 1 {
		sh.boards = b.scaled(sh.boards)
	} else {
		sh.size = b.scaled(sh.size)
	}
	return sh
}

// load plays a row until every member that is waiting has arrived.
func (s *server) load(ctx context.Context, r row) error {
	progress("loading %s into %s", s.data.title, s.title)
	connections := pipelined.connections
	if r.inTurn {
		connections = 1
	}
	var t tape
	for len(s.data.waiting) > 0 {
		commands := min(len(s.data.waiting), loadMembers)
		if r.bulk {
			commands = (commands + bulkMembers - 1) / bulkMembers
		}
		t.record(r.sentTo(s.program), s.data, commands, pipelined.batchSize)
		if _, err := s.play(ctx, &t, connections, io.Discard); err != nil {
			return err
		}
	}
	return s.settle(ctx)
}

// stock makes sure that each of the next n commands of a row has an addition to
// use up. A removal that found nothing would be neither done nor logged.
func (s *server) stock(ctx context.Context, r row, n int) error {
	lacking := n - len(s.data.additions)
	if r.stock == nil || lacking <= 0 {
		return nil
	}
	var t tape
	t.record(*r.stock, s.data, lacking, pipelined.batchSize)
	// One connection, so that every server takes the additions in the same order.
	if _, err := s.play(ctx, &t, 1, io.Discard); err != nil {
		return err
	}
	return s.settle(ctx)
}
