package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/tabular"
)

// definition returns what the flags ask of a board, with a field for each column of scores.
// If the board exists, it must agree.
func (c *importer) definition(def *board.Definition) (*board.Definition, error) {
	want := &board.Definition{Keep: c.Keep, Segments: slices.Clone(c.Segment)}
	for _, column := range c.Score {
		field := board.Field{Name: strings.TrimSpace(column)}
		if i := strings.LastIndexByte(field.Name, ':'); i >= 0 && slices.Contains([]string{"asc", "desc"}, strings.ToLower(field.Name[i+1:])) {
			field = board.Field{Name: field.Name[:i], Order: strings.ToLower(field.Name[i+1:])}
		}
		want.Fields = append(want.Fields, field)
	}
	if def == nil {
		if want.Fields == nil {
			want.Fields = []board.Field{{Name: "score"}}
		}
		text, _ := json.Marshal(want)
		if _, err := board.Parse(text); err != nil {
			return nil, fmt.Errorf("no board can be made of --score and --segment: %w", err)
		}
		return want, nil
	}
	if want.Fields == nil {
		want.Fields = def.Fields
	}
	if err := agree(want, def); err != nil {
		return nil, fmt.Errorf("the board %q %w; change the flags, or import into a new board", c.Board, err)
	}
	return want, nil
}

// agree also spells the wanted dimensions as the board does.
func agree(want, def *board.Definition) error {
	names := fieldNames(def)
	if want.Keep != "" && want.Keep != def.Keep {
		return fmt.Errorf("has keep %s, not %s as --keep says", def.Keep, want.Keep)
	} else if len(want.Fields) != len(names) {
		return fmt.Errorf("has the fields %q, but --score names %s", names, counted(len(want.Fields), "column"))
	}
	for i, field := range want.Fields {
		if field.Order != "" && field.Order != def.Fields[i].Order {
			return fmt.Errorf("orders the field %q %s, not %s as --score says", names[i], def.Fields[i].Order, field.Order)
		} else if at := indexOfName(names, field.Name); at >= 0 && at != i {
			return fmt.Errorf("has the fields %q, but --score has %q in place %d", names, field.Name, i+1)
		}
	}
	for i, column := range want.Segments {
		at := indexOfName(def.Segments, column)
		if at < 0 {
			return fmt.Errorf("has the dimensions %q, and not %q as --segment says", def.Segments, column)
		} else if want.Segments[i] = def.Segments[at]; slices.Contains(want.Segments[:i], want.Segments[i]) {
			return fmt.Errorf("has one dimension %q, but --segment names it twice", column)
		}
	}
	return nil
}

func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(each string) bool { return tabular.SameName(each, name) })
}

// followRanks gives a new board the orders that the file's ranks show, where the flags give none.
func (c *importer) followRanks(want, def *board.Definition, table *tabular.Table) error {
	for i, shown := range table.Orders {
		field := &want.Fields[i]
		order, flagged := field.Order, len(c.Score) > 0 && field.Order != ""
		if def != nil {
			order = def.Fields[i].Order
		}
		switch {
		case shown == "" || shown == order:
		case order == "":
			field.Order = shown
			remark("Note: %q is ordered %s, as the file's ranks show.", field.Name, shown)
		case table.Exported && !flagged:
			return fmt.Errorf("the board %q orders %q %s, but the file's ranks have it %s; import into a new board, or write %s:%s in --score to go on",
				c.Board, field.Name, order, shown, field.Name, order)
		default:
			remark("Note: the board orders %q %s, but the file's ranks have it %s.", field.Name, order, shown)
		}
	}
	return nil
}

// create makes the board that the flags and the file need.
func (c *importer) create(ctx context.Context, server *redis.Client, want *board.Definition, table *tabular.Table) (*board.Definition, error) {
	for i, need := range table.Fields {
		field := &want.Fields[i]
		if field.Decimals = need.Decimals; need.Float {
			field.Type = "float"
			remark("Note: %q has more digits than an exact field holds, so it is a float, whose sums may be rounded.", field.Name)
		}
		if need.Laps && field.Order == "" {
			remark("Note: the longest time ranks first. For the shortest, delete the board and import with --score %s:asc.", field.Name)
		}
	}
	text, _ := json.Marshal(want)
	if err := server.Do(ctx, "LB.CREATE", c.Board, text).Err(); err != nil {
		return nil, fmt.Errorf("creating the board %q: %w", c.Board, err)
	}
	remark("Created the board %s: %s", c.Board, text)
	return board.Parse(text)
}

// calendarOf returns the calendar of a board's periods. One that has none lives in UTC.
func calendarOf(def *board.Definition) calendar.Calendar {
	p := cmp.Or(def.Period, &board.Period{Zone: "UTC", Start: "00:00"})
	zone, _ := calendar.LoadZone(p.Zone)
	start, _ := time.ParseDuration(strings.Replace(p.Start, ":", "h", 1) + "m")
	days := calendar.Calendar{Unit: calendar.Unit(p.Every), Zone: zone, DayStart: start}
	for days.WeekStart < time.Saturday && !strings.EqualFold(days.WeekStart.String(), p.WeekStart) {
		days.WeekStart++
	}
	return days
}

// oldestKept returns a time before which a board is sure to take no score. Where
// windows or manual periods decide that, only the server knows.
func oldestKept(def *board.Definition, now time.Time) int64 {
	p := def.Period
	if p == nil || p.History == nil || p.Every == "manual" || len(def.Windows) > 0 {
		return math.MinInt64
	}
	periods := calendarOf(def)
	oldest := min(periods.At(now.UnixMilli())-*p.History, periods.At(now.UnixMilli()-int64(p.Grace)))
	return periods.Start(max(oldest, periods.At(calendar.Earliest)))
}
