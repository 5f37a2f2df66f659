package boardmodel

import (
	"maps"
	"slices"
)

func (m *Model) submit(args *arguments) Reply {
	key, member, text := args.next(), parseName(args.next()), args.next()
	given := args.options("ID", "AT", "SEGMENT", "META", "BACKFILL")
	offered := row{member: member, time: m.now, meta: given.meta()}
	b := m.existing(key)
	id := [2]string{member, given.word("ID", "")}
	if first, used := b.receipts[id]; used && m.now < first.until {
		standing := m.standing(b, first.period, member)
		return array(slices.Concat(standing, standing)...)
	}

	offered.score = b.parseScore(text)
	least, most := b.bounds()
	require(offered.score[0].Cmp(least) >= 0 && offered.score[0].Cmp(most) <= 0, "BADSCORE out of bounds")
	if given.has("AT") {
		offered.time = parseTime(given.word("AT", ""))
	}
	require(offered.time <= m.now+maxAhead, "ERR too far ahead")
	moved := b.moved(member, given.every("SEGMENT"))
	p := b.calendar.at(offered.time)
	require(b.takesScores(p) && (p >= b.firstOpen || given.has("BACKFILL")), "CLOSED period")
	counted := slices.DeleteFunc(slices.Clone(b.counted[member]), func(until int64) bool { return until <= m.now })
	require(b.Rate == nil || len(counted) < b.Rate.Max, "RATELIMIT reached")
	kept := b.arrive(offered)
	if old, ok := b.periods[p][member]; ok {
		kept = b.keep(old, kept)
	}
	b.requireRoom(p, kept)

	before := m.standing(b, p, member)
	b.present[member] = moved
	b.put(p, kept)
	b.trim()
	b.dropFaded()
	if given.has("ID") {
		b.receipts[id] = receipt{p, m.now + int64(*b.Dedupe)}
	}
	if b.Rate != nil {
		b.counted[member] = slices.Concat(counted, []int64{m.now + int64(b.Rate.Per)})
	}
	return array(slices.Concat(m.standing(b, p, member), before)...)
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
		moved[b.dimension(change[0])] = parseName(change[1])
	}
	return moved
}

func (b *board) dropFaded() {
	if b.DropBelow == "" {
		return
	}
	for member, r := range b.periods[0] {
		if !b.reaches(r, b.DropBelow) {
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
	if m.Unranked {
		return []Reply{anything, b.show(r.score, b.now)}
	}
	rows := b.ranked(b.periodRows(p))
	return []Reply{integer(rows[find(rows, member)].rank), b.show(r.score, b.now)}
}

func (m *Model) set(args *arguments) Reply {
	key, member, text := args.next(), parseName(args.next()), args.next()
	given := args.options("PERIOD", "META")
	meta := given.meta()
	b := m.existing(key)
	r := b.arrive(row{member: member, score: b.parseScore(text), time: m.now, meta: meta})
	p := choose(b.calendar, m.now, given)
	require(p <= b.current(), "ERR not begun")
	require(b.takesScores(p), "CLOSED and dropped")
	r.segments = b.periods[p][member].segments
	b.requireRoom(p, r)

	before := m.standing(b, p, member)
	b.put(p, r)
	b.trim()
	return array(slices.Concat(m.standing(b, p, member), before)...)
}

func (m *Model) move(args *arguments) Reply {
	key, member, change := args.next(), args.next(), []string{args.next(), args.next()}
	args.end()
	b := m.existing(key)
	before := b.segmentsOf(parseName(member))
	b.present[member] = b.moved(member, [][]string{change})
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
