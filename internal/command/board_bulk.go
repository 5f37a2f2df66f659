package command

import (
	"cmp"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/keyspace"
)

var boardBulkCommands = []Command{
	{Name: "lb.import", Arity: -3, Flags: Writes | Slow | Recalls, Keys: oneKey, Run: changeBoard("lb.import", importRows)},
	{Name: "lb.load", Arity: -3, Flags: Writes | Slow | Recalls, Keys: twoKeys, Run: loadSortedSet},
}

const errImport = Error("ERR write LB.IMPORT board file [first [WITHTIME] [WITHMETA] [WITHSEGMENT dimension]... ROWS member score [extra]... ...]")

func importRows(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	taken, err := b.Imported(args[2])
	if err != nil {
		return false, err
	} else if len(args) == 3 {
		s.Out.Int(taken)
		return false, nil
	}
	head := 4
	for ; head < len(args) && !Is(args[head], "rows"); head++ {
		head += count(Is(args[head], "withsegment"))
	}
	first, err := parseAtLeast(args[3], 0, errImport)
	if err != nil || head >= len(args) {
		return false, errImport
	}
	q, err := s.parseQuery(args[:head], 4, withTime|withMeta|withSegment)
	if err != nil {
		return false, err
	}
	cells, width := args[head+1:], 2+len(q.extras)
	switch {
	case len(cells)%width != 0:
		return false, errImport
	case len(cells)/width > maxBoardRows:
		return false, errorf("LB.IMPORT takes at most %d rows at a time", maxBoardRows)
	case first > taken:
		return false, errorf("the board has taken only %d of the file's rows, so a batch cannot start after %d", taken, first)
	}
	// Its rows are taken in place, and any of them may need any period.
	if err := b.Fetch(m); err != nil {
		return false, err
	}
	m.Patient = true
	reached, refusal := b.Import(m, args[2], first+len(cells)/width, func(row int, sub *board.Submission) {
		readImported(cells[(row-first)*width:], q.extras, sub)
	})
	s.Out.Pair()
	if s.Out.Int(reached); refusal == nil {
		s.Out.Null()
	} else {
		s.Out.String(refusal.Error())
	}
	return reached > taken, nil
}

func readImported(cells [][]byte, extras []extra, sub *board.Submission) {
	sub.Member, sub.Score, sub.At, sub.Meta, sub.Segments = cells[0], cells[1], nil, nil, sub.Segments[:0]
	for i, e := range extras {
		switch cell := cells[2+i]; {
		case len(cell) == 0:
		case e.option == withTime:
			sub.At = cell
		case e.option == withMeta:
			sub.Meta = cell
		default:
			sub.Segments = append(sub.Segments, board.Segment{Dimension: e.dimension, Value: cell})
		}
	}
}

// loadSortedSet is logged as it starts the load, and is then run again until that has ended.
func loadSortedSet(s *Session, args [][]byte) error {
	if s.load == nil {
		if err := s.startLoad(args); err != nil {
			return err
		}
	}
	if e := s.find(args[1]); s.mayDefer { // a follower's timer does the rest, in slices
		s.load = nil
		e.shard.Rearm(e.key, &e.Value)
		return nil
	}
	stalled := s.update(s.find(args[1])) // one that has been renamed meanwhile is tended like any other
	n, ended, err := s.load.Outcome()
	if !ended {
		return cmp.Or(stalled, errAgain)
	}
	if s.load = nil; err != nil && !s.replay {
		return err
	}
	s.Out.Int(n)
	return nil
}

func (s *Session) startLoad(args [][]byte) error {
	q, err := s.parseQuery(args, 3, optPeriod)
	if err != nil {
		return err
	} else if _, _, err := s.findBoard(args[1]); err != nil {
		return err
	}
	source, err := s.read(args[2], keyspace.ZSet)
	if err != nil {
		return err
	}
	e, b, _ := s.findBoard(args[1])
	e.shard.Edit(&e.Value)
	if s.load, err = b.Load(s.moment(), source, q.Period); err == nil {
		// Others hear of it when it has ended, and only if it was not refused.
		s.logFacts(s.db)
		s.logInstead(args)
		s.written |= 1 << e.stripe
	}
	return err
}
