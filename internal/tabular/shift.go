package tabular

import (
	"bytes"
	"fmt"
	"slices"
)

// A rowWidth is how many cells the row on some line has.
type rowWidth struct{ cells, line int }

// checkWidth refuses a row whose wanted cells may have been shifted: by a separator within a cell,
// as in ann,1,234, or by a cell that was left out.
func (r *records) checkWidth() error {
	row, last := rowWidth{len(r.cells), r.line}, slices.Max(r.places)
	if r.overflows(last) {
		return malformed(fmt.Sprintf("the row has %d cells, more than the header names; put a cell that holds %q in quotes, or name every column", row.cells, r.separator))
	} else if row.cells <= last {
		return malformed(fmt.Sprintf("the row ends before the column %q; complete it, or leave it out with --lines", r.columns[slices.Index(r.places, last)]))
	}
	// A row may leave off the notes at its end, but only if nothing else can be what is missing.
	gap := false
	for place := 0; place < last && !gap; place++ {
		gap = !slices.Contains(r.places, place)
	}
	telling := gap || row.cells > len(r.names) || row.cells > last+1 && startsAsNumber(r.cells[last+1])
	var other rowWidth
	switch {
	case gap && slices.ContainsFunc(r.names[min(row.cells, len(r.names)):], func(name string) bool { return name != "" }):
		other = rowWidth{len(r.names), max(r.headerLine, r.widest.line)}
	case row.cells < r.widest.cells:
		other = r.widest
	case telling && row.cells > r.narrowest.cells:
		other = r.narrowest
	}
	if other.line != 0 {
		return malformed(fmt.Sprintf("the row has %d cells and line %d has %d, so columns may be shifted; give every row a cell for each column, and put a cell that holds %q in quotes",
			row.cells, other.line, other.cells, r.separator))
	}
	if r.narrowest.line == 0 || row.cells < r.narrowest.cells {
		r.narrowest = row
	}
	if telling && row.cells > r.widest.cells {
		r.widest = row
	}
	return nil
}

// overflows reports whether a row goes beyond the header by more than a separator at its end.
func (r *records) overflows(lastWanted int) bool {
	cells, names := r.cells, r.names
	extra := cells[min(len(cells), len(names)):]
	if !isBlank(extra) {
		return true
	} else if r.separator != ',' {
		return false
	}
	for i := min(len(cells), len(names)) - 1; names[i] == "" && i > 0; i-- {
		if len(cells[i]) > 0 && isDigit(cells[i][0]) {
			return true
		}
	}
	if len(extra) == 0 || lastWanted == len(names)-1 {
		return false
	}
	// The empty cell may be the last column's own, pushed out by 12,5 or by Smith, Ann.
	for i := range lastWanted + 1 {
		if endsInDigit(cells[i]) && len(cells[i+1]) > 0 && isDigit(cells[i+1][0]) {
			return true
		}
	}
	return bytes.Contains(r.raw, []byte(", "))
}

func startsAsNumber(cell []byte) bool {
	cell = bytes.TrimLeft(cell, "+-.")
	return len(cell) > 0 && isDigit(cell[0])
}
