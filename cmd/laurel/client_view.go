package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/tabular"
)

// view is the flags that choose a board's rows, and what to show of each.
type view struct {
	Period    word     `group:"View" placeholder:"ID" help:"A period's id, current, previous, or -N for N periods back."`
	Window    string   `group:"View" placeholder:"NAME" help:"A window of the board."`
	Segment   string   `group:"View" placeholder:"DIMENSION:VALUE" help:"A segment, such as country:KR."`
	Cohort    string   `group:"View" placeholder:"MEMBER" help:"This member's cohort."`
	Tier      string   `group:"View" placeholder:"NAME" help:"A tier."`
	Published bool     `group:"View" help:"The latest publication."`
	Sealed    bool     `group:"View" help:"The sealed copy of the period or window."`
	With      []string `group:"View" placeholder:"EXTRA" help:"More columns: meta, time, tier, percentile, change, or segment:DIMENSION."`
}

// A query is a view as commands take it, and the columns of its rows.
type query struct {
	args    []any
	columns []tabular.Column
	items   int // in each row of a reply
}

func (v *view) query(ctx context.Context, server *redis.Client, board string) (*query, error) {
	q := &query{items: 3 + len(v.With)}
	for _, s := range [][2]string{{"PERIOD", string(v.Period)}, {"WINDOW", v.Window}, {"COHORT", v.Cohort}, {"TIER", v.Tier}} {
		if s[1] != "" {
			q.args = append(q.args, s[0], s[1])
		}
	}
	if dimension, value, ok := strings.Cut(v.Segment, ":"); ok {
		q.args = append(q.args, "SEGMENT", dimension, value)
	} else if v.Segment != "" {
		return nil, fmt.Errorf("--segment %q has no value; write it like country:KR", v.Segment)
	}
	if v.Published {
		q.args = append(q.args, "PUBLISHED")
	}
	if v.Sealed {
		q.args = append(q.args, "SEALED")
	}
	var extras []tabular.Column
	for _, extra := range v.With {
		switch dimension, isSegment := strings.CutPrefix(extra, "segment:"); {
		case isSegment:
			q.args, extras = append(q.args, "WITHSEGMENT", dimension), append(extras, tabular.Column{Name: dimension, Text: true})
		case extra == "meta", extra == "time", extra == "tier", extra == "percentile", extra == "change":
			q.args = append(q.args, "WITH"+strings.ToUpper(extra))
			extras = append(extras, tabular.Column{Name: extra, Text: extra != "percentile" && extra != "change"})
		default:
			return nil, fmt.Errorf("--with %q is not known; use meta, time, tier, percentile, change or segment:DIMENSION", extra)
		}
	}
	switch def, err := definitionOf(ctx, server, board); {
	case err == nil:
		q.columns = tabular.Columns(fieldNames(def), extras...)
	case isWrongType(err): // a sorted set, or else the read will say so
		q.columns = tabular.Columns(nil, extras...)
	case isNoBoard(err): // reads would show it as empty, and hide a mistyped name
		return nil, fmt.Errorf("there is no board %q in database %d; check the name", board, server.Options().DB)
	default:
		return nil, err
	}
	return q, nil
}
