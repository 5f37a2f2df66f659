package laurel

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/journal"
)

// All that is private to a member who will be erased ends in secret. The search is for
// a scrap of it, as a tree's nodes keep parts of names. A shorter one could occur by chance.
const (
	secret = "~~~~~~~~~~~~"
	scrap  = "~~~~~~"
)

func inFolder(dir string) Config {
	return Config{
		Data: dir, Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler),
		Clock: ClockManual, Fsync: FsyncEverySec, journal: journal.Options{SegmentBytes: 256 << 10, ReserveBytes: 512 << 10},
	}
}

// filesWith returns the names of the folder's files that hold the text.
func filesWith(t *testing.T, dir, text string) (names []string) {
	t.Helper()
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a snapshot may be removing it
			t.Fatal(err)
		}
		if bytes.Contains(data, []byte(text)) {
			names = append(names, file.Name())
		}
	}
	return names
}

// A crowd is a board's members, by number, and those of them who will be erased.
type crowd struct {
	name   string
	size   int
	erased func(int) bool
	images bool // it is large enough for image files
}

var crowds = []crowd{
	{name: "alone", size: 1, erased: func(int) bool { return true }},
	{name: "packed", size: 12, erased: func(i int) bool { return i%6 < 3 }}, // neighbours, from the first row on
	{name: "paged", size: 300, erased: func(i int) bool { return i%6 < 3 }},
}

// run sends commands, separated by semicolons. One with a # is sent for every member, and one with a ! for
// those who will be erased. The sign stands for the member's name, which is private, and % for its number.
func (cr crowd) run(c client, script string) {
	c.t.Helper()
	for line := range strings.SplitSeq(script, ";") {
		var commands [][]string
		for i := range cr.size {
			name := fmt.Sprintf("%05d", i)
			if cr.erased(i) {
				name += secret
			} else if strings.Contains(line, "!") {
				continue
			}
			if cr.images { // long names fill an image with fewer members
				name += strings.Repeat("x", 100) + name[5:]
			}
			command := strings.ReplaceAll(strings.ReplaceAll(line, "!", "#"), "%", fmt.Sprint(i))
			commands = append(commands, strings.Fields(strings.ReplaceAll(command, "#", name)))
			if !strings.ContainsAny(line, "#!") {
				break
			}
		}
		for batch := range slices.Chunk(commands, 1000) {
			for i, reply := range c.pipeline(batch...) {
				if reply.String()[0] == '-' {
					c.t.Fatal(batch[i], reply)
				}
			}
		}
	}
}

// everyone gives all members the same score, so that only ties order them.
const (
	everyone = "LB.SUBMIT b # 7 META #meta ID #id; HSET p:# mail #mail"
	labelled = "LB.SUBMIT b # 7 META #meta ID #id SEGMENT s x; HSET p:# mail #mail"
	sealed   = everyone + "; LB.CLOSE b 1; LB.SEAL b 1"
	manual   = `"period":{"every":"manual"}`
	daily    = `"period":{"every":"day"}`
	nextDay  = "; LB.CLOCK 2027-01-03T12:00:00Z"
	again    = "; LB.SUBMIT b # 9 META #meta"
)

