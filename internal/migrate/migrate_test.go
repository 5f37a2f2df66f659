package migrate

import (
	"slices"
	"testing"
)

// The answers are those of CLUSTER KEYSLOT.
func TestSlotOf(t *testing.T) {
	for key, want := range map[string]int{"": 0, "123456789": 0x31c3, "foo": 12182, "x{foo}{bar}": 12182, "{bar}": 5061} {
		if got := slotOf(key); got != want {
			t.Errorf("slotOf(%q) = %d, want %d", key, got, want)
		}
	}
	for _, key := range []string{"{}{foo}", "{foo", "}foo{"} {
		if slotOf(key) == slotOf("foo") || slotOf(key) == slotOf("") {
			t.Errorf("%q was taken to have a tag", key)
		}
	}
}

func TestPiecesFollowTheSizeOfRows(t *testing.T) {
	for _, c := range []struct{ count, bytes, want int }{
		{4, 0, 32},
		{256, 1000, pieceItems},
		{pieceItems, 4 * pieceBytes, pieceItems / 4},
		{4, 100 * pieceBytes, 1},
	} {
		if got := nextCount(c.count, [][]byte{make([]byte, c.bytes)}); got != c.want {
			t.Errorf("after %d rows in %d bytes it asks for %d, want %d", c.count, c.bytes, got, c.want)
		}
	}
}

func TestGroupsAreBoundedAndCoverEveryValue(t *testing.T) {
	values := make([]value, 10)
	for i := range values {
		values[i].bytes = groupBytes / 4
	}
	values[0] = value{bytes: 100 * groupBytes, large: true} // it is not held with the others
	var got [][2]int
	for from, to := range groups(values) {
		got = append(got, [2]int{from, to})
	}
	if want := [][2]int{{0, 5}, {5, 9}, {9, 10}}; !slices.Equal(got, want) {
		t.Errorf("the groups are %v, want %v", got, want)
	}
}
