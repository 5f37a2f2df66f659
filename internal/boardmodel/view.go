package boardmodel

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

var (
	selectors = []string{"PERIOD", "WINDOW", "SEGMENT", "COHORT", "TIER", "PUBLISHED", "SEALED"}
	extras    = []string{"WITHMETA", "WITHPROFILE", "WITHTIER", "WITHSEGMENT", "WITHTIME", "WITHPERCENTILE", "WITHCHANGE"}
)

// A view is the rows that a read selects, best first.
type view struct {
	*table
	board   *board // nil if the key is missing
	model   *Model
	given   options
	rows    []ranked
	tiers   map[string]string // by member
	changes map[string]int    // likewise
}

type ranked struct {
	row
	rank int
}

func (m *Model) view(key string, given options) view {
	b := lookUp[*board](m, key)
	v := view{table: &table{}, board: b, model: m, given: given, changes: map[string]int{}}
	if b == nil {
		return v
	}
	require(!given.has("SEGMENT") || !given.has("COHORT"), "ERR two segments")
	require(!given.has("PUBLISHED") || !given.has("PERIOD") && !given.has("SEALED"), "ERR a publication has one period")
	if given.has("SEALED") {
		v.table = b.sealFor(given)
		v.rows, v.tiers = v.pick(without(v.hidden, v.all), v.filter())
		return v
	}
	window := given.word("WINDOW", "")
	c := b.calendarOf(window)
	p := choose(c, m.now, given)
	var earlier *table
	if given.has("PUBLISHED") {
		require(b.Publish > 0, "ERR does not publish")
		v.table, earlier = b.published[0][window], b.published[1][window]
	} else {
		v.table, earlier = b.table(window, p), b.published[0][window]
	}
	nothing := &table{definition: b.definition, now: b.now, id: idOf(c, p)}
	v.table = cmp.Or(v.table, nothing)
	f := v.filter()
	if !v.allows(f) { // a publication from before the board had these names
		v.table = nothing
	}
	v.rows, v.tiers = v.pick(b.visible(v.all), f)
	if earlier != nil && earlier.sameSpan(v.table, window) && earlier.allows(f) && given.has("WITHCHANGE") {
		rows, _ := earlier.pick(b.visible(earlier.all), f)
		ranks := map[string]int{}
		for _, r := range rows {
			ranks[r.member] = r.rank
		}
		for _, r := range v.rows {
			if rank, ok := ranks[r.member]; ok {
				v.changes[r.member] = rank - r.rank
			}
		}
	}
	return v
}

// A filter is the segment and the tier that a view asks for, if any.
type filter struct{ dimension, value, tier string }

// names returns the definition that says which dimensions and tiers can be selected.
func (v view) names() *definition {
	if v.given.has("SEALED") {
		return v.definition
	}
	return v.board.definition
}

// requireDimension is for what is shown or counted, where a sealed copy also takes the board's newer dimensions.
func (v view) requireDimension(name string) {
	oneOf(name, slices.Concat(v.names().dimensions(), v.board.dimensions())...)
}

func (v view) filter() (f filter) {
	d := v.names()
	for _, use := range v.given.every("WITHSEGMENT") {
		v.requireDimension(use[0])
	}
	for _, use := range v.given.every("SEGMENT") {
		f.dimension, f.value = use[0], use[1]
	}
	for _, use := range v.given.every("COHORT") {
		require(d.Cohorts != nil, "ERR no cohorts")
		f.dimension, f.value = "cohort", v.seats[use[0]].cohort
	}
	f.tier = v.given.word("TIER", "")
	require(d.Cohorts == nil || f.dimension != "cohort" || !v.given.has("WINDOW"), "ERR windows have no cohorts")
	require(d.allows(f), "ERR unknown dimension or tier, or a tier without its segment")
	return f
}

func (d *definition) allows(f filter) bool {
	hasTier := slices.ContainsFunc(d.Tiers, func(t tier) bool { return t.Name == f.tier })
	return (f.dimension == "" || slices.Contains(d.dimensions(), f.dimension)) &&
		(f.tier == "" || hasTier && (d.TiersWithin == "" || d.TiersWithin == f.dimension))
}

