package boardmodel

import (
	"slices"

	"github.com/laurel/laurel/internal/testclient"
)

func (m *Model) load(args *arguments) Reply {
	key, from, given := args.next(), args.next(), args.options("PERIOD")
	b := m.existing(key)
	source := lookUp[*board](m, from)
	require(source == nil || source.sortedSet, "WRONGTYPE a board")
	p := b.correctable(given)
	if source == nil {
		return integer(0)
	}
	members := source.ranked(source.periodRows(0))
	if b.Fields[0].Order == "asc" {
		slices.Reverse(members)
	}
	var rows []row
	for _, r := range members {
		text, _ := source.Fields[0].show(r.score[0])
		rows = append(rows, b.correction(p, parseName(r.member), text, nil))
	}
	for _, r := range rows {
		b.correct(p, r)
	}
	return integer(len(rows))
}

func (m *Model) importRows(args *arguments) Reply {
	key, file := args.next(), args.next()
	if len(*args) == 0 {
		return integer(m.existing(key).imported[file])
	}
	first, split := parseCount(args.next(), forever), slices.Index(*args, "ROWS")
	require(split >= 0, "ERR no ROWS")
	head, cells := (*args)[:split], (*args)[split+1:]
	columns := head.options("WITHTIME", "WITHMETA", "WITHSEGMENT")
	require(len(cells)%(2+len(columns)) == 0, "ERR a row is cut short")
	b := m.existing(key)
	require(first <= b.imported[file], "ERR a gap")
	for _, words := range page(slices.Collect(slices.Chunk(cells, 2+len(columns))), b.imported[file]-first, forever) {
		given := options{{name: "BACKFILL"}}
		for i, column := range columns {
			if cell := words[2+i]; cell != "" {
				name := map[string]string{"WITHTIME": "AT", "WITHMETA": "META", "WITHSEGMENT": "SEGMENT"}[column.name]
				given = append(given, option{name, slices.Concat(column.words, []string{cell})})
			}
		}
		if cause := refused(func() { m.offer(b, parseName(words[0]), words[1], given, nil) }); cause != "" {
			return array(integer(b.imported[file]), bulkThat(string(cause), func(got string) bool {
				return failure(string(cause)).Accepts(testclient.Reply{Kind: testclient.Error, Text: got})
			}))
		}
		b.imported[file]++
	}
	return array(integer(b.imported[file]), null)
}
