package boardmodel

import (
	"maps"
	"math/big"
	"slices"
)

func (m *Model) submit(args *arguments) Reply {
	key, member, text := args.next(), parseName(args.next()), args.next()
	given := args.options("ID", "AT", "SEGMENT", "META", "BACKFILL", "VERBOSE")
	given.meta() // its length is a matter of syntax
	b := m.existing(key)
	id := [2]string{member, given.word("ID", "")}
	if first, used := b.receipts[id]; used && m.now < first.until {
		return m.outcome(b, first.period, member, func() {}).reply(given)
	}
	result := m.offer(b, member, text, given, b.Rate)
	if given.has("ID") {
		b.receipts[id] = receipt{result.period, m.now + int64(*b.Dedupe)}
	}
	return result.reply(given)
}

// An outcome is what a write did to a member's row.
type outcome struct {
	period    period
	id        string
	standings []Reply // after, and before
	changed   bool
}

// outcome makes a change, and says what it did to a member's row in a period.
func (m *Model) outcome(b *board, p period, member string, change func()) outcome {
	before, old := m.standing(b, p, member), b.periods[p][member].score
	change()
	changed := !slices.EqualFunc(old, b.periods[p][member].score, func(x, y *big.Float) bool { return x.Cmp(y) == 0 })
	return outcome{p, idOf(b.calendar, p), slices.Concat(m.standing(b, p, member), before), changed}
}

func (o outcome) reply(given options) Reply {
	if given.has("VERBOSE") {
		return array(append(o.standings, bulkOrNull(o.id), boolean(o.changed))...)
	}
	return array(o.standings...)
}

// offer carries out a submission that is no retry.
func (m *Model) offer(b *board, member, text string, given options, limit *rate) outcome {
	offered := row{member: member, time: m.now, meta: given.meta(), score: b.parseScore(text)}
	least, most := b.bounds()
	require(offered.score[0].Cmp(least) >= 0 && offered.score[0].Cmp(most) <= 0, "BADSCORE out of bounds")
	if given.has("AT") {
		offered.time = parseTime(given.word("AT", ""))
	}
	require(offered.time <= m.now+maxAhead, "ERR too far ahead")
	moved := b.moved(member, given.every("SEGMENT"))
	p := b.calendar.at(offered.time)
	require(b.takesScores(p) && (p >= b.firstOpen || given.has("BACKFILL")), "CLOSED period")
	counted := b.recent(member)
	require(limit == nil || len(counted) < limit.Max, "RATELIMIT reached")
	kept := b.arrive(offered)
	if old, ok := b.periods[p][member]; ok {
		kept = b.keep(old, kept)
	}
	b.requireRoom(p, kept)

	if limit != nil {
		b.counted[member] = slices.Concat(counted, []int64{m.now + int64(limit.Per)})
	}
	return m.outcome(b, p, member, func() {
		b.relabel(member, moved)
		b.put(p, kept)
		b.trim()
		b.dropFaded()
	})
}

// recent returns until when each submission that now counts towards a member's rate will do so.
func (b *board) recent(member string) []int64 {
	return slices.DeleteFunc(slices.Clone(b.counted[member]), func(until int64) bool { return until <= b.now })
}

// takesScores is false for a dropped period, and for one before a manual board's first.
func (b *board) takesScores(p period) bool {
	_, numbered := b.calendar.(*manual)
	return p >= b.firstKept && (p >= 1 || !numbered)
}

// arrive turns a score as it was sent into a row.
func (b *board) arrive(r row) row {
	b.arrivals++
	r.arrival, r.latest, r.score = b.arrivals, r.time, b.earlier(r.score, r.time)
	return r
}

// keep returns a member's row after a submission.
func (b *board) keep(old, offered row) row {
	kept := old
	switch {
	case b.Keep == "sum":
		kept = total([]row{old, offered})
	case b.Keep == "best" && b.compare(offered.score, old.score) < 0, b.Keep == "last" && offered.time >= old.latest:
		kept = offered
	}
	if b.compare(kept.score, old.score) == 0 {
		kept = old
	}
	kept.latest, kept.segments = max(old.latest, offered.time), old.segments
	return kept
}

func (b *board) requireRoom(p period, r row) {
	scores := b.scoresOf(r.member)
	scores[p] = r
	require(b.fits(r.score) && !b.couldOverflow(scores), "BADSCORE could overflow")
}

// moved returns what a member's segments would be after some changes of dimension and value.
func (b *board) moved(member string, changes [][]string) segments {
	moved := maps.Clone(b.segmentsOf(member))
	for _, change := range changes {
		oneOf(change[0], b.Segments...)
		moved[change[0]] = parseName(change[1])
	}
	return moved
}

func (b *board) dropFaded() {
	if b.DropBelow == "" {
		return
	}
	for member, r := range b.periods[0] {
		if !b.reaches(r, b.DropBelow, b.now) {
			b.drop(0, member)
		}
	}
}

// standing returns a member's rank and score in a period, for the reply to a write.
func (m *Model) standing(b *board, p period, member string) []Reply {
	r, ok := b.periods[p][member]
	if !ok {
		return []Reply{null, null}
	}
	if b.hidden[member] {
		return []Reply{null, b.show(r.score, b.now)}
	}
	if m.Unranked {
		return []Reply{anything, b.show(r.score, b.now)}
	}
	rows := b.ranked(b.visible(b.periodRows(p)))
	return []Reply{integer(rows[find(rows, member)].rank), b.show(r.score, b.now)}
}

func (m *Model) set(args *arguments) Reply {
	key, member, text := args.next(), parseName(args.next()), args.next()
	given := args.options("PERIOD", "META", "VERBOSE")
	meta := given.meta()
	b := m.existing(key)
	b.parseScore(text) // a bad score is reported before a bad period
	p := b.correctable(given)
	r := b.correction(p, member, text, meta)
	return m.outcome(b, p, member, func() { b.correct(p, r) }).reply(given)
}

// correctable returns the period that a correction is for.
func (b *board) correctable(given options) period {
	p := choose(b.calendar, b.now, given)
	require(p <= b.current(), "ERR not begun")
	require(b.takesScores(p), "CLOSED and dropped")
	return p
}

// correction returns the row that LB.SET would store.
func (b *board) correction(p period, member, text string, meta *string) row {
	r := b.arrive(row{member: member, score: b.parseScore(text), time: b.now, meta: meta})
	r.segments = b.periods[p][member].segments
	b.requireRoom(p, r)
	return r
}

func (b *board) correct(p period, r row) {
	b.put(p, r)
	b.trim()
}

func (m *Model) move(args *arguments) Reply {
	key, member, change := args.next(), args.next(), []string{args.next(), args.next()}
	args.end()
	b := m.existing(key)
	before := b.segmentsOf(parseName(member))
	b.relabel(member, b.moved(member, [][]string{change}))
	return boolean(!maps.Equal(before, b.present[member]))
}

func (m *Model) remove(args *arguments) Reply {
	key, member := args.next(), args.next()
	b := m.existing(key)
	p := choose(b.calendar, m.now, args.options("PERIOD"))
	_, was := b.periods[p][member]
	b.drop(p, member)
	return boolean(was)
}

func (m *Model) close(args *arguments) Reply {
	key, id := args.next(), args.next()
	args.end()
	b := m.existing(key)
	c, ok := b.calendar.(*manual)
	require(ok && c.named(id) <= b.current(), "ERR not manual, or not begun")
	if c.named(id) < b.current() {
		return integer(0)
	}
	c.starts = append(c.starts, m.now)
	b.advance(m.now)
	return integer(1)
}
