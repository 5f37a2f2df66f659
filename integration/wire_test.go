//go:build integration

package integration

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

// TestMalformedRequests wants the error that Redis gives, after the replies
// to what came before, and then a hang-up.
func TestMalformedRequests(t *testing.T) {
	endless := strings.Repeat("1", 64<<10+1)
	requests := map[string]string{
		"count is not a number":    "*x\r\n",
		"count is missing":         "*\r\n",
		"count has a plus":         "*+1\r\n$4\r\nPING\r\n",
		"count has a leading zero": "*01\r\n$4\r\nPING\r\n",
		"count has a space":        "*1 \r\n$4\r\nPING\r\n",
		"count overflows":          "*18446744073709551617\r\n$4\r\nPING\r\n",
		"count has no end":         "*" + endless,
		"argument is an integer":   "*1\r\n:1\r\n",
		"argument is an array":     "*1\r\n*1\r\n$4\r\nPING\r\n",
		"argument is an empty row": "*1\r\n\r\n",
		"length is not a number":   "*1\r\n$x\r\n",
		"length is missing":        "*1\r\n$\r\n",
		"length is negative":       "*1\r\n$-1\r\n",
		"length has a plus":        "*1\r\n$+4\r\nPING\r\n",
		"length overflows":         "*1\r\n$18446744073709551620\r\nPING\r\n",
		"length has no end":        "*1\r\n$" + endless,
		"inline has no end":        endless,
		"double quote is open":     "ECHO \"a\r\nSET after yes\r\n",
		"single quote is open":     "ECHO 'a\r\n",
		"text follows a quote":     "ECHO \"a\"b\r\n",
	}
	laurel, redis := startLaurel(t, serveFlags{}), startRedis(t)
	for name, request := range requests {
		t.Run(name, func(t *testing.T) {
			p := dialPair(t, laurel, redis, "2")
			p.write([]byte("ZINCRBY before 1 ada\r\n" + request))
			p.readToHangUp()
		})
	}
	dialPair(t, laurel, redis, "2").compareState()
}

// TestUnusualRequests sends what Redis puts up with, whole and then a byte at a time.
func TestUnusualRequests(t *testing.T) {
	requests := map[string]string{
		"inline":              "ZADD board 1 ada\r\nzrange board 0 -1 withscores\r\n",
		"bare line feeds":     "PING\nECHO a\n",
		"blank lines":         "\r\n\n  \t \r\n",
		"extra spaces":        "  ECHO \t a  \r\n",
		"double quotes":       `ECHO "a b\n\r\t\b\a\\\"\x41\xff\x4\q"` + "\r\n",
		"single quotes":       `ECHO 'a "b" \'\n'` + "\r\n",
		"empty quotes":        "ECHO \"\"\r\nECHO ''\r\n",
		"quote within a word": "ECHO a\"b c\"\r\n",
		"bytes past ASCII":    "ECHO \xff\xa0é\r\n",
		"other RESP kinds":    "+PING\r\n$4\r\nPING\r\n",
		"empty arrays":        "*0\r\n*-1\r\n*-7\r\n",
		"line ends in a name": "*2\r\n$4\r\nECHO\r\n$4\r\n\r\n\r\n\r\n",
		"long unknown words":  strings.Repeat("x", 200) + " " + strings.Repeat("y", 100) + " " + strings.Repeat("z", 100) + " w\r\n",
	}
	laurel, redis := startLaurel(t, serveFlags{}), startRedis(t)
	for name, request := range requests {
		t.Run(name, func(t *testing.T) {
			wire := request + "QUIT\r\n"
			for _, pieces := range [][]string{{wire}, strings.Split(wire, "")} {
				p := dialPair(t, laurel, redis, "2")
				for _, piece := range pieces {
					p.write([]byte(piece))
				}
				p.readToHangUp()
			}
		})
	}
}

// TestHTTPOnTheRESPPort plays a web page that makes a browser send commands as a request's body.
func TestHTTPOnTheRESPPort(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	for _, method := range []string{"POST", "PUT", "GET"} {
		browser := dial(t, laurel)
		must(t, browser.SendRaw([]byte(method+" / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\nSET ran yes\r\n")))
		browser.readToHangUp()
		dial(t, laurel).want("EXISTS ran", ":0")
	}
}

// TestRepliesOfOneServer checks the replies that no second server could predict.
func TestRepliesOfOneServer(t *testing.T) {
	start := time.Now().Unix()
	laurel := startLaurel(t, serveFlags{})
	c := dial(t, laurel)

	id, later := c.do("CLIENT", "ID"), dial(t, laurel).do("CLIENT", "ID")
	if id.Kind != testclient.Integer || id.Equal(later) {
		t.Errorf("two clients have the IDs %s and %s", id, later)
	}
	if hello := c.do("HELLO"); !strings.Contains(hello.String(), `"id" `+id.String()+" ") {
		t.Errorf("HELLO = %s, want the ID %s", hello, id)
	}

	c.want("SAVE", "+OK")
	clock := c.do("TIME")
	if len(clock.Items) != 2 {
		t.Fatalf("TIME = %s, want seconds and microseconds", clock)
	}
	for name, r := range map[string]reply{"TIME": clock.Items[0], "LASTSAVE": c.do("LASTSAVE")} {
		if at, err := strconv.ParseInt(r.Text, 10, 64); err != nil || at < start || at > time.Now().Unix() {
			t.Errorf("%s = %s, want a second since %d", name, r, start)
		}
	}

	if count, listed := c.do("COMMAND", "COUNT"), len(c.do("COMMAND").Items); count.Text != strconv.Itoa(listed) {
		t.Errorf("COMMAND COUNT = %s, but COMMAND lists %d", count, listed)
	}
}
