package boardmodel

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/testclient"
)

// Reply is what is expected in RESP2. It is a test and not a value, because some
// things are left open: an error's wording, a version, a faded score's last digit.
type Reply struct {
	Text    string // for people
	Accepts func(testclient.Reply) bool
}

var (
	okay     = exactly(testclient.Status, "OK")
	null     = Reply{"null", func(got testclient.Reply) bool { return got.Nil }}
	anything = Reply{"anything", func(got testclient.Reply) bool { return got.Kind != testclient.Error }}
)

func exactly(kind testclient.Kind, text string) Reply {
	want := testclient.Reply{Kind: kind, Text: text}
	return Reply{want.String(), want.Equal}
}

func bulk(text string) Reply { return exactly(testclient.Bulk, text) }

func integer(n int) Reply { return exactly(testclient.Integer, strconv.Itoa(n)) }

func boolean(yes bool) Reply {
	if yes {
		return integer(1)
	}
	return integer(0)
}

func bulkOrNull(text string) Reply {
	if text == "" {
		return null
	}
	return bulk(text)
}

// bulkThat is any string that passes a test.
func bulkThat(text string, test func(string) bool) Reply {
	return Reply{text, func(got testclient.Reply) bool { return got.Kind == testclient.Bulk && !got.Nil && test(got.Text) }}
}

// failure is any error with the same first word.
func failure(text string) Reply {
	word, _, _ := strings.Cut(text, " ")
	return Reply{"-" + text, func(got testclient.Reply) bool {
		return got.Kind == testclient.Error && strings.HasPrefix(got.Text, word+" ")
	}}
}

func array(items ...Reply) Reply {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text
	}
	return Reply{"[" + strings.Join(texts, " ") + "]", func(got testclient.Reply) bool {
		return got.Kind == testclient.Array && !got.Nil && slices.EqualFunc(items, got.Items, accepts)
	}}
}

func accepts(want Reply, got testclient.Reply) bool { return want.Accepts(got) }

// pairs is a hash's fields and values, in any order.
func pairs(want hash) Reply {
	var items []Reply
	for _, field := range slices.Sorted(maps.Keys(want)) {
		items = append(items, bulk(field), bulk(want[field]))
	}
	sorted := array(items...)
	return Reply{sorted.Text, func(got testclient.Reply) bool {
		byField := func(a, b []testclient.Reply) int { return strings.Compare(a[0].Text, b[0].Text) }
		got.Items = slices.Concat(slices.SortedFunc(slices.Chunk(got.Items, 2), byField)...)
		return sorted.Accepts(got)
	}}
}
