package command

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
	"github.com/laurel/laurel/internal/resp"
)

var boardReadCommands = []Command{
	{Name: "lb.top", Arity: -2, Role: RoleReader, Flags: Roams, Keys: oneKey, Run: readView(2, topOptions, readTop), Ahead: aheadTop},
	{Name: "lb.rank", Arity: -3, Role: RoleReader, Flags: Roams, Keys: oneKey, Run: readView(3, rowOptions, readRank), Ahead: aheadMember},
	{Name: "lb.around", Arity: -3, Role: RoleReader, Flags: Roams, Keys: oneKey, Run: readView(3, rowOptions|optCount, readAround), Ahead: aheadMember},
	{Name: "lb.among", Arity: -4, Role: RoleReader, Flags: Roams | Slow, Keys: oneKey, Run: readView(2, rowOptions|optCount|optOffset|optSet|optMembers|optSelf, readAmong)},
	{Name: "lb.rankof", Arity: -3, Role: RoleReader, Keys: oneKey, Run: readView(3, viewOptions, readRankOf)},
	{Name: "lb.count", Arity: -2, Role: RoleReader, Keys: oneKey, Run: readView(2, viewOptions, readCount)},
	{Name: "lb.quantiles", Arity: -3, Role: RoleReader, Flags: Roams | Slow, Keys: oneKey, Run: readView(3, rowOptions, readQuantiles)},
	{Name: "lb.segments", Arity: -3, Role: RoleReader, Flags: Slow, Keys: oneKey, Run: readView(3, viewOptions|optAfter|optCount, readSegments)},
	{Name: "lb.watch", Arity: -3, Role: RoleReader, Flags: Roams, Keys: oneKey, Run: readView(3, rowOptions|optCount|optBlock, readChanges)},
	{Name: "lb.export", Arity: -2, Role: RoleReader, Flags: Slow, Keys: oneKey, Run: readView(2, rowOptions&^withProfile, readAll)},
	{Name: "lb.hidden", Arity: 2, Flags: Slow, Keys: oneKey, Run: listHidden},
	{Name: "lb.periods", Arity: -2, Role: RoleReader, Flags: Slow, Keys: oneKey, Run: listPeriods},
	{Name: "lb.info", Arity: 2, Role: RoleReader, Flags: Slow, Keys: oneKey, Run: describeBoard},
}

// A reading is one call's query, and the view that it chose.
type reading struct {
	*Session
	*boardQuery
	m    *board.Moment
	view *board.View
	args [][]byte
}

// readView makes a read of a board or a sorted set, whose options start at an argument.
func readView(from int, allowed option, read func(r *reading) error) Handler {
	return func(s *Session, args [][]byte) error {
		q, err := s.parseQuery(args, from, allowed)
		if err != nil {
			return err
		}
		r := &s.boards.reading
		*r = reading{s, q, &s.boards.Moment, &s.boards.view, args}
		if q.setKey != nil {
			if err := r.readSet(); err != nil {
				return err
			}
		}
		if err := r.choose(); err != nil {
			return err
		}
		before := len(s.Out.Buf)
		if q.given&optVerbose != 0 {
			s.Out.Array(3)
			s.Out.Int(r.view.Len())
			s.writeText(r.view.Period(r.m))
		}
		if err = read(r); err != nil {
			s.Out.Buf = s.Out.Buf[:before]
		}
		if errors.Is(err, errWouldBlock) {
			s.await(args, q.wait, (*resp.Writer).NullArray)
			return nil
		}
		return err
	}
}

func (r *reading) choose() (err error) {
	switch e := r.find(r.args[1]); e.Type {
	case keyspace.Board:
		if err = r.update(e); err == nil {
			err = r.view.Of(r.moment(), e.Board(), &r.Selector)
		}
	case keyspace.ZSet:
		err = r.view.OfSortedSet(r.moment(), e.Rows(&r.scratch), &r.Selector)
	case keyspace.None:
		r.moment()
		r.view.OfNothing()
	default:
		return errNoBoard(e)
	}
	for _, e := range r.extras {
		if err == nil && e.option == withSegment {
			err = r.view.HasDimension(e.dimension)
		}
	}
	return err
}

const topOptions = rowOptions | optCount | optOffset

func readTop(r *reading) error { return r.writeRows(r.view.Rows(r.m, r.offset, r.countOr(10))) }

// aheadTop expects a page of the whole. On a sorted set that counts from the other end.
func aheadTop(l *lookahead, rows *ordered.Rows, args [][]byte) {
	if len(args) < 4 || !rows.Cold() {
		return
	}
	if q, err := l.session.parseQuery(args, 2, topOptions); err == nil && q.given&viewOptions&^optVerbose == 0 && q.offset > 0 && q.offset < rows.Len() {
		span := ordered.Span{From: q.offset, To: min(q.offset+q.countOr(10), rows.Len())}
		if l.board == nil {
			span = ordered.Span{From: rows.Len() - span.To, To: rows.Len() - span.From}
		}
		l.Range(rows, span)
	}
}

func listHidden(s *Session, args [][]byte) error {
	if !s.find(args[1]).exists() {
		s.Out.Array(0)
		return nil
	}
	_, b, err := s.findBoard(args[1])
	if err == nil {
		s.replyRange(b.Hidden(), whole(&b.Hidden().Rows), ascending, withName)
	}
	return err
}

