package command

import (
	"encoding/json"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

// These are what package mirror reads, and how it puts a mirror's rows back. docs/mirrors.md has their forms.
var mirrorCommands = []Command{
	{Name: "lb.mirror|boards", Arity: 2, Flags: AllKeys | Admin, Run: listAllBoards},
	{Name: "lb.mirror|lists", Arity: 3, Flags: Slow | Admin, Keys: secondKey, Run: summariseLists},
	{Name: "lb.mirror|rows", Arity: -3, Flags: Slow | Admin, Keys: secondKey, Run: readMirrored},
	{Name: "lb.mirror|mark", Arity: 5, Flags: steady | Admin, Keys: secondKey, Run: noteMark},
	{Name: "lb.restore", Arity: -4, Flags: Writes, Keys: oneKey, Run: changeBoard("lb.restore", restoreBoard)},
}

var secondKey = Keys{First: 2, Last: 2}

// noteMark is an HSET that is admitted out of memory, when the mirrors must still follow erasures.
func noteMark(s *Session, args [][]byte) error { return hset(s, args[1:]) }

// A summary, or a row with its details, is about as much work as this many plain rows.
const detailCost = 4

// listAllBoards replies [database, name] for each board. Unlike LB.LIST it visits no other key.
func listAllBoards(s *Session, _ [][]byte) error {
	var views [keyspace.Databases][]*ordered.View
	n := 0
	for db := range views {
		if keys, _ := s.Size(db); keys > 0 {
			for i := range keyspace.StripeCount {
				view := s.store.Keys[i].Shard(db).ViewBoards()
				views[db], n = append(views[db], view), n+view.Len()
			}
		}
	}
	s.do(n, func() {
		s.Out.Array(n)
		for db := range views {
			for _, view := range views[db] {
				for row := range view.All() {
					s.Out.Pair()
					s.Out.Int(db)
					s.Out.Bulk(row.Name)
					s.breathe()
				}
				view.Close()
			}
		}
	})
	return nil
}

// summariseLists replies [definition, every, summaries], or null for a key that is neither a mirrored board nor a sorted set.
func summariseLists(s *Session, args [][]byte) error {
	e := s.find(args[2])
	b := e.Board()
	if e.Type == keyspace.ZSet {
		s.Out.Array(3)
		s.Out.Null()
		s.Out.Int(int(*board.DefaultMirror.Every))
		s.Out.Array(1)
		s.writeSummary(board.SortedSetSummary(e.Rows(&s.scratch).Len()))
		return nil
	} else if b == nil || b.Definition().Mirror == nil {
		s.Out.NullArray()
		return nil
	} else if err := s.update(e); err != nil {
		return err
	}
	summaries, n, err := b.Summaries(s.moment())
	if err != nil {
		return err
	}
	def := b.Definition()
	s.do(n*detailCost, func() {
		text, _ := json.Marshal(def)
		s.Out.Array(3)
		s.Out.Bulk(text)
		s.Out.Int(int(*def.Mirror.Every))
		s.Out.Array(n)
		for summary := range summaries {
			s.writeSummary(summary)
			s.breathe()
		}
	})
	return nil
}

func (s *Session) writeSummary(summary board.Summary) {
	s.Out.Array(7)
	s.Out.String(summary.Window)
	s.Out.String(summary.ID)
	s.Out.String(summary.State)
	s.writeInstant(summary.Start, summary.ID != "")
	s.writeInstant(summary.End, summary.ID != "" && !summary.Endless)
	s.Out.Int(summary.Rows)
	s.Out.String(summary.Version)
}

func (s *Session) writeInstant(at int64, known bool) {
	if known {
		s.Out.Int(int(at))
	} else {
		s.Out.Null()
	}
}

// readMirrored replies [summary, time, rows] as of one moment: all the rows of a closed list, and the top of another.
func readMirrored(s *Session, args [][]byte) error {
	return readView(2, optPeriod|optWindow, func(r *reading) error {
		summary, ok := r.view.Summary(r.m)
		if !ok {
			r.Out.NullArray()
			return nil
		}
		n, rule := r.view.Len(), r.view.Live().Mirror
		if rule == nil {
			rule = &board.DefaultMirror
		}
		if summary.State != board.StateClosed {
			n = min(n, *rule.Top)
		}
		r.Out.Array(3)
		r.writeSummary(summary)
		r.Out.Int(int(r.view.Now()))
		if r.Out.Array(n); !r.heavy(n * detailCost) {
			r.writeDetailed(n)
			return nil
		}
		view, free := r.view.Detach(r.m)
		r.view = view
		r.Later(func() {
			defer free()
			r.writeDetailed(n)
		})
		return nil
	})(s, args[1:])
}

func (r *reading) writeDetailed(n int) {
	var d board.Details
	mark := r.m.Mark()
	for from := 0; from < n && !r.overflowing() && !r.Closing && (r.pace == nil || r.Buffers == nil || r.keepPace()); from += exportBatch {
		rows := r.view.Rows(r.m, from, min(exportBatch, n-from))
		for i := range rows {
			row := &rows[i]
			r.Out.Ranked(7, row.Rank)
			r.Out.Bulk(row.Member)
			r.writeScore(r.view.Definition(), r.view.Score(row), r.view.Now())
			known := r.view.Details(r.m, row, &d)
			r.writeInstant(d.At, known)
			r.writeInstant(d.Arrival, known)
			r.writeOptional(d.Meta, d.Meta != nil)
			r.Out.Map(len(d.Segments))
			for _, each := range d.Segments {
				r.Out.Bulk(each.Dimension)
				r.Out.Bulk(each.Value)
			}
			r.stream()
		}
		r.m.Reuse(mark)
	}
}

const errRestore = Error("ERR write LB.RESTORE board period start, or LB.RESTORE board period member score time arrival [META text] [SEGMENT dimension value]... [AT time]")

func restoreBoard(s *Session, m *board.Moment, b *board.Board, args [][]byte) (changed bool, err error) {
	if len(args) == 4 {
		var start int64
		if start, err = parseInstant(args[3]); err == nil {
			err = b.RestorePeriod(m, args[2], start)
		}
	} else {
		err = restoreRow(s, m, b, args)
	}
	if err == nil {
		s.Out.OK()
	}
	return err == nil, err
}

func restoreRow(s *Session, m *board.Moment, b *board.Board, args [][]byte) error {
	const options = 7
	if len(args) < options {
		return errRestore
	}
	q, err := s.parseQuery(args, options, optMeta|optSegments|optAt)
	if err != nil {
		return err
	}
	arrival, err := parseAtLeast(args[6], 1, errRestore)
	if err != nil {
		return err
	}
	d, asOf := board.Details{Arrival: int64(arrival), Meta: q.meta, Segments: q.segments}, s.Now
	if d.At, err = parseInstant(args[5]); err == nil && q.at != nil {
		asOf, err = parseInstant(q.at)
	}
	sub := board.Submission{Period: args[2], Member: args[3], Score: args[4], Meta: q.meta}
	if err != nil {
		return err
	} else if err := sub.Check(); err != nil {
		return err
	}
	return b.RestoreRow(m, &sub, &d, asOf)
}

func parseInstant(arg []byte) (int64, error) {
	at, err := calendar.ParseTime(string(arg))
	if err != nil {
		return 0, errorf("%v", err)
	}
	return at, nil
}
