package mirror

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

func mysqlAt(u *url.URL) (connector, error) {
	database := strings.TrimPrefix(u.Path, "/")
	if database == "" {
		return nil, errors.New("its URL needs a database, as in mysql://user:password@host/database")
	} else if u.Query().Has("password") { // the driver would take it for a variable, and the server would quote it
		return nil, errors.New("its password belongs before the host, as in mysql://user:password@host/database")
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config, err := mysql.ParseDSN("tcp(" + address + ")/?" + u.Query().Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.DBName = u.User.Username(), database
	config.Passwd, _ = u.User.Password()
	config.InterpolateParams, config.ParseTime, config.Loc, config.Logger = true, true, time.UTC, &mysql.NopLogger{}
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	driver, err := mysql.NewConnector(config)
	return func(ctx context.Context) (target, error) { return mysqlDialect.open(ctx, sql.OpenDB(driver)) }, err
}

var mysqlDialect = &dialect{
	begin:        []string{"SET wait_timeout = " + idleSeconds, "BEGIN"},
	commit:       []string{"COMMIT", "SET wait_timeout = DEFAULT"},
	beginReading: []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY"},
	bind:         func(query string) string { return query },

	types: func(ctx context.Context, d *database) (*strings.Replacer, error) {
		// utf8mb4_bin ignores trailing spaces. MariaDB and MySQL each have a name for one that does not.
		var exact string
		err := d.query(ctx, []any{&exact}, nil,
			"SELECT collation_name FROM information_schema.collations WHERE collation_name IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin') ORDER BY 1")
		if err == nil && exact == "" {
			err = errors.New("the server cannot tell names apart by their trailing spaces; use MariaDB 10.2, MySQL 8.0.17 or later")
		}
		return strings.NewReplacer("{exact}", "COLLATE "+exact, "{period}", "`period`", "{time}", "DATETIME(3)", "{text}", "LONGTEXT",
			"{json}", "JSON", "{verbatim json}", "LONGTEXT", "{options}", "ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARACTER SET utf8mb4"), err
	},

	insert: func(k key, l *list, before int, rows []row) (string, []any) {
		const places = "(?,?,?,?,?,?,?,?,?,?,?,?,?)"
		db, name, window, period := any(int64(k.db)), any(k.name), any(l.Window), any(l.Period)
		args := make([]any, 0, strings.Count(places, "?")*len(rows))
		for i := range rows {
			r := &rows[i]
			var reached any
			if r.ReachedAt != nil { // the driver would write the first instant of the year 1 as zeros
				reached = r.ReachedAt.Format("2006-01-02 15:04:05.000")
			}
			args = append(args, db, name, window, period, int64(before+i+1), int64(r.Place), r.Member, r.Score,
				orNull(r.value()), reached, orNull(r.segmentsJSON()), orNull(r.Meta), orNull(r.arrival()))
		}
		return insertStandings + "VALUES " + places + strings.Repeat(","+places, len(rows)-1), args
	},
}

// orNull spares the driver its reflection.
func orNull[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}