func readRank(r *reading) error {
	row := r.boards.row[:]
	if _, ok := r.view.Find(r.m, r.args[2], &row[0]); !ok {
		r.Out.NullArray()
		return nil
	}
	err := r.reachProfiles(row)
	if err == nil {
		r.writeRow(&row[0])
	}
	return err
}

func readAround(r *reading) error { return r.writeRows(r.view.Around(r.m, r.args[2], r.countOr(11))) }

// readSet takes a set's members as those to look among.
func (r *reading) readSet() error {
	if err := r.reach(r.setKey); err != nil {
		return err
	} else if r.given&optMembers != 0 {
		return errAmong
	}
	r.find(r.args[1]) // were it to expire later, that could move a small set's bytes
	set, err := r.read(r.setKey, keyspace.Set)
	if err != nil {
		return err
	} else if set.Len() > board.MaxAmong {
		return errorf("the set has %d members, but LB.AMONG takes at most %d; give so large a group a segment", set.Len(), board.MaxAmong)
	}
	r.members = make([][]byte, 0, set.Len()+1)
	for row := range set.All() {
		r.members = append(r.members, row.Name)
	}
	return nil
}

const errAmong = Error("ERR LB.AMONG needs either SET key or MEMBERS n member...")

func readAmong(r *reading) error {
	if r.given&(optSet|optMembers) == 0 {
		return errAmong
	} else if r.self != nil {
		r.members = append(r.members, r.self)
	}
	rows := r.view.Among(r.m, r.members)
	rows, r.members = rows[min(r.offset, len(rows)):], nil
	return r.writeRows(rows[:min(r.countOr(len(rows)), len(rows))])
}

func readRankOf(r *reading) error {
	rank, err := r.view.RankOf(r.m, r.args[2])
	r.Out.Int(rank)
	return err
}

func readCount(r *reading) error {
	r.Out.Int(r.view.Len())
	return nil
}

func readQuantiles(r *reading) error {
	n, err := parseLimited("the number of quantiles", r.args[2], 1, maxBoardRows)
	if err != nil {
		return err
	}
	return r.writeRows(r.view.Quantiles(r.m, n))
}

func readSegments(r *reading) error {
	if e := r.find(r.args[1]); e.Type == keyspace.ZSet {
		return errNoBoard(e)
	}
	counts, err := r.view.Segments(r.m, r.args[2], r.after, r.countOr(1000))
	r.Out.Array(len(counts))
	for _, c := range counts {
		r.Out.Pair()
		r.Out.Bulk(c.Value)
		r.Out.Int(c.Rows)
	}
	return err
}

func readChanges(r *reading) error {
	rows := r.view.Rows(r.m, 0, r.countOr(10))
	if version := r.version(rows); version != string(r.args[2]) {
		r.Out.Pair()
		r.Out.String(version)
		return r.writeRows(rows)
	}
	return errWouldBlock
}

// version hashes rows as they are stored, which fading does not change. So it leaves out
// the tiers of fading scores, and profiles, which are other keys.
// It fits a double, as scripts and browsers may hold it in one.
func (r *reading) version(rows []board.Row) string {
	out := r.Out
	r.Out = resp.Writer{}
	if r.given&optVerbose != 0 {
		r.writeText(r.view.Period(r.m))
	}
	for i := range rows {
		r.Out.Int(rows[i].Rank)
		r.Out.Bulk(rows[i].Member)
		r.Out.Bulk(r.view.Score(&rows[i]))
		for _, e := range r.extras {
			if e.option != withProfile && (e.option != withTier || r.view.Definition().HalfLife == nil) {
				r.writeExtra(&rows[i], e)
			}
		}
	}
	hash := xxh3.Hash(r.Out.Buf)
	r.Out = out
	return strconv.FormatUint(max(hash>>11, 1), 10)
}

func listPeriods(s *Session, args [][]byte) error {
	q, err := s.parseQuery(args, 2, optWindow|optAfter|optBlock)
	if err != nil {
		return err
	}
	var spans []board.Span
	if s.find(args[1]).exists() {
		_, b, err := s.findBoard(args[1])
		if err != nil {
			return err
		} else if spans, err = b.Closed(s.moment(), q.Window, q.after); err != nil {
			return err
		}
	}
	if len(spans) == 0 {
		s.await(args, q.wait, func(out *resp.Writer) { out.Array(0) })
		return nil
	}
	s.Out.Array(len(spans))
	for _, span := range spans {
		s.Out.Array(4)
		s.Out.String(span.ID)
		s.writeTime(span.Start)
		s.writeTime(span.End)
		s.Out.Int(span.Rows)
	}
	return nil
}

func describeBoard(s *Session, args [][]byte) error {
	_, b, err := s.findBoard(args[1])
	if err != nil {
		return err
	}
	type period struct {
		ID    string  `json:"id"`
		Start string  `json:"start"`
		End   *string `json:"end"`
	}
	current := b.Current(s.moment())
	info := struct {
		Definition *board.Definition `json:"definition"`
		Rows       int               `json:"rows"`
		Period     *period           `json:"period"`
	}{Definition: b.Definition(), Rows: current.Rows}
	if current.ID != "" {
		if info.Period = (&period{ID: current.ID, Start: string(calendar.AppendTime(nil, current.Start))}); !current.Endless {
			info.Period.End = new(string(calendar.AppendTime(nil, current.End)))
		}
	}
	text, _ := json.Marshal(info)
	s.Out.Bulk(text)
	return nil
}
