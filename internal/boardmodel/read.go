package boardmodel

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// rowOptions reads the options of a command that replies with rows.
func (a *arguments) rowOptions(own ...string) options {
	return a.viewOptions(slices.Concat(own, extras)...)
}

// viewOptions reads the options of a command that takes a view.
func (a *arguments) viewOptions(own ...string) options {
	given := a.options(slices.Concat(own, selectors, []string{"VERBOSE"})...)
	for _, name := range selectors {
		require(len(given.every(name)) <= 1, "ERR a selector twice")
	}
	return given
}

func page[T any](all []T, offset, count int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(count, len(all))]
}

func (m *Model) top(args *arguments) Reply {
	v := m.view(args.next(), args.rowOptions("COUNT", "OFFSET"))
	return v.answer(v.list(page(v.rows, v.given.offset(), v.given.count(10))))
}

func (m *Model) export(args *arguments) Reply {
	key, given := args.next(), args.rowOptions()
	require(!given.has("WITHPROFILE"), "ERR profiles are not exported")
	v := m.view(key, given)
	return v.answer(v.list(v.rows))
}

func (m *Model) rank(args *arguments) Reply {
	key, member := args.next(), args.next()
	v := m.view(key, args.rowOptions())
	if i := find(v.rows, member); i >= 0 {
		return v.answer(v.reply(v.rows[i]))
	}
	return v.answer(null)
}

func (m *Model) around(args *arguments) Reply {
	key, member := args.next(), args.next()
	v := m.view(key, args.rowOptions("COUNT"))
	i, count := find(v.rows, member), v.given.count(11)
	if i < 0 {
		return v.answer(array())
	}
	return v.answer(v.list(page(v.rows, max(0, min(i-(count-1)/2, len(v.rows)-count)), count)))
}

func (m *Model) among(args *arguments) Reply {
	key, given := args.next(), args.rowOptions("SET", "MEMBERS", "SELF", "COUNT", "OFFSET")
	require(given.has("SET") != given.has("MEMBERS"), "ERR needs SET or MEMBERS")
	offset, count := given.offset(), given.count(forever)
	names := set{}
	if given.has("SET") {
		maps.Copy(names, lookUp[set](m, given.word("SET", "")))
	}
	for _, name := range slices.Concat(slices.Concat(given.every("MEMBERS"), given.every("SELF"))...) {
		names[name] = true
	}
	v := m.view(key, given)
	var friends []row
	for _, r := range v.rows {
		if names[r.member] && !r.blank {
			friends = append(friends, r.row)
		}
	}
	return v.answer(v.list(page(v.ranked(friends), offset, count)))
}

func (m *Model) rankOf(args *arguments) Reply {
	key, text := args.next(), args.next()
	v := m.view(key, args.viewOptions())
	if v.board == nil {
		return v.answer(integer(1))
	}
	s := v.earlier(v.parseScore(text), v.now)
	return v.answer(integer(v.rankAfter(v.rows[:v.asGoodAs(s)], s)))
}

func (m *Model) count(args *arguments) Reply {
	v := m.view(args.next(), args.viewOptions())
	return v.answer(integer(len(v.rows)))
}

func (m *Model) quantiles(args *arguments) Reply {
	key, text := args.next(), args.next()
	v := m.view(key, args.rowOptions())
	n := parseCount(text, maxCount)
	require(n > 0, "ERR no buckets")
	var cuts []ranked
	for i := 1; i <= n && len(v.rows) > 0; i++ {
		position := (i*len(v.rows) + n - 1) / n
		cuts = append(cuts, v.rows[position-1])
	}
	return v.answer(v.list(cuts))
}

