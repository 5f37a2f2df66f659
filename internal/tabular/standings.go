package tabular

import "bytes"

// Columns returns those of a board's standings: rank, member, the fields of its score, and any extras.
// A sorted set has no fields to name, and gets one called score.
func Columns(fields []string, extras ...Column) []Column {
	if len(fields) == 0 {
		fields = []string{"score"}
	}
	columns := []Column{{Name: "rank"}, {Name: "member", Text: true}}
	for _, name := range fields {
		columns = append(columns, Column{Name: name})
	}
	return append(columns, extras...)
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