// pick works in three steps: cut the tiers on all the rows, filter them, and rank what is left.
func (t *table) pick(rows []row, f filter) ([]ranked, map[string]string) {
	groups, tiers := map[string][]row{}, map[string]string{}
	for _, r := range rows {
		if value := r.segment(t.TiersWithin); value != "" || t.TiersWithin == "" {
			groups[value] = append(groups[value], r)
		}
	}
	for _, group := range groups {
		maps.Copy(tiers, t.cutTiers(group))
	}
	return t.ranked(slices.DeleteFunc(rows, func(r row) bool {
		return f.dimension != "" && (f.value == "" || r.segment(f.dimension) != f.value) || f.tier != "" && tiers[r.member] != f.tier
	})), tiers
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

// ranked sorts rows and numbers them.
func (d *definition) ranked(rows []row) []ranked {
	slices.SortFunc(rows, d.order)
	list := make([]ranked, len(rows))
	for i, r := range rows {
		list[i] = ranked{r, d.rankAfter(list[:i], r.score)}
	}
	return list
}

// rankAfter returns the rank of a score that comes next after these rows.
func (d *definition) rankAfter(above []ranked, s score) int {
	if len(above) == 0 || d.Ranks == "ordinal" {
		return len(above) + 1
	}
	switch last := above[len(above)-1]; {
	case d.compare(last.score, s) == 0:
		return last.rank
	case d.Ranks == "dense":
		return last.rank + 1
	default:
		return len(above) + 1
	}
}

func find(rows []ranked, member string) int {
	return slices.IndexFunc(rows, func(r ranked) bool { return r.is(member) })
}

func (t *table) cutTiers(rows []row) map[string]string {
	tiers := map[string]string{}
	if t.Tiers == nil {
		return tiers
	}
	list := t.ranked(rows)
	for _, rule := range t.Tiers {
		lowest := rule.lowestRank(len(rows))
		for _, r := range list {
			if tiers[r.member] == "" && r.rank <= lowest && (rule.Score == "" || t.reaches(r.row, rule.Score, t.now)) {
				tiers[r.member] = rule.Name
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
func (d *definition) reaches(r row, threshold string, now int64) bool {
	return d.Fields[0].compare(r.score[0], d.earlier(score{d.threshold(threshold)}, now)[0]) <= 0
}

// answer wraps the reply to a read, if VERBOSE asks for that.
func (v view) answer(reply Reply) Reply {
	if v.given.has("VERBOSE") {
		return array(integer(len(v.rows)), bulkOrNull(v.id), reply)
	}
	return reply
}

func (r row) name() Reply {
	if r.blank {
		return null
	}
	return bulk(r.member)
}

func (v view) list(rows []ranked) Reply {
	items := make([]Reply, len(rows))
	for i, r := range rows {
		items[i] = v.reply(r)
	}
	return array(items...)
}

func (v view) reply(r ranked) Reply {
	return array(append([]Reply{integer(r.rank), r.name(), v.show(r.score, v.now)}, v.extras(r.row)...)...)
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
	switch change, compared := v.changes[r.member]; {
	case o.name == "WITHMETA" && r.meta != nil:
		return bulk(*r.meta)
	case o.name == "WITHPROFILE" && v.board.Profile != "" && !r.blank:
		profile := maps.Clone(lookUp[hash](v.model, v.board.profileKey(r.member)))
		maps.DeleteFunc(profile, func(field, _ string) bool {
			return v.board.ProfileFields != nil && !slices.Contains(v.board.ProfileFields, field)
		})
		return pairs(profile)
	case o.name == "WITHTIER":
		return bulkOrNull(v.tiers[r.member])
	case o.name == "WITHSEGMENT":
		return bulkOrNull(r.segment(o.words[0]))
	case o.name == "WITHTIME" && !v.sortedSet:
		return bulk(formatTime(r.time))
	case o.name == "WITHPERCENTILE":
		worse := len(v.rows) - v.asGoodAs(r.score)
		hundredths := worse * 10_000 / len(v.rows)
		return bulk(fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100))
	case o.name == "WITHCHANGE" && compared:
		return integer(change)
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