func (m *Model) segments(args *arguments) Reply {
	key, dimension, given := args.next(), args.next(), args.viewOptions("AFTER", "COUNT")
	v := m.view(key, given)
	if m.board(key) != nil {
		v.requireDimension(dimension)
	}
	sizes := map[string]int{}
	for _, r := range v.rows {
		if value := r.segment(dimension); value > given.word("AFTER", "") {
			sizes[value]++
		}
	}
	var items []Reply
	for _, value := range page(slices.Sorted(maps.Keys(sizes)), 0, given.count(1000)) {
		items = append(items, array(bulk(value), integer(sizes[value])))
	}
	return v.answer(array(items...))
}

func (m *Model) periods(args *arguments) Reply {
	key, given := args.next(), args.options("WINDOW", "AFTER")
	b := m.board(key)
	if b == nil {
		return array()
	}
	window := given.word("WINDOW", "")
	c := b.calendarOf(window)
	require(c != endless{} || !given.has("WINDOW"), "ERR not a calendar window")
	after := period(always)
	if given.has("AFTER") && b.Period != nil {
		after = c.named(given.word("AFTER", ""))
	}
	holding := func(p period) period { return p }
	if given.has("WINDOW") {
		holding = b.windows[window].holding
	}
	var items []Reply
	for _, p := range slices.Sorted(maps.Keys(b.periods)) {
		if p = holding(p); p <= after || p >= holding(b.firstOpen) {
			continue
		}
		if rows := b.table(window, p).all; len(rows) > 0 {
			id, start, end := c.describe(p)
			items = append(items, array(bulk(id), bulk(formatTime(start)), bulk(formatTime(end)), integer(len(b.visible(rows)))))
		}
		after = p
	}
	return array(items...)
}

// versions has the rows that each version of a key was seen with.
type versions map[string]string

// watch learns the server's versions from the replies that it accepts.
func (m *Model) watch(args *arguments) Reply {
	key, version := args.next(), args.next()
	v := m.view(key, args.rowOptions("COUNT"))
	rows := page(v.rows, 0, v.given.count(10))
	stored := v // profiles are other keys, and fading can change a tier: neither is part of a version
	stored.given = slices.DeleteFunc(slices.Clone(v.given), func(o option) bool {
		return o.name == "WITHPROFILE" || o.name == "WITHTIER" && len(rows) > 0 && v.HalfLife != 0
	})
	var parts []any
	for _, r := range rows {
		parts = append(parts, r.rank, r.name().Text, array(stored.extras(r.row)...).Text)
		for _, value := range r.score {
			parts = append(parts, value.Text('p', 0)) // as stored, so that fading is no change
		}
	}
	if v.given.has("VERBOSE") {
		parts = append(parts, "period", v.id)
	}
	identity := fmt.Sprintln(parts...)
	if m.versions[key] == nil {
		m.versions[key] = versions{}
	}
	seen := m.versions[key]
	if known, ok := seen[version]; ok && known == identity {
		return null
	}
	return v.answer(array(bulkThat("a version for these rows alone", func(got string) bool {
		for other, rows := range seen {
			if (other == got) != (rows == identity) {
				return false
			}
		}
		seen[got] = identity
		_, err := strconv.ParseUint(got, 10, 64)
		return err == nil && got != version
	}), v.list(rows)))
}

func (m *Model) info(args *arguments) Reply {
	key := args.next()
	args.end()
	b := m.existing(key)
	type span struct{ ID, Start, End string }
	type info struct {
		Definition *definition
		Rows       int
		Period     span
	}
	want := info{Definition: b.definition, Rows: len(b.visible(b.periodRows(b.current())))}
	if id, start, end := b.calendar.describe(b.current()); end != forever {
		want.Period = span{id, formatTime(start), formatTime(end)}
	} else if b.Period != nil {
		want.Period = span{ID: id, Start: formatTime(start)}
	}
	text, _ := json.Marshal(want)
	return bulkThat(string(text), func(text string) bool {
		var got info
		if json.Unmarshal([]byte(text), &got) != nil || got.Definition == nil || got.Definition.Dedupe == nil {
			return false
		}
		got.Definition.fillDefaults()
		got.Definition.respell()
		return reflect.DeepEqual(got, want)
	})
}
