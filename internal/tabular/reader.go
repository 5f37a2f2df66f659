package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/calendar"
)

// A reader turns records into rows, in one pass over a file.
type reader struct {
	*records
	marks, dates choice
	checked      bool // the file is known to be sound

	row         Row
	score, time []byte
	lastDate    []byte // as written: neighbouring rows often have the same

	faults                  faults
	notes                   []string
	alike                   map[likeness]string // the first name of each
	noted                   map[string]bool
	extents                 []extent
	rows, skipped, nameless int
	oldest                  int64
	oldestLine              int
	all, members            span // the rows, and those that do not look like totals
	ranking                 ranking
	ranked                  bool // a column called rank is not itself wanted
	zoneless                bool
	doubtedComma            bool
}

func (t *Table) newReader(src io.Reader) (*reader, error) {
	records, err := openRecords(src, &t.options)
	if err != nil {
		return nil, err
	}
	fields := len(t.options.Scores)
	return &reader{
		records: records, marks: t.marks, dates: t.dates, noted: map[string]bool{}, alike: map[likeness]string{}, extents: make([]extent, fields),
		ranking: ranking{trends: make([]trend, fields)}, ranked: records.exported || !slices.ContainsFunc(records.columns, isRank),
	}, nil
}

// presumesPoint reports whether all that is in doubt is 1.234, in a format that does not go with decimal commas.
func (r *reader) presumesPoint() bool { return (r.json || r.separator == ',') && !r.doubtedComma }

func (r *reader) each(yield func(*Row) error) error {
	for {
		before := r.faults.count
		switch err := r.next(); {
		case err == nil && r.exported && !r.checked && !r.asExported():
			return errEdited
		case err == nil:
			if r.read() && r.faults.count == before {
				r.rows++
				if err := yield(&r.row); err != nil {
					return err
				}
			}
		case isMalformed(err):
			r.faults.add(Fault{Line: r.line, Problem: err.Error()})
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
		if r.checked && r.faults.count > 0 {
			return fmt.Errorf("the file has changed since it was checked: %w", &r.faults)
		}
	}
}

func (r *reader) fail(column int, format string, args ...any) {
	r.faults.add(Fault{r.line, r.columns[column], fmt.Sprintf(format, args...)})
}

// note says each kind of thing once for a file.
func (r *reader) note(column int, format string, args ...any) {
	if !r.noted[format] {
		r.noted[format], r.notes = true, append(r.notes, Fault{r.line, r.columns[column], fmt.Sprintf(format, args...)}.Error())
	}
}

// read fills in the row, unless it is one to skip.
func (r *reader) read() bool {
	column := 1 + len(r.o.Scores)
	for i := 1; i < column; i++ {
		if r.wanted[i] = trim(r.wanted[i]); len(r.wanted[i]) == 0 {
			r.skipped++
			return false
		}
	}
	member := r.readName(0)
	if len(member) == 0 && r.exported {
		r.nameless++
		return false
	} else if !r.checked {
		r.checkMember(member)
	}
	values := r.row.Values[:0]
	values = append(values, member, r.readScore())
	if r.o.At != "" {
		values, column = append(values, r.readTime(column)), column+1
	}
	if r.o.Meta != "" {
		values, column = append(values, r.readText(column, maxMetaBytes)), column+1
	}
	for ; column < len(r.columns); column++ {
		values = append(values, r.readName(column))
	}
	r.row = Row{r.line, values}
	return true
}

func (r *reader) readScore() []byte {
	r.score = r.score[:0]
	sound := true
	for i := range r.extents {
		plain := r.readNumber(1 + i)
		if sound = sound && plain != nil; sound && !r.checked && r.o.CheckScore == nil {
			r.extents[i].add(plain, r.line)
		}
		r.score = append(append(r.score, plain...), ',')
	}
	if r.score = r.score[:len(r.score)-1]; sound && !r.checked && r.o.CheckScore != nil {
		if err := r.o.CheckScore(r.score); err != nil {
			r.faults.add(Fault{r.line, strings.Join(r.o.Scores, ","), err.Error()})
		}
	}
	if sound && !r.checked && r.ranked && r.rank != nil {
		r.ranking.add(r.rank, r.score, r.line)
	}
	return r.score
}

// readNumber returns nil for a cell that is none.
func (r *reader) readNumber(column int) []byte {
	text := r.wanted[column]
	if isWhole(text) {
		return text
	}
	if r.literal[column] || r.exported && !r.marks.given {
		var ok bool
		if r.marks.result, ok = appendNumber(r.marks.result[:0], text, '.'); ok && bytes.IndexByte(text, ',') < 0 && bytes.IndexByte(text, ':') < 0 {
			return r.marks.result
		}
	}
	plain, err := r.marks.read(Fault{Line: r.line, Column: r.columns[column]}, text, func(b []byte, way int) ([]byte, bool) {
		return appendNumber(b, text, marks[way])
	})
	switch {
	case err != nil:
		r.fail(column, "%v", err)
	case plain == nil:
		r.fail(column, "%.64q is not a number; write it like 900, -1,234.5 or 1:23.456, or leave the cell empty", text)
	case bytes.IndexByte(text, ':') >= 0:
		if e := &r.extents[column-1]; !e.laps {
			e.laps = true
			r.note(column, "times such as %s are counted in seconds, here %s.", text, plain)
		}
	case bytes.IndexByte(text, ',') >= 0:
		r.doubtedComma = true
	}
	return plain
}

func (r *reader) readTime(column int) []byte {
	text := trim(r.wanted[column])
	if len(text) == 0 {
		r.fail(column, "the row has a score but no time; give it one, or leave the row out with --lines")
		return nil
	} else if bytes.Equal(text, r.lastDate) {
		return r.time
	}
	d, ok := parseDate(text)
	spell := func(b []byte, way int) ([]byte, bool) {
		instant, ok := d.at(way, r.o)
		return calendar.AppendTime(b, instant), ok
	}
	var plain []byte
	var err error
	if ok && !d.plain && !d.sorted {
		plain, err = r.dates.read(Fault{Line: r.line, Column: r.columns[column]}, text, spell)
	} else if ok {
		if r.dates.result, ok = spell(r.dates.result[:0], ymd); ok {
			plain = r.dates.result
		}
	}
	if err != nil {
		r.fail(column, "%v", err)
		return nil
	} else if plain == nil {
		r.fail(column, "%.64q is not a time; write it like 2027-01-31, 2027-01-31 15:04:05, 2027-01-31T15:04:05+09:00, 31 Jan 2027 or 31/01/2027", text)
		return nil
	}
	instant, err := calendar.ParseTime(string(plain))
	if err != nil || instant > r.o.Latest && !r.checked {
		r.fail(column, "%.64q is %s, which is ahead of the server's clock; check the date, --dates and --zone", text, plain)
		return nil
	} else if r.oldestLine == 0 || instant < r.oldest {
		r.oldest, r.oldestLine = instant, r.line
	}
	r.zoneless = r.zoneless || !d.plain && d.zone == nil
	r.lastDate, r.time = append(r.lastDate[:0], text...), append(r.time[:0], plain...)
	return r.time
}
