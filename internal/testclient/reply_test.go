package testclient

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

func parse(wire string) (Reply, error) {
	return readReply(bufio.NewReader(strings.NewReader(wire)))
}

func TestRepliesStayDistinct(t *testing.T) {
	cases := []struct{ wire, printed, json string }{
		{"+1\r\n", `+1`, `"1"`},
		{":1\r\n", `:1`, `1`},
		{",1\r\n", `,1`, `"1"`},
		{"$1\r\n1\r\n", `"1"`, `"1"`},
		{"$2\r\n\r\n\r\n", `"\r\n"`, `"\r\n"`},
		{"=5\r\ntxt:1\r\n", `="txt:1"`, `"txt:1"`},
		{"-ERR no\r\n", `-ERR no`, `{"error":"ERR no"}`},
		{"$0\r\n\r\n", `""`, `""`},
		{"$-1\r\n", `$-1`, `null`},
		{"*-1\r\n", `*-1`, `null`},
		{"_\r\n", `_`, `null`},
		{"*0\r\n", `[]`, `[]`},
		{"*2\r\n+a\r\n*1\r\n:1\r\n", `[+a [:1]]`, `["a",[1]]`},
		{"*2\r\n+a\r\n:1\r\n", `[+a :1]`, `["a",1]`},
		{"%1\r\n+a\r\n:1\r\n", `%[+a :1]`, `["a",1]`},
	}
	for i, c := range cases {
		reply, err := parse(c.wire)
		if err != nil {
			t.Fatalf("%q: %v", c.wire, err)
		}
		if got := reply.String(); got != c.printed {
			t.Errorf("%q prints as %s, want %s", c.wire, got, c.printed)
		}
		if got, err := json.Marshal(reply); err != nil || string(got) != c.json {
			t.Errorf("%q as JSON = %s, %v; want %s", c.wire, got, err, c.json)
		}
		for j, d := range cases {
			if other, _ := parse(d.wire); reply.Equal(other) != (i == j) {
				t.Errorf("%q equals %q: %t", c.wire, d.wire, i != j)
			}
		}
	}
}

func TestBrokenRepliesAreErrors(t *testing.T) {
	for _, wire := range []string{
		"\n", "+OK\n", "+OK", "?1\r\n", "$01\r\na\r\n", "$-2\r\n", "%-1\r\n", "$1\r\nabc", "$1\r\n", "*2\r\n:1\r\n",
	} {
		if reply, err := parse(wire); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("%q = %v, %v; want an error other than a clean hang-up", wire, reply, err)
		}
	}
}
