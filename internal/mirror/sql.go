package mirror

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/laurel/laurel/internal/board"
)

// A server ends a transaction that has been idle for this long. One whose
// leader has been paused or cut off would otherwise keep the next leader out.
const idleSeconds = "15"

// A dialect is what differs between MySQL and PostgreSQL.
type dialect struct {
	begin, commit, beginReading []string

	// types returns what the schema's placeholders stand for.
	types func(ctx context.Context, d *database) (*strings.Replacer, error)

	bind   func(query string) string // takes one with ? for each argument
	insert func(k key, l *list, before int, rows []row) (query string, args []any)
}

// A database is a mirror in SQL. It sends BEGIN and COMMIT itself: database/sql's cannot be given a time limit.
type database struct {
	*dialect
	pool *sql.DB
	conn *sql.Conn
}

func (d *dialect) open(ctx context.Context, pool *sql.DB) (target, error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &database{d, pool, conn}, nil
}

// close also rolls back a transaction that has failed.
func (d *database) close() {
	_ = d.conn.Close()
	_ = d.pool.Close()
}

func (*database) keepsHistory() bool { return true }

func (d *database) exec(ctx context.Context, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	_, err := d.conn.ExecContext(ctx, d.bind(query), args...)
	return err
}

// A step is a part of a transaction.
type step func() error

func (d *database) step(ctx context.Context, query string, args ...any) step {
	return func() error { return d.exec(ctx, query, args...) }
}

// query scans each row of a result into the same variables, and then calls use, unless that is nil.
func (d *database) query(ctx context.Context, into []any, use func(), query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	rows, err := d.conn.QueryContext(ctx, d.bind(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		} else if use != nil {
			use()
		}
	}
	return rows.Err()
}

func (d *database) say(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if err := d.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

const selectClaim = "SELECT id, mark FROM laurel_mirror"

func (d *database) holder(ctx context.Context) (c claim, err error) {
	err = d.query(ctx, []any{&c.id, &c.mark}, nil, selectClaim)
	return c, err
}

// transact locks the claim until it commits, so a handover comes wholly before it or after it.
func (d *database) transact(ctx context.Context, under claim, steps ...step) error {
	var holder claim
	if err := d.say(ctx, d.begin); err != nil {
		return err
	} else if err := d.query(ctx, []any{&holder.id, &holder.mark}, nil, selectClaim+" FOR UPDATE"); err != nil {
		return err
	} else if holder != under {
		return errOvertaken
	}
	for _, next := range steps {
		if err := next(); err != nil {
			return err
		}
	}
	return d.say(ctx, d.commit)
}

func (d *database) handOver(ctx context.Context, from, to claim) error {
	change := "UPDATE laurel_mirror SET id = ?, mark = ?"
	if from.id == "" {
		change = "INSERT INTO laurel_mirror (one, id, mark) VALUES (1, ?, ?)"
	}
	return d.transact(ctx, from, d.step(ctx, change, to.id, to.mark))
}

func (d *database) inventory(ctx context.Context) (map[key]*holding, error) {
	all := map[key]*holding{}
	var k key
	var s slot
	var text string
	held := func() *holding {
		if all[k] == nil {
			all[k] = newHolding()
		}
		return all[k]
	}
	err := d.query(ctx, []any{&k.db, &k.name, &s.window, &s.period, &text}, func() { held().versions[s] = text },
		"SELECT db, board, window_name, period, version FROM laurel_lists")
	if err != nil {
		return nil, err
	}
	var definition sql.NullString
	return all, d.query(ctx, []any{&k.db, &k.name, &definition}, func() { held().definition = definition.String }, selectBoards)
}

const (
	selectBoards = "SELECT db, board, definition FROM laurel_boards"
	ofBoard      = " WHERE db = ? AND board = ?"
	ofList       = ofBoard + " AND window_name = ? AND period = ?"
)

func (d *database) define(ctx context.Context, c claim, k key, definition string) error {
	if n := utf8.RuneCountInString(k.name); n > maxBoardRunes {
		return unfit{fmt.Errorf("the name has %d characters, but may have at most %d in SQL; rename the key", n, maxBoardRunes)}
	}
	return d.transact(ctx, c,
		d.step(ctx, "DELETE FROM laurel_boards"+ofBoard, k.db, k.name),
		d.step(ctx, "INSERT INTO laurel_boards (db, board, definition) VALUES (?, ?, ?)", k.db, k.name, sql.NullString{String: definition, Valid: definition != ""}))
}

func (d *database) forget(ctx context.Context, c claim, k key) error {
	return d.transact(ctx, c, d.step(ctx, "DELETE FROM laurel_boards"+ofBoard, k.db, k.name))
}

func (d *database) remove(ctx context.Context, c claim, k key, s slot) error {
	return d.transact(ctx, c, d.clear(ctx, k, s))
}

const deleteRows = 50_000 // in one statement

func (d *database) clear(ctx context.Context, k key, s slot) step {
	return func() error {
		var last int64
		err := d.query(ctx, []any{&last}, nil, "SELECT COALESCE(MAX(position), 0) FROM laurel_standings"+ofList, k.db, k.name, s.window, s.period)
		for from := int64(1); from <= last && err == nil; from += deleteRows {
			err = d.exec(ctx, "DELETE FROM laurel_standings"+ofList+" AND position BETWEEN ? AND ?", k.db, k.name, s.window, s.period, from, from+deleteRows-1)
		}
		if err == nil {
			err = d.exec(ctx, "DELETE FROM laurel_lists"+ofList, k.db, k.name, s.window, s.period)
		}
		return err
	}
}

func (d *database) replace(ctx context.Context, c claim, k key, l *list, rows batches) error {
	fill := func() error {
		before := 0
		for batch, err := range rows {
			if err != nil {
				return err
			}
			query, args := d.insert(k, l, before, batch)
			if err := d.exec(ctx, query, args...); err != nil {
				return err
			}
			before += len(batch)
		}
		return nil
	}
	steps := []step{d.clear(ctx, k, slot{l.Window, l.Period}), fill}
	if l.state == board.StateCurrent {
		// The period before may be long in coming whole, and meanwhile only one must be current.
		steps = append(steps, d.step(ctx, "UPDATE laurel_lists SET state = ?"+ofBoard+" AND window_name = ? AND state = ?",
			board.StateEnded, k.db, k.name, l.Window, board.StateCurrent))
	}
	return d.transact(ctx, c, append(steps, d.step(ctx,
		"INSERT INTO laurel_lists (db, board, window_name, period, state, starts_at, ends_at, total_rows, held_rows, as_of, version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		k.db, k.name, l.Window, l.Period, l.state, l.Start, l.End, l.Total, l.Held, l.AsOf, l.version))...)
}
