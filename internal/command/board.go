package command

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

const boardFamily = "Boards"

var boardCommands = []Command{
	{Name: "lb.create", Arity: -2, Role: RoleWriter, Flags: Writes | Slow, Keys: oneKey, Run: createBoard},
	{Name: "lb.alter", Arity: 3, Flags: steady | Slow, Keys: oneKey, Run: changeBoard("lb.alter", alterBoard)},
	{Name: "lb.submit", Arity: -4, Role: RoleWriter, Flags: Writes, Keys: oneKey, Run: sendScore("lb.submit", (*board.Board).Submit), Ahead: aheadSubmit},
	{Name: "lb.set", Arity: -4, Flags: Writes, Keys: oneKey, Run: sendScore("lb.set", (*board.Board).Set), Ahead: aheadSubmit},
	{Name: "lb.move", Arity: 5, Role: RoleWriter, Flags: Writes, Keys: oneKey, Run: changeBoard("lb.move", moveMember)},
	{Name: "lb.remove", Arity: -3, Role: RoleWriter, Flags: deletes | Recalls, Keys: oneKey, Run: changeBoard("lb.remove", removeMember), Ahead: aheadMember},
	{Name: "lb.close", Arity: 3, Flags: deletes | Slow, Keys: oneKey, Run: changeBoard("lb.close", closePeriod)},
	{Name: "lb.hide", Arity: 3, Flags: steady | Slow | Recalls, Keys: oneKey, Run: changeBoard("lb.hide", hideMember(true))},
	{Name: "lb.show", Arity: 3, Flags: deletes | Slow | Recalls, Keys: oneKey, Run: changeBoard("lb.show", hideMember(false))},
	{Name: "lb.seal", Arity: -3, Flags: steady | Slow, Keys: oneKey, Run: changeBoard("lb.seal", sealPeriod)},
	{Name: "lb.advance", Arity: 2, Flags: replayed, Keys: oneKey, Run: changeBoard("", advanceBoard)},
	{Name: "lb.facts", Arity: 2, Flags: replayed, Run: recallFacts},
}

// boardRoom is where a session's board commands work, so that they need not allocate.
type boardRoom struct {
	board.Moment
	view       board.View
	query      boardQuery
	submission board.Submission
	result     board.Result
	reading    reading
	row        [1]board.Row
	text       []byte
}

// moment starts a board's work at the turn's time.
func (s *Session) moment() *board.Moment {
	if s.boards == nil {
		s.boards = new(boardRoom)
	}
	m := &s.boards.Moment
	if m.Replay, m.Patient, m.Logged = s.replay, s.inPlace, 0; s.Following() {
		m.Logged = s.store.Clock.settled()
	}
	m.Begin(s.Now)
	return m
}

// logFacts logs what a board has learnt, for the command that is logged next.
func (s *Session) logFacts(db int) {
	if facts := s.boards.Facts; len(facts) > 0 && !s.replay {
		b := s.boards.text[:0]
		for _, fact := range facts {
			b = binary.AppendVarint(b, fact)
		}
		s.boards.text = b
		s.log(db, []byte("lb.facts"), b)
	}
}

func recallFacts(s *Session, args [][]byte) error {
	m := s.moment()
	for b := args[1]; len(b) > 0; {
		fact, n := binary.Varint(b)
		if n <= 0 {
			return errBadRecord
		}
		m.Facts, b = append(m.Facts, fact), b[n:]
	}
	return nil
}

// update brings a key's board up to date, if it has one, as every command on one must first.
func (s *Session) update(e *entry) error {
	b := e.Board()
	if b == nil || s.Now < b.Due() {
		return nil
	}
	e.shard.Edit(&e.Value)
	defer e.shard.Rearm(e.key, &e.Value)
	m, load := s.moment(), b.Loading()
	if err := b.CatchUp(m); err != nil {
		return err
	}
	if load != nil {
		if n, _, err := load.Outcome(); err == nil && n > 0 {
			s.signal(e, nil)
			s.announce(e, zsetEvent, "lb.load")
		}
	}
	if s.replay || s.Following() {
		return nil
	}
	advanced, err := b.Advance(m)
	if advanced {
		s.logFacts(e.db)
		s.log(e.db, []byte("lb.advance"), e.key)
		s.signal(e, nil)
		s.announce(e, zsetEvent, "lb.advance")
	}
	return err
}

