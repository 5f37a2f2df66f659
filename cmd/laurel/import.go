package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/schollz/progressbar/v3"
	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/tabular"
)

type importer struct {
	Board string `arg:"" help:"The board, which is created if it is missing."`
	File  string `arg:"" help:"CSV, TSV or JSON Lines. - is standard input."`

	Member  string   `default:"member" placeholder:"COL" help:"The column of names. The default is member."`
	Score   []string `placeholder:"COL" help:"The columns of a score's fields, in order. COL:asc makes less better. The default is the board's own fields, or score."`
	At      string   `placeholder:"COL" help:"The column that says when each score was made."`
	Segment []string `placeholder:"COL" sep:"none" help:"A column of segments, named as its dimension is. May be repeated."`
	Meta    string   `placeholder:"COL" help:"A column of text that goes with each score."`
	Keep    string   `placeholder:"RULE" default:"" enum:",best,last,sum" help:"What a new board does with a member's next score: best (the default), last or sum."`
	Label   string   `placeholder:"TEXT" help:"A board takes a file once. With another label, it takes the file again."`

	Encoding    string `group:"Reading the file" placeholder:"NAME" help:"Its encoding, such as windows-1252, if it is not UTF-8 and has no byte-order mark."`
	Separator   string `group:"Reading the file" placeholder:"CHAR" help:"What stands between cells, such as ; or tab. The header usually shows it."`
	DecimalMark string `group:"Reading the file" placeholder:"MARK" default:"" enum:",point,comma" help:"point or comma, where no row settles 1,234."`
	Dates       string `group:"Reading the file" placeholder:"ORDER" default:"" enum:",dmy,mdy,ymd,excel,excel1904" help:"dmy, mdy or ymd, where no row settles 03/04/2026. excel or excel1904 for a spreadsheet's counts of days."`
	Zone        string `group:"Reading the file" placeholder:"NAME" help:"The zone of times that name none, such as Asia/Seoul. The default is the board's, or UTC."`
	Lines       string `group:"Reading the file" placeholder:"FROM-TO" help:"Take only the rows on these lines, such as 1-40 or 500-."`
	NoHeader    bool   `group:"Reading the file" help:"There is no header, and the columns are called 1, 2, 3."`
	Verbatim    bool   `group:"Reading the file" help:"Keep names byte for byte, even if they are not valid text."`
	client
}

// A board takes no score from further ahead.
const maxAhead = 5 * time.Minute

