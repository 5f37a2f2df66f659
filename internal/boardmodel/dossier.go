package boardmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/laurel/laurel/internal/testclient"
)

// A report is LB.MEMBER's reply.
type report struct {
	Member   string
	Boards   []dossier       `json:",omitempty"`
	Profiles map[string]hash `json:",omitempty"`
}

// A dossier is every trace of a member on one board.
type dossier struct {
	Board    string
	Hidden   bool
	Segments segments          `json:",omitempty"`
	Scores   []entry           `json:",omitempty"`
	Former   map[string]string `json:"former_cohorts,omitempty"`
	IDs      []usedID          `json:",omitempty"`
	Recent   int               `json:"recent_submissions"`
}

type usedID struct{ ID, Period string }

type entry struct {
	Period, Window, Published string
	Sealed                    bool
	Score, Time               string
	Meta                      *string
	Segments                  segments `json:",omitempty"`

	score Reply
}

func (d dossier) empty() bool {
	return !d.Hidden && len(d.Segments)+len(d.Scores)+len(d.Former)+len(d.IDs)+d.Recent == 0
}

func (b *board) dossier(member string) dossier {
	d := dossier{Hidden: b.hidden[member], Segments: b.present[member], Scores: b.entries(member), Former: map[string]string{}}
	for p, l := range b.leagues {
		_, has := b.periods[p][member]
		if s, seated := l.seats[member]; seated && !has {
			d.Former[idOf(b.calendar, p)] = s.cohort
		}
	}
	for id, r := range b.receipts {
		if id[0] == member && b.now < r.until {
			d.IDs = append(d.IDs, usedID{id[1], idOf(b.calendar, r.period)})
		}
	}
	d.Recent = len(b.recent(member))
	return d
}

// entries returns a member's rows in periods, windows, publications and sealed copies.
func (b *board) entries(member string) (all []entry) {
	add := func(t *table, e entry) {
		if i := t.find(member); i >= 0 && !t.hidden[member] {
			r := t.all[i]
			e.Period, e.score, e.Time, e.Meta, e.Segments = t.id, t.show(r.score, t.now), formatTime(r.time), r.meta, maps.Clone(r.segments)
			if r.cohort != "" {
				e.Segments["cohort"] = r.cohort
			}
			all = append(all, e)
		}
	}
	live := func(window string, p period, r row) {
		add(&table{definition: b.definition, now: b.now, id: idOf(b.calendarOf(window), p), all: []row{r}}, entry{Window: window})
	}
	for p, r := range b.scoresOf(member) {
		live("", p, b.labelled(p, r))
	}
	for name, w := range b.windows {
		holders := map[period]bool{}
		for p := range b.scoresOf(member) {
			holders[w.holding(p)] = true
		}
		for which := range holders {
			if r, ok := b.windowRow(w, which, member, b.scoresOf(member)); ok {
				live(name, which, r)
			}
		}
	}
	for _, tables := range b.published {
		for name, t := range tables {
			add(t, entry{Window: name, Published: formatTime(t.now)})
		}
	}
	for _, s := range b.sealed {
		add(s.table, entry{Window: s.window, Sealed: true})
	}
	return all
}

func (m *Model) member(args *arguments) Reply {
	want := report{Member: args.next(), Profiles: map[string]hash{}}
	args.end()
	for key, b := range m.boards() {
		if d := b.dossier(want.Member); !d.empty() {
			d.Board = key
			want.Boards = append(want.Boards, d)
		}
		if profile, ok := m.keys[b.profileKey(want.Member)].(hash); ok {
			want.Profiles[b.profileKey(want.Member)] = profile
		}
	}
	rest, entries := want.split()
	var scores []Reply
	for _, e := range entries {
		scores = append(scores, e.score)
	}
	return bulkThat(rest+array(scores...).Text, func(text string) bool {
		var got report
		if json.Unmarshal([]byte(text), &got) != nil {
			return false
		}
		gotRest, gotEntries := got.split()
		return gotRest == rest && slices.EqualFunc(scores, gotEntries, func(score Reply, e entry) bool {
			return score.Accepts(testclient.Reply{Kind: testclient.Bulk, Text: e.Score})
		})
	})
}

// split sorts a report's lists, whose order is left open, and takes out the scores, whose spelling is.
func (r report) split() (rest string, entries []entry) {
	slices.SortFunc(r.Boards, func(a, b dossier) int { return cmp.Compare(a.Board, b.Board) })
	place := func(e entry) string { return fmt.Sprintln(e.Period, e.Window, e.Published, e.Sealed, e.Time) }
	for _, d := range r.Boards {
		slices.SortFunc(d.IDs, func(a, b usedID) int { return cmp.Compare(a.ID, b.ID) })
		slices.SortFunc(d.Scores, func(a, b entry) int { return cmp.Compare(place(a), place(b)) })
		entries = append(entries, d.Scores...)
		for i := range d.Scores {
			d.Scores[i].Score = ""
		}
	}
	text, _ := json.Marshal(r)
	return marshalAgain(text), entries
}

// marshalAgain spells the bytes that JSON cannot hold as they are after a round trip.
func marshalAgain(text []byte) string {
	var value any
	_ = json.Unmarshal(text, &value)
	text, _ = json.Marshal(value)
	return string(text)
}
