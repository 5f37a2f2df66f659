package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rivo/uniseg"

	"github.com/laurel/laurel/internal/tabular"
)

type top struct {
	Board string `arg:"" help:"A board or a sorted set."`
	Count int    `default:"10" help:"How many rows to show."`
	Watch bool   `help:"Show them again whenever they change."`
	view
	client
}

const (
	redrawPause    = 100 * time.Millisecond // nobody reads faster
	refreshPause   = time.Second            // for what wakes no watcher: fading, and the count of rows
	maxCellColumns = 48                     // so that one long name cannot push every score off the screen
	clearScreen    = "\x1b[H\x1b[2J"
)

func (c *top) Run() error {
	ctx := context.Background()
	server, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	q, err := c.query(ctx, server, c.Board)
	if err != nil {
		return err
	} else if c.Watch {
		return c.watch(ctx, server, q)
	}
	table, caption, err := c.read(ctx, server, q)
	if err == nil {
		_, err = fmt.Print(table)
		remark("%s", caption)
	}
	return err
}

// watch outlasts a restart of the server, as it may be left on a screen for days.
func (c *top) watch(ctx context.Context, server *redis.Client, q *query) error {
	terminal, version, shown, lost := isTerminal(os.Stdout), "0", "", false
	for ; ; time.Sleep(redrawPause) {
		reply, err := server.Do(ctx, slices.Concat([]any{"LB.WATCH", c.Board, version, "COUNT", c.Count, "BLOCK", refreshPause.Milliseconds()}, q.args)...).Slice()
		if len(reply) > 0 {
			version = fmt.Sprint(reply[0])
		}
		var table, caption string
		if err == nil || errors.Is(err, redis.Nil) {
			table, caption, err = c.read(ctx, server, q)
		}
		if isRefusal(err) && !isPassing(err) || errors.Is(err, errReplaced) {
			return err
		} else if err != nil {
			if !lost {
				remark("Lost the server (%v); trying again.", err)
			}
			version, shown, lost = "0", "", true
			time.Sleep(refreshPause)
			continue
		}
		if table += "\n"; terminal {
			table = clearScreen + table + printable(caption) + "\n"
		}
		if lost = false; table != shown {
			if _, err := fmt.Print(table); err != nil {
				return err
			}
			shown = table
		}
	}
}

var errReplaced = errors.New("the rows do not fit the board's fields, so it was replaced meanwhile; run this again")

// read returns the top rows as a table, and a line about the view.
func (c *top) read(ctx context.Context, server *redis.Client, q *query) (table, caption string, err error) {
	reply, err := server.Do(ctx, slices.Concat([]any{"LB.TOP", c.Board, "COUNT", c.Count, "VERBOSE"}, q.args)...).Slice()
	if err != nil {
		return "", "", err
	}
	var header [][]byte
	for _, column := range q.columns {
		header = append(header, []byte(column.Name))
	}
	lines := [][][]byte{header}
	rows, _ := reply[2].([]any)
	for _, row := range rows {
		items, _ := row.([]any)
		texts := make([][]byte, q.items)
		for i, item := range items {
			if item != nil {
				texts[i] = fmt.Append(nil, item)
			}
		}
		if lines = append(lines, tabular.AppendCells(nil, texts)); len(lines[len(lines)-1]) != len(header) {
			return "", "", errReplaced
		}
	}
	total, _ := reply[0].(int64)
	if caption = fmt.Sprintf("%d of %s", len(rows), counted(int(total), "row")); reply[1] != nil {
		caption += fmt.Sprint(" in period ", reply[1])
	}
	return align(q.columns, lines), caption, nil
}

// align lays out a table by the width that text has on a screen, with numbers to the right.
func align(columns []tabular.Column, lines [][][]byte) string {
	widths := make([]int, len(columns))
	for _, line := range lines {
		for i := range line {
			line[i] = []byte(shorten(printable(string(line[i]))))
			widths[i] = max(widths[i], uniseg.StringWidth(string(line[i])))
		}
	}
	var table strings.Builder
	for _, line := range lines {
		cells := make([]string, len(line))
		for i, cell := range line {
			if padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(string(cell))); columns[i].Text {
				cells[i] = string(cell) + padding
			} else {
				cells[i] = padding + string(cell)
			}
		}
		table.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return table.String()
}

func shorten(text string) string {
	if uniseg.StringWidth(text) <= maxCellColumns {
		return text
	}
	letters := uniseg.NewGraphemes(text)
	for width := 0; width < maxCellColumns && letters.Next(); {
		width += letters.Width()
	}
	end, _ := letters.Positions()
	return text[:end] + "…"
}
