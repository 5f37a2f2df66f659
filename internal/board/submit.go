package board

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/ordered"
)

// A clock that is a little fast should not lose its scores.
const maxAhead = 5 * minute

// An earlier time is most likely a count of seconds.
const inSeconds = 1e10

// A Submission is a score as it was sent. What was not sent is nil.
type Submission struct {
	Member, Score, ID, At, Meta []byte
	Period                      []byte // of a correction
	Segments                    []Segment
	Backfill                    bool
	bulk                        bool // one of many, which the rate does not count and whose ranks nobody reads
}

// A Segment is one value of a dimension.
type Segment struct{ Dimension, Value []byte }

// A Result is a member's standing after a write, and before. A rank is zero where there is no row.
type Result struct {
	Rank, OldRank   int
	Score, OldScore []byte // for AppendScore
	Wrote           bool   // the board has changed, if only by remembering the submission
	period          int64
}

// PeriodOf returns the id of the period that a result is in.
func (b *Board) PeriodOf(m *Moment, r *Result) string { return b.id(m, &b.periods, r.period) }

func checkName(what string, name []byte) error {
	if len(name) == 0 || len(name) > maxNameBytes {
		return errorf("%s has %d bytes, but must have 1 to %d", what, len(name), maxNameBytes)
	}
	return nil
}

// Check refuses a submission that no board would take.
func (s *Submission) Check() error {
	if len(s.Meta) > maxMetaBytes {
		return errorf("META has %d bytes, but may have at most %d", len(s.Meta), maxMetaBytes)
	} else if s.ID != nil {
		if err := checkName("the ID", s.ID); err != nil {
			return err
		}
	}
	return checkName("the member's name", s.Member)
}

// Submit takes a score by the board's rules.
func (b *Board) Submit(m *Moment, s *Submission, r *Result) error {
	var id []byte
	if s.ID != nil {
		id = idName(m, s.Member, s.ID)
		if period, used := b.ids.recall(m, id); used {
			r.period, _ = binary.Varint(period)
			t := b.periods.covering(r.period)
			if err := cmp.Or(b.fetch(m, t), b.ready(m, &b.periods, t)); err != nil {
				return err
			}
			r.Rank, r.Score = b.standing(m, t, s.Member)
			r.OldRank, r.OldScore = r.Rank, r.Score
			return nil
		}
	}
	var p plan
	if err := b.admitSubmission(m, s, &p); err != nil {
		return err
	}
	if id != nil {
		b.remember(m, &b.ids, id, binary.AppendVarint(m.room(binary.MaxVarintLen64), p.period), m.Now)
	}
	if p.recent != nil {
		b.remember(m, &b.recent, s.Member, p.recent, p.recentSince)
	}
	if b.def.dropBelow != nil {
		b.cutoff = append(b.cutoff[:0], b.def.fade(m, b.def.dropBelow, m.Now)...)
	}
	b.carryOut(m, &p, s, r)
	r.Wrote = r.Wrote || id != nil || p.recent != nil || b.def.dropBelow != nil
	return nil
}

// A plan is all that a write will do. Making one changes nothing, and carrying it out cannot fail.
type plan struct {
	change
	period      int64
	labels      labels // the member's, from now on
	moves       bool   // those are new
	recent      []byte
	recentSince int64
}

func (b *Board) admitSubmission(m *Moment, s *Submission, p *plan) error {
	score, err := b.def.parseSubmitted(m, s.Score)
	if err != nil {
		return err
	}
	at := m.Now
	if p.period = b.periods.current; s.At != nil {
		if at, err = calendar.ParseTime(string(s.At)); err != nil {
			return errorf("AT: %v", err)
		} else if at > m.Now+maxAhead {
			return errorf("AT is more than five minutes ahead of the server's clock, %s; check the sender's", calendar.AppendTime(nil, m.Now))
		}
		if p.period = b.periodAt(m, at); p.period <= b.closed && !s.Backfill && at > 0 && at < inSeconds {
			return refuse(closed, "AT is %s, in a period that has closed; a number counts Unix milliseconds, not seconds", calendar.AppendTime(nil, at))
		}
	}
	if p.labels, p.moves, err = b.relabel(m, s.Member, s.Segments); err != nil {
		return err
	} else if err := b.admitPeriod(m, p.period, s.Backfill); err != nil {
		return err
	}
	if b.def.Rate != nil && !s.bulk {
		if p.recent, p.recentSince, err = b.admitRate(m, s.Member); err != nil {
			return err
		}
	}
	if b.def.fades() {
		score = b.def.fade(m, score, at)
	}
	if err := b.openPeriod(m, &p.change, p.period, s.Member); err != nil {
		return err
	} else if !b.def.keep(m, &p.new, &entry{score: score, stamp: stamp{at, b.arrivals + 1}, meta: s.Meta}) {
		return refuse(badScore, "the member's sum would overflow; use smaller units, or fewer decimals")
	}
	return cmp.Or(b.admit(m), b.admitPlan(m, p, s.Member))
}

