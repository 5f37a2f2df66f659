package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// Options say what to read from a file, and settle what the file cannot.
type Options struct {
	// The names of columns. At and Meta may be empty.
	Member   string
	Scores   []string
	At, Meta string
	Segments []string

	Encoding            string
	Separator           byte
	DecimalMark         string // point or comma
	Dates               string // dmy, mdy, ymd, excel or excel1904
	NoHeader            bool   // the columns are named 1, 2, 3
	Verbatim            bool   // names are any bytes, and are not tidied
	FirstLine, LastLine int    // zero for no limit

	Zone     *time.Location // of times that name none
	DayStart time.Duration  // the time of a date that has none
	Latest   int64          // no time may be later, in Unix milliseconds

	// CheckScore is the rule of a board that exists. Without it, Fields says what a new one needs.
	CheckScore func(score []byte) error

	edited bool // the file is no export, however it starts
}

// columns returns the wanted columns: the member, the scores, and then any time, meta and segments.
func (o *Options) columns() []string {
	optional := slices.DeleteFunc([]string{o.At, o.Meta}, func(name string) bool { return name == "" })
	return slices.Concat([]string{o.Member}, o.Scores, optional, o.Segments)
}

// A Row has a value for each wanted column, spelt as a board reads it, with the scores joined into one.
type Row struct {
	Line   int
	Values [][]byte
}

// A Table is a file that has been checked.
type Table struct {
	Rows     int
	Skipped  int // rows with an empty score
	Nameless int // rows of an export whose member was erased
	Fields   []Field
	Orders   []string // for each field, asc or desc if a column of ranks settles it
	Exported bool     // all of it is as standings are exported
	// Oldest is the earliest time, if there is a column of them.
	Oldest     int64
	OldestLine int
	Notes      []string // what was taken to be so
	// Token is the same for two readings if both the file's bytes and their meaning are.
	Token string

	options      Options
	marks, dates choice
}

// Check reads all of a file, in memory that does not grow with it. It calls open again if later
// rows settle how to read earlier ones.
func Check(open func() io.Reader, o Options) (*Table, error) {
	t := &Table{options: o, marks: newChoice("--decimal-mark", o.DecimalMark, "point", "comma"), dates: newChoice("--dates", o.Dates, dateWays...)}
	for {
		file, meaning := xxh3.New(), xxh3.New()
		r, err := t.newReader(io.TeeReader(open(), file))
		if err != nil {
			return nil, err
		}
		var values []byte
		err = r.each(func(row *Row) error {
			for _, value := range row.Values {
				values = append(append(values, byte(len(value)), byte(len(value)>>8)), value...)
			}
			if len(values) >= bufferBytes {
				_, _ = meaning.Write(values)
				values = values[:0]
			}
			return nil
		})
		if errors.Is(err, errEdited) {
			t.options.edited = true
			continue
		} else if err != nil {
			return nil, err
		}
		marks, dates := t.settle(&t.marks, &r.marks, r.presumesPoint()), t.settle(&t.dates, &r.dates, false)
		if marks || dates {
			continue
		}
		_, _ = meaning.Write(values)
		if r.src != nil { // after the last wanted line
			if _, err := io.Copy(io.Discard, r.src); err != nil {
				return nil, err
			}
		}
		t.Token = fmt.Sprintf("%x-%x", file.Sum128().Bytes(), meaning.Sum128().Bytes())
		return t, t.conclude(r)
	}
}

// settle takes over what a reading has shown, and reports whether some rows must be read again in its light.
func (t *Table) settle(known, shown *choice, presumeFirst bool) (again bool) {
	switch doubt := shown.doubt; {
	case doubt.Line == 0:
		known.open, known.shown = shown.open, shown.shown
	case shown.open != known.open:
		known.open, known.shown = shown.open, shown.shown
		return true
	case presumeFirst:
		t.Notes = append(t.Notes, fmt.Sprintf("%v. A point in such a file is taken for the decimal mark.", doubt))
		shown.doubt = Fault{}
	}
	return false
}

func (t *Table) conclude(r *reader) error {
	for _, doubt := range []Fault{r.marks.doubt, r.dates.doubt} {
		if doubt.Line != 0 {
			// Other faults may come of the wrong reading.
			return fmt.Errorf("%w; give one of those flags", doubt)
		}
	}
	for i := range r.extents {
		field := r.extents[i].field(r.exported)
		if t.Fields = append(t.Fields, field); field.Float && r.extents[i].unfit != 0 && t.options.CheckScore == nil {
			r.faults.add(Fault{r.extents[i].unfit, t.options.Scores[i], "the column has more digits than a board can hold: 18, with up to 9 decimals; round the scores"})
		}
	}
	r.checkTotals()
	if err := r.checkKeys(); err != nil {
		return err
	} else if r.faults.count > 0 {
		return &r.faults
	}
	t.Rows, t.Skipped, t.Nameless, t.Exported, t.Oldest, t.OldestLine = r.rows, r.skipped, r.nameless, r.exported, r.oldest, r.oldestLine
	t.Notes = append(t.Notes, r.notes...)
	if r.audit.mayBeGrouped() && !r.json && !t.marks.given {
		t.Notes = append(t.Notes, "A point is taken for the decimal mark. If it separates thousands, give --decimal-mark comma.")
	}
	var mixed int
	if t.Orders, mixed = r.ranking.orders(); mixed >= 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("The file's ranks do not follow %q, so the board's will differ.", t.options.Scores[mixed]))
	}
	if r.zoneless {
		t.Notes = append(t.Notes, fmt.Sprintf("Times that name no zone are taken to be in %s; --zone says otherwise.", cmp.Or(t.options.Zone, time.UTC)))
	}
	if way := t.dates.way(); t.dates.shown != 0 && !strings.HasPrefix(way, "excel") {
		t.Notes = append(t.Notes, fmt.Sprintf("Dates are in the order %s, as line %d shows.", way, t.dates.shown))
	}
	return nil
}

// Each reads the file again, and yields its rows. Each lasts until the next.
func (t *Table) Each(src io.Reader, yield func(*Row) error) error {
	r, err := t.newReader(src)
	if err != nil {
		return err
	}
	r.checked = true
	return r.each(yield)
}
