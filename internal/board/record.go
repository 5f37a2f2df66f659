package board

import (
	"encoding/binary"
	"reflect"

	"github.com/laurel/laurel/internal/calendar"
)

// A Record is all that a board holds on one member, for a data request.
type Record struct {
	Hidden   bool              `json:"hidden,omitempty"`
	Segments map[string]string `json:"segments,omitempty"`
	Scores   []RecordedScore   `json:"scores,omitempty"`
	Cohorts  map[string]string `json:"former_cohorts,omitempty"` // by period, where it has been removed
	IDs      []RecordedID      `json:"ids,omitempty"`
	Recent   int               `json:"recent_submissions,omitempty"`
}

// A RecordedScore is a member's row in one period or window.
type RecordedScore struct {
	Period    string            `json:"period,omitempty"`
	Window    string            `json:"window,omitempty"`
	Published string            `json:"published,omitempty"`
	Sealed    bool              `json:"sealed,omitempty"`
	Score     string            `json:"score"`
	Time      string            `json:"time"`
	Meta      *string           `json:"meta,omitempty"`
	Segments  map[string]string `json:"segments,omitempty"`
}

// A RecordedID is one that the board still remembers.
type RecordedID struct {
	ID     string `json:"id"`
	Period string `json:"period,omitempty"`
}

// Record returns what the board holds on a member, or nil if that is nothing. Fetch comes first.
func (b *Board) Record(m *Moment, member []byte) *Record {
	if checkName("", member) != nil {
		return nil
	}
	// Only what is said of the member comes of the calendar here, so none of it is a fact to log.
	m = &Moment{Now: m.Now, Logged: m.Logged}
	r := &Record{Hidden: b.hides(member), Segments: b.segmentsIn(b.labelsOf(m, member))}
	b.recordScores(m, r, member, RecordedScore{})
	for _, p := range b.published {
		p.recordScores(m, r, member, RecordedScore{Published: string(calendar.AppendTime(nil, p.frozen))})
	}
	for _, s := range b.seals {
		if !s.copy.hides(member) {
			s.copy.recordScores(m, r, member, RecordedScore{Sealed: true})
		}
	}
	for _, t := range b.periods.tables {
		if cohort := t.formerCohort(m, member); cohort != nil {
			r.Cohorts = with(r.Cohorts, b.id(m, &b.periods, t.n), cohort)
		}
	}
	ids, prefix := rowsOf(b.ids.rows), idName(m, member, nil)
	for row := range ids.Range(ids.Prefixed(prefix), false) {
		if value, ok := b.ids.recall(m, row.Name); ok {
			period, _ := binary.Varint(value)
			r.IDs = append(r.IDs, RecordedID{string(row.Name[len(prefix):]), b.id(m, &b.periods, period)})
		}
	}
	for _, n := range b.recentBatches(m, member) {
		r.Recent += int(n)
	}
	if reflect.ValueOf(*r).IsZero() {
		return nil
	}
	return r
}

func (b *Board) recordScores(m *Moment, r *Record, member []byte, like RecordedScore) {
	var e entry
	for s, t := range b.tables() {
		if s.window != nil && len(t.sources) > 0 {
			b.mend(m, s, t, member)
		}
		// A publication may have other periods, only to mend its windows from.
		if b.def.find(t, member, &e) == 0 || like.Published != "" && t.n != s.current {
			continue
		}
		score := like
		score.Period, score.Window, score.Segments = b.id(m, s, t.n), s.name, b.segmentsIn(e.labels)
		score.Score, score.Time = string(b.def.AppendScore(nil, e.score, b.now(m))), string(calendar.AppendTime(nil, e.stamp.at))
		if e.meta != nil {
			score.Meta = new(string(e.meta))
		}
		r.Scores = append(r.Scores, score)
	}
}

func (b *Board) segmentsIn(ls labels) (segments map[string]string) {
	for d, l := range ls.all() {
		if name := b.dimensions[d]; name != "" {
			segments = with(segments, name, l)
		}
	}
	return segments
}

func with(values map[string]string, name string, l label) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	values[name] = string(l.appendValue(nil))
	return values
}