// A board whose work needs a damaged file is left alone for so many milliseconds.
const damagePause = 60_000

// Work on this many rows of boards is enough for one turn, as is a slice of so many boards' loading or trimming.
const (
	maxTendedRows = 512
	maxCatchingUp = 8
)

// Tend does a turn's worth of what a locked stripe's boards have to do, and reports whether more may be due.
func (s *Session) Tend(stripe int) (more bool) {
	const boardRows = 8 // what a board with little to do counts for
	due := s.store.Keys[stripe].Alarmed
	if s.Following() {
		due, s.Now = s.store.Keys[stripe].Untended, s.store.Clock.settled()
	}
	for rows := 0; rows < maxTendedRows; rows += boardRows {
		db, key, ok := due(s.Now)
		if !ok {
			return more
		}
		if e := s.findIn(db, key); e.exists() {
			done, err := s.tendBoard(e)
			if rows += done; errors.Is(err, errAgain) {
				// It counts as due since long ago, so it must step aside for the others to be found.
				s.verifyLater()
				e.shard.Postpone(key, &e.Value, s.Now+1)
				defer e.shard.Rearm(key, new(e.Value))
				rows, more = rows+maxTendedRows/maxCatchingUp, true
			} else if err != nil {
				e.shard.Postpone(key, &e.Value, s.Now+damagePause)
			}
		} else if s.Following() {
			return more // it is overdue, and stays until the leader removes it
		}
	}
	return true
}

func (s *Session) tendBoard(e *entry) (rows int, err error) {
	if err := s.update(e); err != nil {
		return 0, err
	}
	defer e.shard.Rearm(e.key, &e.Value)
	m := s.moment()
	m.Logged = s.store.Clock.settled()
	return e.Board().Tend(m)
}

// findAsBoard is find for a key that must be missing or a board.
func (s *Session) findAsBoard(key []byte) (*entry, error) {
	e := s.find(key)
	if e.Type != keyspace.Board && e.exists() {
		return nil, errNoBoard(e)
	}
	return e, nil
}

func errNoBoard(e *entry) error {
	remedy := "give the board another name"
	if e.Type == keyspace.ZSet {
		remedy = "create a board under another name, and fill it from this key with LB.LOAD"
	}
	return Error(fmt.Sprintf("WRONGTYPE %.128q holds a %s, where this needs a board; %s", e.key, e.Type, remedy))
}

// findBoard returns a key's board, which must exist, brought up to date.
func (s *Session) findBoard(key []byte) (*entry, *board.Board, error) {
	e, err := s.findAsBoard(key)
	if err != nil {
		return nil, nil, err
	} else if !e.exists() {
		return nil, nil, Error(fmt.Sprintf("NOBOARD there is no board %.128q; check the name, or create it with LB.CREATE", key))
	}
	return e, e.Board(), s.update(e)
}

// A boardChange replies, and reports whether it changed the board.
type boardChange func(s *Session, m *board.Moment, b *board.Board, args [][]byte) (changed bool, err error)

func changeBoard(event string, change boardChange) Handler {
	return func(s *Session, args [][]byte) error {
		e, b, err := s.findBoard(args[1])
		if err != nil {
			return err
		}
		e.shard.Edit(&e.Value)
		changed, err := change(s, s.moment(), b, args)
		if changed {
			e.shard.Rearm(e.key, &e.Value)
			s.logFacts(s.db)
			s.changed(e, zsetEvent, event)
		}
		return err
	}
}

func advanceBoard(_ *Session, m *board.Moment, b *board.Board, _ [][]byte) (bool, error) {
	return b.Advance(m)
}

