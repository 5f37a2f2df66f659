//go:build integration && unix

package integration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// standings are definitions, and lists of rows, by name.
type standings map[string][]string

// A mirroredRow is what both a mirror and LB.TOP say of a row.
type mirroredRow struct {
	Place         int
	Member, Score string
	ReachedAt     *time.Time `json:"reached_at"`
	Meta          *string
	Segments      map[string]string
}

func (r mirroredRow) String() string {
	text := fmt.Sprintf("%d %q %s %q", r.Place, r.Member, r.Score, r.Segments)
	if r.ReachedAt != nil {
		text += " " + r.ReachedAt.UTC().Format(time.RFC3339Nano)
	}
	if r.Meta != nil {
		text += " " + strconv.Quote(*r.Meta)
	}
	return text
}

// asBytes undoes the escapes that the manual describes.
func asBytes(text string) string {
	var raw []byte
	for _, c := range text {
		if c>>8 == 0x10fe {
			raw = append(raw, byte(c))
		} else {
			raw = append(raw, string(c)...)
		}
	}
	return string(raw)
}

func (s standings) add(db any, board, window, period string, r mirroredRow) {
	if r.Member = asBytes(r.Member); r.Meta != nil {
		r.Meta = new(asBytes(*r.Meta))
	}
	for dimension, value := range r.Segments {
		r.Segments[dimension] = asBytes(value)
	}
	name := listName(db, asBytes(board), window, period)
	s[name] = append(s[name], r.String())
}

func listName(db any, board, window, period string) string {
	return fmt.Sprintf("%v %q %q %q", db, board, window, period)
}

// held reads all that a mirror has, as its users would.
func (m *mirrorServer) held(t *testing.T) (standings, error) {
	if m.db == nil {
		return m.heldInRedis(t), nil
	}
	s := standings{}
	rows, err := m.db.Query(`SELECT b.db, b.board, definition, COALESCE(window_name, ''), COALESCE(period, ''), COALESCE(place, 0), COALESCE(member, ''),
		COALESCE(score, ''), value, reached_at, segments, meta FROM laurel_boards b LEFT JOIN laurel_standings s ON s.db = b.db AND s.board = b.board ORDER BY position`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var db, board, window, period string
		var definition, segments []byte
		var value *float64
		var r mirroredRow
		must(t, rows.Scan(&db, &board, &definition, &window, &period, &r.Place, &r.Member, &r.Score, &value, &r.ReachedAt, &segments, &r.Meta))
		if s[fmt.Sprintf("%s %q", db, asBytes(board))] = []string{string(definition)}; r.Place == 0 {
			continue
		} else if segments != nil {
			must(t, json.Unmarshal(segments, &r.Segments))
		}
		if first, _ := strconv.ParseFloat(strings.Split(r.Score, ",")[0], 64); (value == nil) != strings.HasSuffix(r.Score, "inf") || value != nil && *value != first {
			t.Fatalf("%s has the wrong value for the score %s", m.name, r.Score)
		}
		s.add(db, board, window, period, r)
	}
	return s, rows.Err()
}

func (m *mirrorServer) heldInRedis(t *testing.T) standings {
	s := standings{}
	keys, err := m.kv.SMembers(t.Context(), "{laurel}:boards").Result()
	must(t, err)
	for _, key := range keys {
		name := strings.SplitN(key, ":", 3)
		fields, err := m.kv.HGetAll(t.Context(), key).Result()
		must(t, err)
		for field, text := range fields {
			var list struct {
				Window, Period string
				Rows           []mirroredRow
			}
			if field == "definition" {
				s[fmt.Sprintf("%s %q", name[1], asBytes(name[2]))] = []string{text}
			} else if field == "top" || strings.HasPrefix(field, "window:") {
				must(t, json.Unmarshal([]byte(text), &list))
			}
			for _, r := range list.Rows {
				s.add(name[1], name[2], list.Window, list.Period, r)
			}
		}
	}
	return s
}

// mirrorable reads with the commands of any client what a mirror should have. Sorted sets are mirrored if their names start with z.
func mirrorable(c client, history bool) standings {
	s := standings{}
	for db := 1; db >= 0; db-- {
		c.do("SELECT", strconv.Itoa(db))
		for _, key := range c.do("LB.LIST").Items {
			name := key.Items[0].Text
			if key.Items[1].Text == "board" {
				s.addBoard(c, db, name, history)
			} else if strings.HasPrefix(name, "z") {
				s[fmt.Sprintf("%d %q", db, name)] = []string{""}
				s.addTop(c, db, name, "", "current", 1000, nil)
			}
		}
	}
	return s
}

