package boardmodel

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

var (
	selectors = []string{"PERIOD", "WINDOW", "SEGMENT", "TIER"}
	extras    = []string{"WITHMETA", "WITHPROFILE", "WITHTIER", "WITHSEGMENT", "WITHTIME", "WITHPERCENTILE"}
)

// A view is the rows that a read selects, best first.
type view struct {
	*board // nil if the key is missing
	model  *Model
	given  options
	rows   []ranked
	tiers  map[string]string // by member
}

type ranked struct {
	row
	rank int
}

// view works in three steps: take a period's or a window's rows, cut the tiers on all of them, and filter.
func (m *Model) view(key string, given options) view {
	v := view{board: lookUp[*board](m, key), model: m, given: given}
	if v.board == nil {
		return v
	}
	c, rowsOf := v.source(given)
	var rows []row
	if p := choose(c, m.now, given); p <= c.at(m.now) {
		rows = rowsOf(p)
	}
	v.tiers = v.cutTiers(rows)
	for _, use := range given.every("SEGMENT") {
		dimension := v.dimension(use[0])
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.segments[dimension] != use[1] })
	}
	for _, use := range given.every("TIER") {
		require(slices.ContainsFunc(v.Tiers, func(t tier) bool { return t.Name == use[0] }), "ERR unknown tier")
		rows = slices.DeleteFunc(rows, func(r row) bool { return v.tiers[r.member] != use[0] })
	}
	for _, use := range given.every("WITHSEGMENT") {
		v.dimension(use[0])
	}
	v.rows = v.ranked(rows)
	return v
}

// source returns what PERIOD counts in: the board's periods, or a window's.
func (b *board) source(given options) (calendar, func(period) []row) {
	if !given.has("WINDOW") {
		return b.calendar, b.periodRows
	}
	w := b.windows[given.word("WINDOW", "")]
	require(w != nil, "ERR unknown window")
	return w.calendar, func(p period) []row { return b.windowRows(w, p) }
}

// choose returns the period that PERIOD names.
func choose(c calendar, now int64, given options) period {
	text := given.word("PERIOD", "current")
	require(text == "current" || c != endless{}, "ERR has only a current period")
	switch {
	case text == "current":
		return c.at(now)
	case text == "previous":
		return c.before(c.at(now))
	case strings.HasPrefix(text, "-"):
		return back(c, c.at(now), parseCount(text[1:], forever))
	default:
		return c.named(text)
	}
}

func (b *board) dimension(name string) string {
	require(slices.Contains(b.Segments, name), "ERR unknown dimension")
	return name
}

// ranked sorts rows and numbers them.
func (b *board) ranked(rows []row) []ranked {
	slices.SortFunc(rows, b.order)
	list := make([]ranked, len(rows))
	for i, r := range rows {
		list[i] = ranked{r, b.rankAfter(list[:i], r.score)}
	}
	return list
}

// rankAfter returns the rank of a score that comes next after these rows.
func (b *board) rankAfter(above []ranked, s score) int {
	if len(above) == 0 || b.Ranks == "ordinal" {
		return len(above) + 1
	}
	switch last := above[len(above)-1]; {
	case b.compare(last.score, s) == 0:
		return last.rank
	case b.Ranks == "dense":
		return last.rank + 1
	default:
		return len(above) + 1
	}
}

func find(rows []ranked, member string) int {
	return slices.IndexFunc(rows, func(r ranked) bool { return r.member == member })
}

func (b *board) cutTiers(rows []row) map[string]string {
	tiers := map[string]string{}
	list := b.ranked(rows)
	for _, t := range b.Tiers {
		lowest := t.lowestRank(len(rows))
		for _, r := range list {
			if tiers[r.member] == "" && r.rank <= lowest && (t.Score == "" || b.reaches(r.row, t.Score)) {
				tiers[r.member] = t.Name
			}
		}
	}
	return tiers
}

func (t tier) lowestRank(rows int) (rank int) {
	switch top := t.Top.(type) {
	case float64:
		return int(top)
	case string:
		percent, _ := new(big.Rat).SetString(strings.TrimSuffix(top, "%"))
		for rank < rows && big.NewRat(int64(100*rank), int64(rows)).Cmp(percent) < 0 {
			rank++
		}
		return rank
	default:
		return rows
	}
}

// reaches reports whether a row's first field is now at least this good.
func (b *board) reaches(r row, threshold string) bool {
	return b.Fields[0].compare(r.score[0], b.earlier(score{b.threshold(threshold)}, b.now)[0]) <= 0
}

func (v view) list(rows []ranked) Reply {
	items := make([]Reply, len(rows))
	for i, r := range rows {
		items[i] = v.reply(r)
	}
	return array(items...)
}

func (v view) reply(r ranked) Reply {
	return array(append([]Reply{integer(r.rank), bulk(r.member), v.show(r.score, v.now)}, v.extras(r.row)...)...)
}

func (v view) extras(r row) (items []Reply) {
	for _, o := range v.given {
		if slices.Contains(extras, o.name) {
			items = append(items, v.extra(o, r))
		}
	}
	return items
}

func (v view) extra(o option, r row) Reply {
	switch {
	case o.name == "WITHMETA" && r.meta != nil:
		return bulk(*r.meta)
	case o.name == "WITHPROFILE" && v.Profile != "":
		profile := maps.Clone(lookUp[hash](v.model, strings.ReplaceAll(v.Profile, "{member}", r.member)))
		maps.DeleteFunc(profile, func(field, _ string) bool { return v.ProfileFields != nil && !slices.Contains(v.ProfileFields, field) })
		return pairs(profile)
	case o.name == "WITHTIER":
		return bulkOrNull(v.tiers[r.member])
	case o.name == "WITHSEGMENT":
		return bulkOrNull(r.segments[o.words[0]])
	case o.name == "WITHTIME" && !v.sortedSet:
		return bulk(formatTime(r.time))
	case o.name == "WITHPERCENTILE":
		worse := len(v.rows) - v.asGoodAs(r.score)
		hundredths := worse * 10_000 / len(v.rows)
		return bulk(fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100))
	default:
		return null
	}
}

// asGoodAs counts the rows that are equal to a score, or better.
func (v view) asGoodAs(s score) int {
	n, _ := slices.BinarySearchFunc(v.rows, s, func(r ranked, s score) int {
		if v.compare(r.score, s) <= 0 {
			return -1
		}
		return 1
	})
	return n
}