func (c *importer) Run() error {
	ctx := context.Background()
	server, err := c.connectToWrite(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	def, err := definitionOf(ctx, server, c.Board)
	if isWrongType(err) {
		return fmt.Errorf("%q is a key, but not a board; import into another name", c.Board)
	} else if err != nil && !isNoBoard(err) {
		return err
	}
	// A writer may create a board, but not fill it. Asking about a file changes nothing.
	if err := server.Do(ctx, "LB.IMPORT", c.Board, "none").Err(); err != nil && !isNoBoard(err) {
		return err
	}
	now, err := server.Time(ctx).Result()
	if err != nil {
		return err
	}
	want, err := c.definition(def)
	if err != nil {
		return err
	}
	options, err := c.reading(want, def, now)
	if err != nil {
		return err
	}
	file, err := openSource(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	table, err := check(file, options)
	if err != nil {
		return fmt.Errorf("nothing was imported from %s:\n%w", file.name, err)
	}
	for _, note := range table.Notes {
		remark("Note: %s", note)
	}
	if err := c.followRanks(want, def, table); err != nil {
		return err
	}
	if def == nil {
		if def, err = c.create(ctx, server, want, table); err != nil {
			return err
		}
	}
	return c.load(ctx, c.newSender(server, want, def, table), file, def, now)
}

func check(file *source, options tabular.Options) (*tabular.Table, error) {
	bar := newProgress("checking", file.size, progressbar.OptionShowBytes(true))
	defer bar.Close()
	table, err := tabular.Check(func() io.Reader {
		bar.Reset()
		return io.TeeReader(file.open(), bar)
	}, options)
	if err == nil && table.Rows == 0 && !table.Exported {
		err = fmt.Errorf("no row has a score in %q", strings.Join(options.Scores, ","))
	}
	return table, err
}

var lineRange = regexp.MustCompile(`^(\d{1,15})-(\d{0,15})$`)

// reading returns how to read the file for a board, which may not exist yet.
func (c *importer) reading(want, def *board.Definition, now time.Time) (o tabular.Options, err error) {
	o = tabular.Options{
		Member: c.Member, Scores: fieldNames(want), At: c.At, Meta: c.Meta, Segments: c.Segment,
		Encoding: c.Encoding, DecimalMark: c.DecimalMark, Dates: c.Dates, NoHeader: c.NoHeader, Verbatim: c.Verbatim,
		Latest: now.Add(maxAhead).UnixMilli(),
	}
	if def != nil {
		days := calendarOf(def)
		o.CheckScore, o.Zone, o.DayStart = def.CheckScore, days.Zone, days.DayStart
	}
	if c.Zone != "" {
		if o.Zone, err = calendar.LoadZone(c.Zone); err != nil {
			return o, fmt.Errorf("--zone: %w", err)
		}
	}
	switch s := c.Separator; {
	case s == "tab" || s == `\t`:
		o.Separator = '\t'
	case len(s) == 1 && !strings.ContainsAny(s, "\" \r\n"):
		o.Separator = s[0]
	case s != "":
		return o, fmt.Errorf("--separator %q must be tab, or one ASCII character other than a space or a quote", s)
	}
	if m := lineRange.FindStringSubmatch(cmp.Or(c.Lines, "0-")); m != nil {
		o.FirstLine, _ = strconv.Atoi(m[1])
		if o.LastLine, _ = strconv.Atoi(m[2]); m[2] == "" || o.LastLine >= max(o.FirstLine, 1) {
			return o, nil
		}
	}
	return o, fmt.Errorf("--lines %q is not a range such as 1-40 or 500-", c.Lines)
}

func (c *importer) newSender(server *redis.Client, want, def *board.Definition, table *tabular.Table) *sender {
	// Standings list the winner of a tie first, so where that is the last to arrive they must arrive backwards.
	s := &sender{server: server, board: c.Board, table: table, backwards: table.Exported && def.Ties == "last"}
	if c.At != "" {
		s.extras = append(s.extras, "WITHTIME")
	}
	if c.Meta != "" {
		s.extras = append(s.extras, "WITHMETA")
	}
	for _, dimension := range want.Segments {
		s.extras = append(s.extras, "WITHSEGMENT", dimension)
	}
	s.token = fmt.Sprintf("%s-%x", table.Token, xxh3.Hash(fmt.Appendf(nil, "%q %q", s.extras, c.Label)))
	return s
}

func (c *importer) load(ctx context.Context, s *sender, file *source, def *board.Definition, now time.Time) error {
	table := s.table
	before, err := s.server.Do(ctx, "LB.IMPORT", c.Board, s.token).Int()
	if err != nil {
		return err
	}
	// Rows that were taken long ago may be older, and must not stand in the way of the rest.
	if oldest := oldestKept(def, now); before == 0 && table.OldestLine != 0 && table.Oldest < oldest {
		return fmt.Errorf("nothing was imported from %s:\nline %d, column %q: %s is before the periods that the board keeps, which start at %s; remove such rows",
			file.name, table.OldestLine, c.At, calendar.AppendTime(nil, table.Oldest), calendar.AppendTime(nil, oldest))
	}
	if before < table.Rows {
		if err := s.send(ctx, file, before); err != nil {
			return err
		}
	} else if before > 0 {
		remark("Note: to count the same file once more, give it a new --label.")
	}
	result := fmt.Sprintf("Imported %s into %s.", counted(table.Rows-before, "row"), printable(c.Board))
	if before > 0 {
		result += fmt.Sprintf(" It had already taken %s of this file.", counted(before, "row"))
	}
	if table.Skipped > 0 {
		result += fmt.Sprintf(" Skipped %s with an empty score.", counted(table.Skipped, "row"))
	}
	if table.Nameless > 0 {
		result += fmt.Sprintf(" Skipped %s with no name, such as an erased member leaves.", counted(table.Nameless, "row"))
	}
	_, err = fmt.Println(result)
	return err
}