func (s standings) addBoard(c client, db int, name string, history bool) {
	var info struct{ Definition json.RawMessage }
	var def struct {
		Mirror   *struct{ Top int }
		Windows  map[string]any
		Segments []string
		Cohorts  any
		Period   struct{ Grace string }
	}
	must(c.t, json.Unmarshal([]byte(c.do("LB.INFO", name).Text), &info))
	if must(c.t, json.Unmarshal(info.Definition, &def)); def.Mirror == nil {
		return
	} else if def.Cohorts != nil {
		def.Segments = append(def.Segments, "cohort")
	}
	s[fmt.Sprintf("%d %q", db, name)] = []string{string(info.Definition)}
	for _, window := range append(slices.Collect(maps.Keys(def.Windows)), "") {
		s.addTop(c, db, name, window, "current", def.Mirror.Top, def.Segments)
		if !history {
			continue
		} else if cmp.Or(def.Period.Grace, "0s") != "0s" { // it may be open still
			s.addTop(c, db, name, window, "previous", def.Mirror.Top, def.Segments)
		}
		for _, period := range c.do(inWindow(window, "LB.PERIODS", name)...).Items {
			s.addTop(c, db, name, window, period.Items[0].Text, 1<<30, def.Segments)
		}
	}
}

func inWindow(window string, args ...string) []string {
	if window == "" {
		return args
	}
	return append(args, "WINDOW", window)
}

func (s standings) addTop(c client, db int, name, window, period string, n int, dimensions []string) {
	const page = 10_000
	var rows []string
	for len(rows)%page == 0 && len(rows) < n {
		args := inWindow(window, "LB.TOP", name, "PERIOD", period, "VERBOSE", "WITHTIME", "WITHMETA", "OFFSET", strconv.Itoa(len(rows)), "COUNT", strconv.Itoa(min(n, page)))
		for _, dimension := range dimensions {
			args = append(args, "WITHSEGMENT", dimension)
		}
		top := c.do(args...).Items
		if len(top) == 0 || len(top[2].Items) == 0 {
			return
		}
		for _, row := range top[2].Items {
			rows = append(rows, rowOf(c.t, row.Items, dimensions).String())
		}
		s[listName(db, name, window, top[1].Text)] = rows
	}
}

func rowOf(t *testing.T, cells []reply, dimensions []string) mirroredRow {
	r := mirroredRow{Member: cells[1].Text, Score: cells[2].Text, Segments: map[string]string{}}
	r.Place, _ = strconv.Atoi(cells[0].Text)
	if !cells[3].Nil {
		r.ReachedAt = new(time.Time)
		must(t, r.ReachedAt.UnmarshalText([]byte(cells[3].Text)))
	}
	if !cells[4].Nil {
		r.Meta = &cells[4].Text
	}
	for i, dimension := range dimensions {
		if !cells[5+i].Nil {
			r.Segments[dimension] = cells[5+i].Text
		}
	}
	return r
}

// differ describes one difference, if there is any.
func (s standings) differ(want standings) string {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(s))) {
		got, want := append(slices.Clip(s[name]), "nothing"), append(slices.Clip(want[name]), "nothing")
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				return fmt.Sprintf("row %d of %s is %s, want %s", i+1, name, got[i], want[i])
			}
		}
	}
	return ""
}

// wantMirrored waits until each mirror has what a server has now.
func wantMirrored(c client, mirrors ...*mirrorServer) {
	c.t.Helper()
	want := map[bool]standings{true: mirrorable(c, true), false: mirrorable(c, false)}
	for _, m := range mirrors {
		for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
			got, err := m.held(c.t)
			if difference := got.differ(want[m.db != nil]); difference == "" && err == nil {
				break
			} else if time.Now().After(deadline) {
				c.t.Fatalf("in %s, %s (%v)", m.name, difference, err)
			}
		}
	}
}

var lagMetric = regexp.MustCompile(`(?m)^laurel_mirror_lag_seconds\{mirror="(.*)"\} (.*)$`)

// mirrorLags returns each mirror's, by its label.
func (s *server) mirrorLags() map[string]float64 {
	response, err := http.Get(s.url + "/metrics")
	must(s.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(s.t, err)
	lags := map[string]float64{}
	for _, match := range lagMetric.FindAllStringSubmatch(string(page), -1) {
		lags[match[1]], err = strconv.ParseFloat(match[2], 64)
		must(s.t, err)
	}
	return lags
}
