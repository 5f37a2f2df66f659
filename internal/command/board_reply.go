package command

import (
	"cmp"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

func (s *Session) writeStanding(def *board.Definition, rank int, score []byte) {
	if rank == 0 {
		s.Out.Null()
	} else {
		s.Out.Int(rank)
	}
	if score == nil {
		s.Out.Null()
	} else {
		s.writeScore(def, score, s.Now)
	}
}

func (s *Session) writeScore(def *board.Definition, score []byte, now int64) {
	if v, whole := def.Whole(score); whole {
		s.Out.IntBulk(v)
	} else {
		s.writeMade(def.AppendScore(s.boards.text[:0], score, now))
	}
}

func (s *Session) writeTime(at int64) { s.writeMade(calendar.AppendTime(s.boards.text[:0], at)) }

// writeMade writes text that was made in the session's room, and keeps the room.
func (s *Session) writeMade(text []byte) {
	s.boards.text = text
	s.Out.Bulk(text)
}

// writeText writes a null for an empty text.
func (s *Session) writeText(text string) { s.writeOptional([]byte(text), text != "") }

func (r *reading) writeRows(rows []board.Row) error {
	if err := r.reachProfiles(rows); err != nil {
		return err
	}
	r.Out.Array(len(rows))
	for i := range rows {
		r.writeRow(&rows[i])
	}
	return nil
}

func (r *reading) writeRow(row *board.Row) {
	r.Out.Ranked(3+len(r.extras), row.Rank)
	if r.view.Blank(row) {
		r.Out.Null()
	} else {
		r.Out.Bulk(row.Member)
	}
	r.writeScore(r.view.Definition(), r.view.Score(row), r.view.Now())
	for _, e := range r.extras {
		r.writeExtra(row, e)
	}
}

func (r *reading) writeExtra(row *board.Row, e extra) {
	switch e.option {
	case withMeta:
		meta := r.view.Meta(row)
		r.writeOptional(meta, meta != nil)
	case withProfile:
		r.writeProfile(row)
	case withTier:
		r.writeText(r.view.Tier(r.m, row))
	case withSegment:
		value := r.view.Segment(r.m, row, e.dimension)
		r.writeOptional(value, value != nil)
	case withTime:
		if at, ok := r.view.Time(row); ok {
			r.writeTime(at)
		} else {
			r.Out.Null()
		}
	case withChange:
		if places, ok := r.view.Change(r.m, row); ok {
			r.Out.Int(places)
		} else {
			r.Out.Null()
		}
	case withPercentile:
		r.writeMade(number.AppendScaled(r.boards.text[:0], r.view.Percentile(r.m, row), 2))
	}
}

func (r *reading) profileKey(member []byte) []byte {
	r.boards.text = r.view.Live().AppendProfileKey(r.boards.text[:0], member)
	return r.boards.text
}

func (r *reading) reachProfiles(rows []board.Row) (err error) {
	if r.given&withProfile != 0 && r.view.Live().Profile != nil {
		for i := range rows {
			err = cmp.Or(err, r.reach(r.profileKey(rows[i].Member)))
		}
	}
	return err
}

// writeProfile takes a key of another type for a missing hash, so that one member's cannot spoil a list.
func (r *reading) writeProfile(row *board.Row) {
	def := r.view.Live()
	if def.Profile == nil || r.view.Blank(row) || r.overflowing() {
		r.Out.Null()
		return
	}
	r.recent.shard, r.counted = nil, nil // the key's bytes are those of the one before
	hash, err := r.read(r.profileKey(row.Member), keyspace.Hash)
	switch r.recent.shard = nil; {
	case err != nil:
		r.Out.Map(0)
	case def.ProfileFields == nil:
		r.writeRange(&hash.Rows, whole(&hash.Rows), ascending, fields|asMap)
	default:
		found := make([]ordered.Row, 0, 8)
		for _, name := range def.ProfileFields {
			if row := new(ordered.Row); hash.Get([]byte(name), row) {
				found = append(found, *row)
			}
		}
		r.Out.Map(len(found))
		for i := range found {
			r.Session.writeRow(&found[i], fields)
		}
	}
}
