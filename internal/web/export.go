package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/tabular"
)

const (
	csvType   = "text/csv"
	linesType = "application/jsonl"
)

var errShortOfMemory = problem(http.StatusServiceUnavailable, "the server is short of memory, and an export holds on to some; try again later")

type exportInput struct {
	OnBoard
	ForRows
	Format string `query:"format" enum:"csv,jsonl" default:"csv"`
}

// An exporter turns LB.EXPORT's reply into a file, a part at a time.
type exporter struct {
	*session
	server     *Server
	file       *tabular.Writer
	started    bool
	row, cells [][]byte
	err        error
}

func export(c *call, in *exportInput) error {
	s := c.server
	read, with, err := in.of(in.say("LB.EXPORT"))
	if err != nil {
		return err
	}
	if slices.Contains(with.names, "profile") {
		return invalid("an export cannot have profiles, which are other keys; leave profile out of with")
	}
	columns, err := c.columns(&in.OnBoard, &with)
	if err != nil {
		return err
	}
	out, e := c.stream(), &exporter{session: c.session(), server: s}
	if e.file, err = tabular.NewWriter(out, in.Format, columns); err != nil {
		return out.fail(invalid("%v", err))
	}
	c.Header().Set("Content-Type", map[string]string{tabular.CSV: csvType + "; charset=utf-8", tabular.JSONLines: linesType}[in.Format])
	c.Header().Set("Content-Disposition", "attachment; filename=standings."+in.Format)
	e.Spill = e.spill
	e.start(read)
	if e.Closing {
		e.err = cmp.Or[error](e.err, errShortOfMemory)
	}
	if e.Spill, e.Closing = func() {}, false; e.err == nil {
		e.err = e.write()
	}
	if e.err == nil {
		e.err = e.file.Flush()
	}
	if e.err != nil {
		c.Header().Del("Content-Disposition")
		return out.fail(e.err)
	}
	return nil
}

func (c *call) columns(in *OnBoard, with *extras) ([]tabular.Column, error) {
	var fields []string
	if b, err := c.describe(in); err != nil {
		return nil, err
	} else if b.Definition.Value != nil {
		var def struct {
			Fields []board.Field `json:"fields"`
		}
		if err := json.Unmarshal(b.Definition.Value, &def); err != nil {
			return nil, err
		}
		for _, field := range def.Fields {
			fields = append(fields, field.Name)
		}
	}
	var more []tabular.Column
	for _, name := range with.names {
		more = append(more, tabular.Column{Name: name, Text: name != "percentile" && name != "change"})
	}
	for _, dimension := range with.dimensions {
		more = append(more, tabular.Column{Name: dimension, Text: true})
	}
	return tabular.Columns(fields, more...), nil
}

// spill writes the rows so far, or after an error ends the command. The command calls it between two rows.
func (e *exporter) spill() {
	switch {
	case e.err != nil:
	case e.server.stopping.Err() != nil:
		e.err = errStopping
	default:
		e.err = e.write()
	}
	e.Out.Buf, e.Closing = e.Out.Buf[:0], e.err != nil
}

func (e *exporter) write() error {
	r, err := e.replies()
	if err != nil {
		return err
	} else if err := r.Refusal(); err != nil {
		return err
	} else if !e.started {
		r.appendScope(nil)
		r.Count()
		e.started = true
	}
	for len(r.Rest) > 0 && err == nil {
		e.row = e.row[:0]
		for range r.Count() {
			e.row = append(e.row, r.Text())
		}
		e.cells = tabular.AppendCells(e.cells[:0], e.row)
		err = e.file.Write(e.cells)
	}
	return err
}