var erasures = []struct {
	name, rules, script string
	large               bool // also worth the time of a large crowd
}{
	{"first", `"ties":"first"`, everyone, false},
	{"last", `"ties":"last"`, everyone, false},
	{"name", `"ties":"name"`, everyone, true},
	{"improved", `"ranks":"dense"`, everyone + again + "; LB.SET b # % META #meta; HSET p:# mail #mail-again", false},
	{"segments", `"ties":"name","segments":["s","t"]`, labelled + "; LB.MOVE b # s y; LB.MOVE b ! t !town", false},
	{"dropped dimension", `"segments":["s","t"]`, labelled + `; LB.MOVE b ! t !town; LB.ALTER b {"segments":["s"]}`, false},
	{"cohorts", daily + `,"segments":["s"],"cohorts":{"size":5,"within":"s"}`, labelled + nextDay + again + "; LB.MOVE b # s y", false},
	{"removed from a cohort", `"cohorts":{"size":5}`, everyone + "; LB.REMOVE b !", false},
	{"windows", daily + `,"keep":"sum","ties":"name","windows":{"w":{"last":2},"m":{"calendar":"month"},"a":{"calendar":"all"}}`,
		everyone + nextDay + again + "; LB.CLOCK 2027-01-04T12:00:00Z", false},
	{"history", daily, everyone + nextDay + again + "; LB.CLOCK 2027-02-01T00:00:00Z", false},
	{"dropped history", `"period":{"every":"day","history":0}`, everyone + nextDay, false},
	{"next period", daily, everyone + "; LB.CLOCK 2027-01-02T23:59:00Z; LB.SUBMIT b # 1 META #meta AT 2027-01-03T00:01:00Z", false},
	{"fading", `"keep":"sum","half_life":"1h"`, everyone + nextDay + again, false},
	{"publications", `"publish":"1m","ties":"name"`, everyone + "; LB.CLOCK 2027-01-02T12:01:00Z" + again + "; LB.CLOCK 2027-01-02T12:02:00Z; LB.REMOVE b !", true},
	{"hidden", `"publish":"1m","ranks":"dense","segments":["s"]`, labelled + "; LB.CLOCK 2027-01-02T12:01:00Z; LB.HIDE b #", false},
	{"hidden with no score", `"segments":["s"]`, labelled + "; LB.REMOVE b !; LB.HIDE b !", false},
	{"removed", `"ties":"name"`, everyone + "; LB.REMOVE b !", false},
	{"crowded out", `"max_size":1`, everyone + "; LB.SUBMIT b other 8", false},
	{"rate", `"rate":{"max":5,"per":"1h"}`, everyone + again, false},
	{"loaded", `"ties":"name"`, everyone + "; ZADD z % #; LB.LOAD b z; DEL z", false},
	{"sealed first", manual, sealed, false},
	{"sealed last", manual + `,"ties":"last"`, sealed, false},
	{"sealed name", manual + `,"ties":"name"`, sealed, true},
	{"sealed segments", manual + `,"ties":"name","segments":["s"],"cohorts":{"size":5}`, labelled + "; LB.CLOSE b 1; LB.SEAL b 1", false},
	{"sealed while hidden", manual + `,"ties":"name"`, everyone + "; LB.HIDE b !; LB.CLOSE b 1; LB.SEAL b 1; LB.SHOW b !", false},
	{"sealed after removal", manual + `,"cohorts":{"size":5}`, everyone + "; LB.REMOVE b !; LB.CLOSE b 1; LB.SEAL b 1", false},
	{"sealed beyond history", `"period":{"every":"manual","history":1}`, sealed + "; LB.CLOSE b 2", false},
	{"sealed window", daily + `,"keep":"sum","ties":"name","windows":{"m":{"calendar":"month"}}`,
		everyone + "; LB.CLOCK 2027-02-01T00:00:00Z; LB.SEAL b 2027-01 WINDOW m", false},
}

// prepare fills a board, saves it, and shows that the search finds every kind of private bytes.
func (cr crowd) prepare(t *testing.T, config Config, rules, script string) (*Server, client) {
	s := start(t, config)
	c := connect(t, s)
	c.expect("LB.CLOCK 2027-01-02T12:00:00Z", "+OK")
	c.expect(`LB.CREATE b {"profile":"p:{member}","dedupe":"90d",`+rules+"}", "+OK")
	cr.run(c, script)
	for _, kind := range []string{"", "meta", "id", "mail"} {
		if filesWith(t, config.Data, secret+kind) == nil {
			t.Fatalf("before the erasure, no file holds %s", secret+kind)
		}
	}
	c.expect("SAVE", "+OK")
	files := filesWith(t, config.Data, scrap)
	if files == nil || cr.images && !strings.HasPrefix(files[0], "image-") {
		t.Fatalf("the snapshot before the erasure has the members in %q", files)
	}
	return s, c
}

