//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
)

const httpMust = 0.6

var (
	httpTop = row{name: "httptop", title: "Top ten", replyLines: 1, record: func(t *tape, d *dataset) {
		t.request(http.MethodGet, d.key(0)+"/top", "")
	}}
	httpSubmit = row{name: "httpsubmit", title: "Submit", replyLines: 1, record: func(t *tape, d *dataset) {
		m := d.pick()
		t.request(http.MethodPost, d.key(0)+"/scores", fmt.Sprintf(`{"member":%q,"score":%s}`, d.memberName(m), decimal(d.attempt(m))))
	}}

	httpRows = []row{httpTop, httpSubmit}
)

// request encodes one request about a board, with the headers that any client sends.
func (t *tape) request(method, path, body string) {
	t.http = true
	t.bytes = fmt.Appendf(t.bytes, "%s /v1/boards/%s HTTP/1.1\r\nHost: 127.0.0.1:8379\r\nUser-Agent: bench\r\nAccept: */*\r\n", method, path)
	if body != "" {
		t.bytes = fmt.Appendf(t.bytes, "Content-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	}
	t.bytes = append(append(t.bytes, "\r\n"...), body...)
}

// countHTTP is count for an answer, which is short enough to come in one piece.
func (t *tally) countHTTP(chunk []byte) error {
	if !bytes.HasPrefix(chunk, []byte("HTTP/1.1 200 ")) || !bytes.HasSuffix(chunk, []byte("}\n")) {
		return fmt.Errorf("the answer is %q", chunk)
	}
	*t--
	return nil
}

// startWeb starts Laurel with a plain board, and returns its HTTP port.
func (b *bench) startWeb(ctx context.Context, sh shape) (s *server, httpPort int, err error) {
	if httpPort, err = freePort(); err != nil {
		return nil, 0, err
	}
	p := b.programs[0]
	p.args = func(dir, port string, fsync fsyncPolicy) []string {
		args := laurelArgs(dir, port, fsync)
		args[slices.Index(args, "--http")+1] = "127.0.0.1:" + strconv.Itoa(httpPort)
		return args
	}
	if s, err = b.start(ctx, p, sh, everysec); err != nil {
		return nil, 0, err
	}
	if err := (race{definition: plainBoard, load: &lbNewcomer}).prepare(ctx, s); err != nil {
		s.stop()
		return nil, 0, err
	}
	return s, httpPort, nil
}

// http has no peers but net/http itself.
func (b *bench) http(ctx context.Context) error {
	rows := chosen(httpRows, b.Rows)
	if b.programs[0].isPeer() || len(rows) == 0 {
		return nil
	}
	laurel, port, err := b.startWeb(ctx, standard)
	if err != nil {
		return err
	}
	defer laurel.stop()
	laurel.port = port
	bare, err := b.startBare(ctx, laurel)
	if err != nil {
		return err
	}
	defer bare.stop()

	if err := b.startProfile(laurel); err != nil {
		return err
	}
	var table [][]string
	var t tape
	for _, row := range rows {
		rates, err := b.timeRow(ctx, []*server{laurel, bare}, &t, row, unpipelined)
		if err != nil {
			return fmt.Errorf("%s: %w", row, err)
		}
		progress("%s: %v", row, rates)
		ratio := min(rates[0].cpu/rates[1].cpu, rates[0].clock/rates[1].clock)
		table = append(table, []string{row.title, rates[0].String(), rates[1].String(), times(ratio), verdict(ratio, httpMust)})
	}
	printTitle("HTTP on a plain board with "+standard.title, fmt.Sprintf("%d connections, fsync `%s`. The bare `net/http` handler "+
		"answers with a copy of Laurel's headers and body. The ratio is the lower of those by CPU and by the clock.", unpipelined.connections, everysec))
	printTable([]string{"Row", "Laurel", bare.title, "Ratio", "Must"}, table)
	return b.endProfile(laurel)
}

// startBare starts a server that repeats one of Laurel's answers to each row.
func (b *bench) startBare(ctx context.Context, laurel *server) (*server, error) {
	answers := map[string]any{}
	for method, r := range map[string]row{http.MethodGet: httpTop, http.MethodPost: httpSubmit} {
		var t tape
		var raw bytes.Buffer
		t.record(r, laurel.data, 1, 1)
		if _, err := laurel.play(ctx, &t, 1, &raw); err != nil {
			return nil, err
		}
		answer, err := http.ReadResponse(bufio.NewReader(&raw), nil)
		if err != nil {
			return nil, laurel.blame(err)
		}
		body, _ := io.ReadAll(answer.Body) // it is in memory
		answer.Body.Close()
		answer.Header.Del("Date") // net/http adds these two
		answer.Header.Del("Content-Length")
		answers[method] = map[string]any{"Header": answer.Header, "Body": body}
	}
	text, err := json.Marshal(answers)
	if err != nil {
		return nil, err
	}
	p := program{title: "Bare", path: filepath.Join(b.scratch, "bare"), probe: &httpTop, args: func(_, port string, _ fsyncPolicy) []string {
		return []string{"127.0.0.1:" + port, string(text)}
	}}
	if _, err := output(ctx, "go", "build", "-o", p.path, module+"/bench/bare"); err != nil {
		return nil, err
	}
	s, err := b.start(ctx, p, standard, everysec)
	if err == nil {
		s.data = laurel.data // so that its requests are as long
	}
	return s, err
}
