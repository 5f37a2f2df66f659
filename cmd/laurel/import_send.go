package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/tabular"
)

// A sender gives a checked file's rows to a board.
type sender struct {
	server       *redis.Client
	board, token string
	extras       []any
	table        *tabular.Table
	backwards    bool

	// Room for submit.
	values []string
	args   []any
}

const (
	// A batch is one command, during which the board's other clients wait.
	batchRows = 2000
	// A load is the batches that are sent without a wait, so that the server always has the next.
	loadRows  = 16 * batchRows
	loadBytes = 1 << 20
)

// A load holds its rows' values end to end, and is used again, so that a row allocates nothing.
type load struct {
	first int // the number of the file's rows before it
	lines []int
	bytes []byte
	ends  []int
}

func (l *load) add(row *tabular.Row) (full bool) {
	l.lines = append(l.lines, row.Line)
	for _, value := range row.Values {
		l.bytes = append(l.bytes, value...)
		l.ends = append(l.ends, len(l.bytes))
	}
	return len(l.lines) == loadRows || len(l.bytes) >= loadBytes
}

// send reads the next load while the server works on one.
func (s *sender) send(ctx context.Context, file *source, taken int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	full, empty := make(chan *load, 2), make(chan *load, 2)
	empty <- new(load)
	var readErr error
	go func() {
		defer close(full)
		readErr = s.read(ctx, file, taken, full, empty)
	}()

	bar := newProgress("importing", int64(s.table.Rows))
	defer bar.Close()
	lastLine := 0
	for l := range full {
		_ = bar.Set(l.first)
		if err := s.submit(ctx, l); err != nil {
			return err
		}
		lastLine = l.lines[len(l.lines)-1]
		empty <- l
	}
	if readErr != nil && lastLine != 0 {
		return fmt.Errorf("%w. The board has taken the rows as far as line %d; to send only the rest of a changed file, use --lines", readErr, lastLine)
	}
	return readErr
}

func (s *sender) read(ctx context.Context, file *source, skip int, full chan<- *load, empty <-chan *load) error {
	l, n := &load{first: skip}, 0
	each := func(yield func(*tabular.Row) error) error { return s.table.Each(file.open(), yield) }
	if s.backwards {
		each = backwards(each)
	}
	err := each(func(row *tabular.Row) error {
		if n++; n <= skip || !l.add(row) && n < s.table.Rows {
			return nil
		}
		full <- l
		select {
		case l = <-empty:
			l.first, l.lines, l.bytes, l.ends = n, l.lines[:0], l.bytes[:0], l.ends[:0]
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err == nil && n != s.table.Rows {
		return errChanged
	}
	return err
}

func (s *sender) submit(ctx context.Context, l *load) error {
	text, start := string(l.bytes), 0
	s.values, s.args = s.values[:0], s.args[:0]
	for _, end := range l.ends {
		s.values, start = append(s.values, text[start:end]), end
	}
	pipeline, first, width := s.server.Pipeline(), l.first, len(l.ends)/len(l.lines)
	var replies []*redis.Cmd
	for batch := range slices.Chunk(s.values, batchRows*width) {
		from := len(s.args)
		s.args = append(append(append(s.args, "LB.IMPORT", s.board, s.token, first), s.extras...), "ROWS")
		for i := range batch {
			s.args = append(s.args, &batch[i]) // a string itself would be copied to the heap
		}
		replies, first = append(replies, pipeline.Do(ctx, s.args[from:]...)), first+batchRows
	}
	_, _ = pipeline.Exec(ctx) // each reply has its own error
	for _, each := range replies {
		reply, err := each.Slice()
		if err == nil && len(reply) != 2 {
			err = errors.New("the server's reply is not LB.IMPORT's")
		}
		if err != nil {
			return fmt.Errorf("the import was cut off: %w. Run the same command again to finish it; no row will count twice", err)
		}
		if taken, _ := reply[0].(int64); reply[1] != nil {
			line := l.lines[min(max(int(taken)-l.first, 0), len(l.lines)-1)]
			rest := fmt.Sprintf("%d-", line)
			if s.backwards {
				rest = fmt.Sprintf("1-%d", line)
			}
			return fmt.Errorf("line %d: %v\nThe board has taken %s of the file. If the cause passes, run the same command again. If you mend the file, add --lines %s, so that none counts twice",
				line, reply[1], counted(int(taken), "row"), rest)
		}
	}
	return nil
}