func TestErasedMembersLeaveTheFolderWithTheNextSnapshot(t *testing.T) {
	// One erasure changes few pages, and many merge them and empty them.
	large := []crowd{
		{name: "one of many", size: 5000, images: true, erased: func(i int) bool { return i == 1234 }},
		{name: "many of many", size: 5000, images: true, erased: func(i int) bool { return i%12 < 3 }},
	}
	for _, e := range erasures {
		for _, cr := range slices.Concat(crowds, large) {
			if cr.images && !e.large {
				continue
			}
			t.Run(e.name+"/"+cr.name, func(t *testing.T) {
				t.Parallel() // most of the time is the disk's
				config := inFolder(t.TempDir())
				s, c := cr.prepare(t, config, e.rules, e.script)
				if cr.images { // the server must then not keep an image that it was started from
					s.Close()
					c = connect(t, start(t, config))
				}
				cr.run(c, "LB.ERASE !; SAVE")
				if files := filesWith(t, config.Data, scrap); files != nil {
					t.Fatalf("after the erasure, %q still hold private bytes", files)
				}
			})
		}
	}
}

// Where names break ties, a blank row borrows its neighbour's name to keep its place.
func TestErasingASealedTieInAnyOrder(t *testing.T) {
	cr := crowd{size: 5, erased: func(i int) bool { return i < 4 && i > 0 }}
	for _, order := range []string{"123", "132", "213", "231", "312", "321"} {
		t.Run(order, func(t *testing.T) {
			config := inFolder(t.TempDir())
			_, c := cr.prepare(t, config, manual+`,"ties":"name","segments":["s"]`, labelled+"; LB.CLOSE b 1; LB.SEAL b 1")
			for _, digit := range order {
				name := "0000" + string(digit) + secret
				if filesWith(t, config.Data, name) == nil {
					t.Fatalf("%s is in no file before its erasure", name)
				}
				c.expect("LB.ERASE "+name, ":1")
				c.expect("SAVE", "+OK")
				if files := filesWith(t, config.Data, name); files != nil {
					t.Fatalf("%s is still in %q", name, files)
				}
			}
			c.expect("LB.TOP b PERIOD 1 SEALED SEGMENT s x", `[[:1 "00000" "7"] [:2 $-1 "7"] [:3 $-1 "7"] [:4 $-1 "7"] [:5 "00004" "7"]]`)
		})
	}
}

func TestASnapshotFollowsAnErasure(t *testing.T) {
	config, cr := inFolder(t.TempDir()), crowds[1]
	config.eraseDelay = time.Millisecond
	_, c := cr.prepare(t, config, manual, sealed)
	for range 2 { // the first snapshot must not be the only one
		cr.run(c, "LB.ERASE !")
		eventually(t, "the members leave the folder", func() bool { return filesWith(t, config.Data, scrap) == nil })
		cr.run(c, everyone)
	}
}

// The delay must not start again, or a server that is often killed would keep erased members for ever.
func TestASnapshotFollowsAnErasureAfterAKill(t *testing.T) {
	config, cr := inFolder(t.TempDir()), crowds[1]
	_, c := cr.prepare(t, config, manual, sealed)
	cr.run(c, "LB.ERASE !")

	// An idle server's folder is what a kill would leave.
	left := t.TempDir()
	if err := os.CopyFS(left, os.DirFS(config.Data)); err != nil {
		t.Fatal(err)
	}
	if files := filesWith(t, left, scrap); len(files) < 2 {
		t.Fatalf("the members are in %q, want the snapshot and the log", files)
	}
	c = connect(t, start(t, inFolder(left)))
	eventually(t, "the members leave the folder", func() bool { return filesWith(t, left, scrap) == nil })
	c.expect("LB.TOP b PERIOD 1 SEALED OFFSET 2 COUNT 2", `[[:3 $-1 "7"] [:4 "00003" "7"]]`)
}
