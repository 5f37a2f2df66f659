package mirror

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

func postgresAt(u *url.URL) (connector, error) {
	config, err := pgx.ParseConfig(u.String())
	if err != nil { // which quotes the URL, and only tries to leave out the password
		return nil, errors.Join(errors.New("its URL is not one that PostgreSQL's clients take"), errors.Unwrap(err))
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return func(ctx context.Context) (target, error) { return postgresDialect.open(ctx, stdlib.OpenDB(*config)) }, nil
}

var postgresDialect = &dialect{
	begin:        []string{"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '" + idleSeconds + "s'"},
	commit:       []string{"COMMIT"},
	beginReading: []string{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},

	bind: func(query string) string {
		for i := 1; strings.Contains(query, "?"); i++ {
			query = strings.Replace(query, "?", "$"+strconv.Itoa(i), 1)
		}
		return query
	},

	types: func(context.Context, *database) (*strings.Replacer, error) {
		return strings.NewReplacer("{exact}", `COLLATE "C"`, "{period}", "period", "{time}", "timestamptz", "{text}", "text",
			"{json}", "jsonb", "{verbatim json}", "json", "{options}", ""), nil
	},

	// Not COPY, in the midst of which the server does not count a transaction as idle.
	insert: func(k key, l *list, before int, rows []row) (string, []any) {
		return insertStandings + `SELECT ?::integer, ?::text, ?::text, ?::text, ?::bigint + n, place, member, score, value, reached_at, segments::jsonb, meta, arrival
			FROM unnest(?::bigint[], ?::text[], ?::text[], ?::float8[], ?::timestamptz[], ?::text[], ?::text[], ?::bigint[])
			WITH ORDINALITY AS r (place, member, score, value, reached_at, segments, meta, arrival, n)`, []any{
				k.db, k.name, l.Window, l.Period, before,
				column(rows, func(r *row) int64 { return int64(r.Place) }),
				column(rows, func(r *row) string { return r.Member }),
				column(rows, func(r *row) string { return r.Score }),
				column(rows, (*row).value),
				column(rows, func(r *row) *time.Time { return r.ReachedAt }),
				column(rows, (*row).segmentsJSON),
				column(rows, func(r *row) *string { return r.Meta }),
				column(rows, (*row).arrival),
			}
	},
}

func column[T any](rows []row, cell func(*row) T) []T {
	cells := make([]T, len(rows))
	for i := range rows {
		cells[i] = cell(&rows[i])
	}
	return cells
}
