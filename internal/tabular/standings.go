package tabular

import (
	"bytes"
	"slices"
	"strings"
)

// These go before the name of a field, or of an extra, that another column has.
const (
	fieldPrefix = "score:"
	extraPrefix = "with:"
)

// fieldColumn also marks what only looks marked, so that no two fields get one name.
func fieldColumn(name string) string {
	bare := name
	for strings.HasPrefix(bare, fieldPrefix) {
		bare = bare[len(fieldPrefix):]
	}
	if bare == "rank" || bare == "member" {
		return fieldPrefix + name
	}
	return name
}

// aliases returns what an export of those fields calls each wanted column.
func (o *Options) aliases() []string {
	names, fields := o.columns(), len(o.Scores)
	standings := Columns(o.Scores)
	for i := 1; i < len(names); i++ {
		if i <= fields {
			names[i] = fieldColumn(names[i])
		} else {
			names[i] = extraColumn(names[i], standings)
		}
	}
	return names
}

func extraColumn(name string, before []Column) string {
	for slices.ContainsFunc(before, func(c Column) bool { return c.Name == name }) {
		name = extraPrefix + name
	}
	return name
}

// Columns returns those of a board's standings: rank, member, the fields of its score, and any extras.
// A sorted set has no fields to name, and gets one called score. No two have the same name.
func Columns(fields []string, extras ...Column) []Column {
	if len(fields) == 0 {
		fields = []string{"score"}
	}
	columns := []Column{{Name: "rank"}, {Name: "member", Text: true}}
	for _, name := range fields {
		columns = append(columns, Column{Name: fieldColumn(name)})
	}
	for _, extra := range extras {
		columns = append(columns, Column{extraColumn(extra.Name, columns), extra.Text})
	}
	return columns
}

// AppendCells appends the cells for those columns, given a row's items as LB.EXPORT has them:
// the rank in digits, the member, the score, and any extras. A null is nil.
func AppendCells(cells, row [][]byte) [][]byte {
	cells = append(cells, row[:2]...)
	for field := range bytes.SplitSeq(row[2], []byte(",")) {
		cells = append(cells, field)
	}
	return append(cells, row[3:]...)
}
