package mirror

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

func (d *database) read(ctx context.Context, visit func(*contents) error) error {
	if err := d.say(ctx, d.beginReading); err != nil {
		return err
	}
	var boards []*contents
	var k key
	var definition sql.NullString
	err := d.query(ctx, []any{&k.db, &k.name, &definition}, func() { boards = append(boards, &contents{key: k, definition: definition.String}) }, selectBoards)
	if err != nil {
		return err
	}
	for _, b := range boards {
		var l list
		err := d.query(ctx, []any{&l.Period, &l.Start, &l.Total, &l.Held, &l.AsOf}, func() { b.periods = append(b.periods, new(l)) },
			"SELECT period, starts_at, total_rows, held_rows, as_of FROM laurel_lists"+ofBoard+" AND window_name = ''", b.db, b.name)
		if err != nil {
			return err
		}
		b.rows = func(l *list) batches { return d.rows(ctx, b.key, l) }
		if err := visit(b); err != nil {
			return err
		}
	}
	return d.exec(ctx, "COMMIT")
}

func (d *database) rows(ctx context.Context, k key, l *list) batches {
	return func(yield func([]row, error) bool) {
		var batch []row
		for from := 1; from <= l.Held; from += batchRows {
			var r row
			var segments []byte
			var damage error
			batch = batch[:0]
			err := d.query(ctx, []any{&r.Member, &r.Score, &r.ReachedAt, &r.Arrival, &segments, &r.Meta}, func() {
				if r.Segments = nil; segments != nil && damage == nil {
					damage = json.Unmarshal(segments, &r.Segments)
				}
				batch = append(batch, r)
			}, "SELECT member, score, reached_at, COALESCE(arrival, 0), segments, meta FROM laurel_standings"+ofList+" AND position BETWEEN ? AND ? ORDER BY position",
				k.db, k.name, l.Window, l.Period, from, from+batchRows-1)
			if !yield(batch, errors.Join(err, damage)) {
				return
			}
		}
	}
}
