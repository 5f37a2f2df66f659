package web_test

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestExportsAView(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"fields":[{"name":"wins"},{"name":"goals"}],"segments":["country"]}`)
	s.do("LB.SUBMIT", "b", "=1+1", "3,7", "SEGMENT", "country", "KR")
	s.do("LB.SUBMIT", "b", "bo", "2,9")
	s.expect("GET b/export?with=segment:country,percentile", 200, "rank,member,wins,goals,percentile,country\n1,'=1+1,3,7,50.00,KR\n2,bo,2,9,0.00,")
	s.expect("GET b/export?format=jsonl&segment=country:KR", 200, `{"rank":1,"member":"=1+1","wins":3,"goals":7}`)
	s.expect("GET b/export?format=xml", 422, "query.format")
	s.expect("GET b/export?window=none", 422, "window")
	s.expect("GET none/export", 404, "NOBOARD")
}

// An export of this many long names is more than the sockets hold, so it waits for its reader.
const longExport = 30_000

func startLongExport(t *testing.T) site {
	s := start(t)
	s.fill(strings.Repeat("m", 1000), longExport)
	return s
}

func TestExportsAreFewAndEachIsOnePicture(t *testing.T) {
	s := startLongExport(t)
	var exports []answer
	for range 4 {
		exports = append(exports, s.open("GET z/export"))
	}
	s.expect("GET z/export", 429, "4 exports at a time")
	s.do("ZREMRANGEBYRANK", "z", "0", "-2")
	text, err := io.ReadAll(exports[0].stream)
	if lines := strings.Count(string(text), "\n"); err != nil || lines != 1+longExport {
		t.Errorf("the export has %d lines, and the error %v", lines, err)
	}
	for _, export := range exports {
		export.Close()
	}
	eventually(t, "the exports have ended", func() bool {
		return s.metric(`laurel_http_request_duration_seconds_count{operation="export",status="200"}`) == 4
	})
	s.expect("GET z/export?format=jsonl", 200, `{"rank":1,"member":"`+strings.Repeat("m", 1000)+`29999","score":29999}`)
}

func TestAnExportThatIsCutShortIsBroken(t *testing.T) {
	s := startLongExport(t)
	export := s.open("GET z/export")
	s.do("CONFIG", "SET", "maxmemory", "1")
	if _, err := io.Copy(io.Discard, export.stream); export.status != 200 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the export has the status %d, and ends with %v", export.status, err)
	}
	s.expect("GET z/export", 503, "short of memory")
}