func (b *Board) admitPeriod(m *Moment, n int64, backfill bool) error {
	switch {
	case n < b.periods.floor && b.def.manual() && b.periods.floor == 1:
		return refuse(closed, "that is before the board's first period, which began at %s", calendar.AppendTime(nil, b.periods.tables[0].start))
	case n < b.periods.floor:
		return refuse(closed, "that period is not among those that the board keeps; the oldest is %s", b.id(m, &b.periods, b.periods.floor))
	case n <= b.closed && !backfill:
		return refuse(closed, "the period %s has closed; add BACKFILL to count the score all the same", b.id(m, &b.periods, n))
	}
	return nil
}

func (b *Board) admitPlan(m *Moment, p *plan, member []byte) error {
	known := &p.change
	if b.def.MaxSize != nil && !p.old.exists() && p.table.visible().Len() >= *b.def.MaxSize {
		known = nil // a member will be dropped, and the reply must tell if it is this one
	}
	if err := b.ready(m, &b.periods, p.table); err != nil || p.new.stamp == p.old.stamp && bytes.Equal(p.new.score, p.old.score) {
		return err
	} else if err := b.fetchToWrite(m, p.period, known); err != nil || bytes.Equal(p.new.score, p.old.score) {
		return err
	} else if b.def.fades() && !b.def.showable(p.new.score, m.Now) {
		return refuse(badScore, "the member's sum would be too large to show; use smaller units or fewer decimals, and no AT that is many half-lives ahead")
	}
	return b.admitScore(m, member, part{p.period, p.new.score})
}

// keep changes an entry as the board's rule has it for a new one, unless a sum would overflow.
func (d *Definition) keep(m *Moment, e, given *entry) (ok bool) {
	score, newer := given.score, true
	switch {
	case d.Keep == last && e.exists() && given.stamp.at < e.latest:
		return true
	case d.Keep == last:
		e.latest = given.stamp.at
	case !e.exists():
	case d.Keep == best && bytes.Compare(score, e.score) > 0:
		return true
	case d.fades():
		score, newer = loadFading(e.score).plus(loadFading(score)).store(m), e.stamp.before(given.stamp)
	case d.Keep == sum:
		if !d.sumFits(e.score, score) {
			return false
		}
		score, newer = d.add(m, e.score, score, 1), e.stamp.before(given.stamp)
	}
	if !bytes.Equal(score, e.score) {
		if e.score = score; newer {
			e.stamp, e.meta = given.stamp, given.meta
		}
	}
	return true
}

func (b *Board) carryOut(m *Moment, p *plan, s *Submission, r *Result) {
	member := s.Member
	if r.period, r.OldScore = p.period, p.old.score; p.old.exists() && !s.bulk {
		r.OldRank = b.rankOf(m, p.table, p.at, b.def.key(m, &p.old), member)
	}
	if p.table == nil {
		p.table = b.period(m, p.period)
	}
	if !p.old.exists() || p.period > b.closed {
		p.new.labels = b.seat(m, p.table, member, p.old.labels, p.labels)
	}
	if r.Wrote = !p.new.equal(&p.old); r.Wrote {
		b.arrivals++
		b.noteSize(m, member, p.new.score)
		b.store(m, &p.change, member, p.labels, p.moves)
	} else if r.Wrote = p.moves; p.moves {
		b.label(m, member, p.labels)
	}
	if b.trimming = b.def.MaxSize != nil && !p.old.exists() || len(b.cutoff) > 0; !r.Wrote && !b.trimming {
		r.Rank, r.Score = r.OldRank, r.OldScore
		return
	}
	// Rows that are still to be trimmed are all below it, unless it is one of them.
	if _ = b.trim(m); !s.bulk && !b.faded(p.new.score) {
		r.Rank, r.Score = b.standing(m, p.table, member)
	}
}

// standing returns a member's rank and score in a period, which may be nil.
func (b *Board) standing(m *Moment, t *table, member []byte) (rank int, score []byte) {
	var row ordered.Row
	if at := t.visible().all.Find(member, &row); at != 0 {
		return b.rankOf(m, t, at, row.Key, member), m.clone(row.Key[:b.def.scoreBytes])
	}
	return 0, nil
}

func (b *Board) rankOf(m *Moment, t *table, at ordered.Place, key, member []byte) int {
	switch r := &t.rankings[0]; {
	case b.hides(member):
		return 0
	case b.def.Ranks == ordinal:
		return r.visible().rankAt(m, at, key, member) + 1
	case b.def.Ranks == competition:
		return r.visible().Seek(key[:b.def.scoreBytes]) + 1
	default:
		return r.visibleScores().Seek(key[:b.def.scoreBytes]) + 1
	}
}
