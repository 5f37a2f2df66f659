package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/tabular"
)

type export struct {
	Board  string `arg:"" help:"A board or a sorted set."`
	Format string `default:"csv" enum:"csv,jsonl" help:"csv, or jsonl for JSON Lines."`
	view
	client
}

const (
	streamBytes  = 256 << 10
	progressRows = 1 << 14
)

func (c *export) Run() error {
	ctx := context.Background()
	server, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	q, err := c.query(ctx, server, c.Board)
	if err != nil {
		return err
	}
	stream := streamReply(ctx, server, slices.Concat([]any{"LB.EXPORT", c.Board}, q.args))
	defer stream.Close()
	reply := &rowReader{in: bufio.NewReaderSize(stream, streamBytes)}
	total, err := reply.array()
	if err != nil {
		return err
	}
	if written, err := c.write(reply, q, total); err != nil {
		return fmt.Errorf("the export is incomplete, with at most %d of %d rows: %w", written, total, err)
	}
	return nil
}

// streamReply gives a command's reply as it arrives.
func streamReply(ctx context.Context, server *redis.Client, args []any) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		out := bufio.NewWriterSize(w, streamBytes)
		err := server.DoRawWriteTo(ctx, out, args...).Err()
		if err == nil {
			err = out.Flush()
		}
		w.CloseWithError(err)
	}()
	return r
}

func (c *export) write(reply *rowReader, q *query, total int) (written int, err error) {
	out, err := tabular.NewWriter(os.Stdout, c.Format, q.columns)
	if err != nil {
		return 0, err
	}
	terminal, bar := isTerminal(os.Stdout), newProgress("exporting", int64(total))
	defer bar.Close()
	var cells [][]byte
	for binary := false; written < total; written++ {
		row, err := reply.row(q.items)
		if err != nil {
			return written, err
		}
		cells = tabular.AppendCells(cells[:0], row)
		for i, cell := range cells {
			if terminal && cell != nil {
				cells[i] = []byte(printable(string(cell)))
			} else if c.Format == tabular.JSONLines && !binary && !utf8.Valid(cell) {
				binary = true
				remark("Row %d has bytes that are not UTF-8, which become U+FFFD in JSON. CSV keeps them.", written+1)
			}
		}
		if err := out.Write(cells); err != nil {
			return written, err
		} else if !terminal && (written+1)%progressRows == 0 {
			_ = bar.Add(progressRows)
		}
	}
	return written, out.Flush()
}
