package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// difference says how two small values of one type differ, or returns "".
func (m Merge) difference(source, laurel *value) string {
	theirs, ours, width := source.items, laurel.items, source.width
	if slices.EqualFunc(theirs, ours, bytes.Equal) {
		return ""
	}
	if !source.named() {
		if a, b := source.positions(theirs), source.positions(ours); a != b {
			return describeLengths(int64(a), int64(b))
		}
		return firstMismatch(source, 0, theirs, ours)
	}
	unmatched := make(map[string][]byte, len(ours)/width)
	for row := range slices.Chunk(ours, width) {
		unmatched[string(row[0])] = row[width-1]
	}
	for row := range slices.Chunk(theirs, width) {
		if got := unmatched[string(row[0])]; !m.agree(source.kind, row[width-1], got) {
			return describeRow(source, row[0], row[width-1], got)
		}
	}
	for row := range slices.Chunk(theirs, width) { // only now, as a scan may repeat a row
		delete(unmatched, string(row[0]))
	}
	for row := range slices.Chunk(ours, width) {
		if got := unmatched[string(row[0])]; !m.agree(source.kind, nil, got) {
			return describeRow(source, row[0], nil, got)
		}
	}
	return ""
}

// agree reports whether Laurel's value or score for a name is one that the merge should leave. Nil is none.
func (m Merge) agree(kind string, source, laurel []byte) bool {
	switch {
	case source == nil:
		return laurel == nil || m.adds()
	case laurel == nil:
		return false
	case bytes.Equal(source, laurel):
		return true
	case kind != zsetType:
		return false
	}
	// Servers, and even their commands, spell one score in several ways.
	a, errA := strconv.ParseFloat(string(source), 64)
	b, errB := strconv.ParseFloat(string(laurel), 64)
	return cmp.Or(errA, errB) == nil && (a == b || m == Max && b > a || m == Min && b < a)
}

// describeRow shows scores, and no other values: those may be secrets.
func describeRow(v *value, name, source, laurel []byte) string {
	row := fmt.Sprintf("%s %.100q", v.noun, name)
	switch {
	case source == nil:
		return row + " is only in Laurel"
	case laurel == nil:
		return row + " is only in the source"
	case v.kind == zsetType:
		return fmt.Sprintf("%s has %s in the source, %s in Laurel", row, source, laurel)
	}
	return row + " has another value"
}

func describeLengths(source, laurel int64) string {
	return fmt.Sprintf("its length is %d in the source, %d in Laurel", source, laurel)
}

// positions counts a list's elements, or a string's bytes.
func (v *value) positions(items [][]byte) int {
	if v.kind == stringType {
		return len(items[0])
	}
	return len(items)
}

// firstMismatch compares the parts of two lists or strings that start at an offset.
func firstMismatch(v *value, offset int, source, laurel [][]byte) string {
	if slices.EqualFunc(source, laurel, bytes.Equal) {
		return ""
	}
	same := func(i int) bool { return bytes.Equal(source[i], laurel[i]) }
	if v.kind == stringType {
		same = func(i int) bool { return source[0][i] == laurel[0][i] }
	}
	i, both := 0, min(v.positions(source), v.positions(laurel))
	for i < both && same(i) {
		i++
	}
	return fmt.Sprintf("%s %d differs", v.noun, offset+i)
}
