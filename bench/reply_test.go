//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestTallyCountsAcrossAnyCut(t *testing.T) {
	const stream = "$2\r\n-5\r\n$9\r\n0a1b-2c3d\r\n"
	for cut := range len(stream) {
		owed := tally(2 * stringLines)
		if err := owed.count([]byte(stream[:cut])); err != nil || owed == 0 {
			t.Fatalf("after %d bytes: owed %d, error %v", cut, owed, err)
		}
		if err := owed.count([]byte(stream[cut:])); err != nil || owed != 0 {
			t.Fatalf("cut at %d: owed %d, error %v", cut, owed, err)
		}
	}
}

func TestTallyRejects(t *testing.T) {
	for stream, want := range map[string]string{
		":1\r\n-ERR no such thing\r\n:1\r\n": `"-ERR no such thing"`,
		"-OOM command not all":               `"-OOM command not all"`,
		":1\r\n:1\r\n:1\r\n:1\r\n":           "more lines",
	} {
		owed := tally(3)
		if err := owed.count([]byte(stream)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("count(%q) = %v, want an error with %s", stream, err, want)
		}
	}
}

func TestSplitReplies(t *testing.T) {
	got := splitReplies("$1\r\n7\r\n$0\r\n\r\n", stringLines)
	if len(got) != 2 || strings.Join(got[0], ",") != "$1,7" || strings.Join(got[1], ",") != "$0," {
		t.Errorf("replies = %q", got)
	}
}

func TestSameLine(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"0.1", "0.10000000000000001", true},
		{"1e+8", "100000000", true},
		{"$3", "$19", true},
		{"0.1", "0.10000000000000002", false},
		{"$3", "$-1", false},
		{":1", ":2", false},
		{":1", "1", false},
		{"ada", "bo", false},
	} {
		if got := sameLine(c.a, c.b); got != c.want {
			t.Errorf("sameLine(%q, %q) = %v", c.a, c.b, got)
		}
	}
}