func createBoard(s *Session, args [][]byte) error {
	text := []byte("{}")
	if len(args) > 3 {
		return Error("ERR the definition must be one argument; in a shell, put it in single quotes")
	} else if len(args) == 3 {
		text = args[2]
	}
	def, err := board.ParseShared(text)
	if err != nil {
		return err
	}
	e, err := s.findAsBoard(args[1])
	if err != nil {
		return err
	} else if !e.exists() {
		b := board.New(s.moment(), def)
		s.logFacts(s.db)
		s.set(e, keyspace.OfBoard(b), zsetEvent, "lb.create")
	} else if name := e.Board().Definition().Difference(def); name != "" {
		remedy := "change it with LB.ALTER"
		if e.Board().Definition().CanBecome(def) != nil {
			remedy = "give the new board another name"
		}
		return errorf("%s, which differs in %s; see it with LB.INFO, and %s", BoardExists, name, remedy)
	}
	s.Out.OK()
	return nil
}

// BoardExists starts the error, after its code, for a definition that is not the board's.
const BoardExists = "the board exists with another definition"

func alterBoard(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	changed, err := b.Alter(m, args[2])
	if err == nil {
		s.Out.OK()
	}
	return changed, err
}

// flag replies to a change with whether it was one.
func (s *Session) flag(changed bool, err error) (bool, error) {
	if err == nil {
		s.Out.Flag(changed)
	}
	return changed, err
}

func moveMember(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	return s.flag(b.Move(m, args[2], board.Segment{Dimension: args[3], Value: args[4]}))
}

func removeMember(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	q, err := s.parseQuery(args, 3, optPeriod)
	if err != nil {
		return false, err
	}
	var ifClosed error
	if s.role != RoleAdmin {
		ifClosed = errAdminOnly("LB.REMOVE in a period that has closed")
	}
	return s.flag(b.Remove(m, args[2], q.Period, ifClosed))
}

func closePeriod(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	return s.flag(b.Close(m, args[2]))
}

func hideMember(hide bool) boardChange {
	return func(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
		return s.flag(b.Hide(m, args[2], hide))
	}
}

func sealPeriod(s *Session, m *board.Moment, b *board.Board, args [][]byte) (bool, error) {
	q, err := s.parseQuery(args, 3, optWindow)
	if err != nil {
		return false, err
	}
	return s.flag(b.Seal(m, q.Window, args[2]))
}

func (s *Session) parseSubmission(args [][]byte) (*board.Submission, error) {
	allowed := optID | optAt | optSegments | optMeta | optBackfill | optVerbose
	if len(args[0]) == len("lb.set") {
		allowed = optPeriod | optMeta | optVerbose
	}
	q, err := s.parseQuery(args, 4, allowed)
	if err != nil {
		return nil, err
	}
	sub := &s.boards.submission
	*sub = board.Submission{
		Member: args[2], Score: args[3], ID: q.onceID, At: q.at, Meta: q.meta, Period: q.Period, Segments: q.segments, Backfill: q.given&optBackfill != 0,
	}
	return sub, sub.Check()
}

func sendScore(event string, send func(*board.Board, *board.Moment, *board.Submission, *board.Result) error) Handler {
	run := changeBoard(event, func(s *Session, m *board.Moment, b *board.Board, _ [][]byte) (bool, error) {
		r := &s.boards.result
		*r = board.Result{}
		if err := send(b, m, &s.boards.submission, r); err != nil {
			return false, err
		}
		verbose := s.boards.query.given&optVerbose != 0
		s.Out.Array(4 + 2*count(verbose))
		s.writeStanding(b.Definition(), r.Rank, r.Score)
		s.writeStanding(b.Definition(), r.OldRank, r.OldScore)
		if verbose {
			s.writeText(b.PeriodOf(m, r))
			s.Out.Flag(string(r.Score) != string(r.OldScore))
		}
		return r.Wrote, nil
	})
	return func(s *Session, args [][]byte) error {
		if sub, err := s.parseSubmission(args); err != nil {
			return err
		} else if sub.Backfill && s.role != RoleAdmin {
			return errAdminOnly("BACKFILL")
		}
		return run(s, args)
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func aheadSubmit(l *lookahead, _ *ordered.Rows, args [][]byte) {
	if l.board != nil {
		if sub, err := l.session.parseSubmission(args); err == nil {
			l.board.Expect(&l.session.boards.Moment, &l.Lookahead, sub)
		}
	}
}

func aheadMember(l *lookahead, rows *ordered.Rows, args [][]byte) {
	if rows.Cold() {
		l.Name(rows, args[2], true)
	}
}
