package resp

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll returns every request in the stream, and the error that ended it.
func readAll(src io.Reader) (requests []string, err error) {
	var r Reader
	for {
		if _, err := r.Fill(src); err != nil {
			return requests, err
		}
		for {
			args, err := r.Next()
			if err != nil {
				return requests, err
			}
			if args == nil {
				break
			}
			requests = append(requests, fmt.Sprintf("%q", args))
		}
		r.Release()
	}
}

var streams = map[string]string{
	"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*0\r\n*-1\r\n\r\nPING\n": `["GET" ""] ["PING"] EOF`,
	"SET k \"a\\x41\\n\" 'it\\'s' x\"y z\"\r\n":            `["SET" "k" "aA\n" "it's" "xy z"] EOF`,
	"PING\r\nGET \"k\"x\r\n":                               `["PING"] Protocol error: unbalanced quotes in request`,
	"*x\r\n":                                               "Protocol error: invalid multibulk length",
	"*1\r\n+a\r\n":                                         "Protocol error: expected '$', got '+'",
	"*1\r\n$-1\r\n":                                        "Protocol error: invalid bulk length",
	"*1\r\n$01\r\na\r\n":                                   "Protocol error: invalid bulk length",
	"*1\r\n$1\r\nab\r\n":                                   "Protocol error: a bulk string is longer than its length says",
	"*16777216\r\n$536870912\r\n":                          "EOF",
	"*16777217\r\n":                                        "Protocol error: invalid multibulk length: a request may have at most 16,777,216 arguments",
	"*1\r\n$536870913\r\n":                                 "Protocol error: invalid bulk length: a value may have at most 512 MiB",
	strings.Repeat(" ", MaxInlineBytes-1) + "a\n":          `["a"] EOF`,
	strings.Repeat(" ", MaxInlineBytes) + "a\n":            "Protocol error: too big inline request",
}

func summary(requests []string, err error) string {
	return strings.Join(append(requests, err.Error()), " ")
}

func TestStreamsReadTheSameHoweverTheyAreCut(t *testing.T) {
	for stream, want := range streams {
		for _, src := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got := summary(readAll(src)); got != want {
				t.Errorf("%.40q gives %s, want %s", stream, got, want)
			}
		}
	}
}

func TestALengthAloneTakesNoMemory(t *testing.T) {
	var r Reader
	src := strings.NewReader("*16777216\r\n$536870912\r\nabc")
	for range 3 {
		_, _ = r.Fill(src)
		if args, err := r.Next(); args != nil || err != nil || cap(r.buf) > minBufferBytes || cap(r.args) > 0 {
			t.Fatalf("got %q and %v, with %d bytes of buffer", args, err, cap(r.buf))
		}
	}
}

func FuzzReader(f *testing.F) {
	for stream := range streams {
		if len(stream) < 100 {
			f.Add([]byte(stream))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole := summary(readAll(bytes.NewReader(stream)))
		if cut := summary(readAll(iotest.OneByteReader(bytes.NewReader(stream)))); whole != cut {
			t.Fatalf("whole: %s\nbyte by byte: %s", whole, cut)
		}
	})
}
