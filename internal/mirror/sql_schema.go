package mirror

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/board"
)

// With a window's name, and at four bytes each, these fit the 2,704 bytes of an index's entry in PostgreSQL, and the 3,072 in MySQL.
const maxBoardRunes = 400

var (
	boardColumns = fmt.Sprintf("db INTEGER NOT NULL, board VARCHAR(%d) {exact} NOT NULL, ", maxBoardRunes)
	listColumns  = boardColumns + fmt.Sprintf("window_name VARCHAR(%d) {exact} NOT NULL, {period} VARCHAR(20) {exact} NOT NULL, ", board.MaxMirroredWindowBytes)
)

// {exact} is a collation that tells case and trailing spaces apart.
var tables = []struct{ name, columns string }{
	{"laurel_mirror", "one INTEGER PRIMARY KEY, id VARCHAR(40) NOT NULL, mark BIGINT NOT NULL"},
	{"laurel_boards", boardColumns + "definition {verbatim json}, PRIMARY KEY (db, board)"},
	{"laurel_lists", listColumns + `state VARCHAR(10) NOT NULL, starts_at {time}, ends_at {time}, total_rows BIGINT NOT NULL,
		held_rows BIGINT NOT NULL, as_of {time} NOT NULL, version VARCHAR(20) NOT NULL, PRIMARY KEY (db, board, window_name, {period})`},
	{"laurel_standings", listColumns + `position BIGINT NOT NULL, place BIGINT NOT NULL, member {text} {exact} NOT NULL, score {text} NOT NULL,
		value DOUBLE PRECISION, reached_at {time}, segments {json}, meta {text} {exact}, arrival BIGINT,
		PRIMARY KEY (db, board, window_name, {period}, position)`},
}

// prepare looks first, so that a user who may not create tables can use those that are there.
func (d *database) prepare(ctx context.Context) error {
	for _, table := range tables {
		missing := d.query(ctx, nil, nil, "SELECT * FROM "+table.name+" WHERE 1 = 0")
		if missing == nil {
			continue
		}
		types, err := d.types(ctx, d)
		if err == nil {
			err = d.exec(ctx, types.Replace("CREATE TABLE "+table.name+" ("+table.columns+") {options}"))
		}
		if err == nil && table.name == "laurel_standings" { // if it was dropped alone, the lists are not held
			err = d.exec(ctx, "DELETE FROM laurel_lists")
		}
		if err != nil {
			return fmt.Errorf("%s can be neither read (%w) nor created: %w", table.name, missing, err)
		}
	}
	return nil
}

const insertStandings = "INSERT INTO laurel_standings (db, board, window_name, period, position, place, member, score, value, reached_at, segments, meta, arrival) "

// value returns the score's first field, or nil if it is infinite.
func (r *row) value() *float64 {
	first, _, _ := strings.Cut(r.Score, ",")
	if v, err := strconv.ParseFloat(first, 64); err == nil && !math.IsInf(v, 0) {
		return &v
	}
	return nil
}

// segmentsJSON returns nil if there are none.
func (r *row) segmentsJSON() *string {
	if r.Segments == nil {
		return nil
	}
	text, _ := json.Marshal(r.Segments)
	return new(string(text))
}

func (r *row) arrival() *int64 {
	if r.Arrival == 0 {
		return nil
	}
	return &r.Arrival
}
