package laurel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

const seasons = `{"keep":"sum","period":{"every":"manual","grace":"0s"},"windows":{"all":{"calendar":"all"}}}`

// playSeason gives n members a score each, the highest to the first, and closes the season. Metas make a period large.
func (c client) playSeason(board string, season, n, metaBytes int) {
	c.t.Helper()
	var commands [][]string
	for i := range n {
		commands = append(commands, []string{"LB.SUBMIT", board, fmt.Sprint("m", i), fmt.Sprint(n - i), "META", strings.Repeat("x", metaBytes)})
	}
	c.pipeline(commands...)
	c.expect(fmt.Sprint("LB.CLOSE ", board, " ", season), ":1")
}

func images(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "image-*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func imagesOn(t *testing.T, disk *memfs.FS) []string {
	t.Helper()
	folder, err := disk.Kill().Lock(onDisk(disk).Data)
	if err != nil {
		t.Fatal(err)
	}
	names, _ := folder.List()
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "image-") })
}

// withHistory saves three closed seasons, each to a file of its own.
func withHistory(t *testing.T) (Config, *Server, client) {
	t.Parallel()
	config := inFolder(t.TempDir())
	s := start(t, config)
	c := connect(t, s)
	c.expect("LB.CREATE b "+seasons, "+OK")
	for season := 1; season <= 3; season++ {
		c.playSeason("b", season, 1200, 900)
		c.expect("SAVE", "+OK")
	}
	c.pipeline([]string{"LB.ALTER", "b", `{"windows":{"all":null}}`}, []string{"SAVE"})
	if files := images(t, config.Data); len(files) != 3 {
		t.Fatalf("three seasons are in %q", files)
	}
	return config, s, c
}

func (c client) memory(key string) int {
	var bytes int
	_, _ = fmt.Sscanf(c.do("MEMORY", "USAGE", key).String(), ":%d", &bytes)
	return bytes
}

func TestHistoryTakesNoMemoryAndIsWrittenOnce(t *testing.T) {
	config, _, c := withHistory(t)
	before := images(t, config.Data)
	for _, step := range []struct{ command, want string }{
		{"LB.RANK b m7 PERIOD 1", `[:8 "m7" "1193"]`},
		{"LB.HIDE b m0", ":1"},
		{"LB.SEAL b 2", ":1"},
		{"LB.SUBMIT b m1 5", "[:1"},
		{"LB.RANK b m7 PERIOD 2 SEALED", `[:7 "m7" "1193"]`},
	} {
		c.expect(step.command, step.want)
		if bytes := c.memory("b"); bytes == 0 || bytes > 20<<10 {
			t.Errorf("after %s, the board holds %d bytes", step.command, bytes)
		}
		if c.expect("SAVE", "+OK"); !slices.Equal(images(t, config.Data), before) {
			t.Fatalf("after %s, the images are %q, and were %q", step.command, images(t, config.Data), before)
		}
	}

	c.expect("LB.SET b m7 9999 PERIOD 1", `[:1 "9999" :7 "1193"]`)
	if bytes := c.memory("b"); bytes < 4<<10 || bytes > 64<<10 {
		t.Errorf("after a correction, the board holds %d bytes, want a few pages", bytes)
	}
	c.expect("SAVE", "+OK")
	if after := images(t, config.Data); len(after) != 3 || !slices.Equal(after[:2], before[1:]) {
		t.Errorf("after a correction to the first, the images are %q, and were %q", after, before)
	}
	c.expect("LB.RANK b m7 PERIOD 1", `[:1 "m7" "9999"]`)
}

func TestMemoryOfAClosedPeriodComesBackUnasked(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t, inFolder(t.TempDir())))
	c.expect(`LB.CREATE b {"period":{"every":"manual","grace":"0s"}}`, "+OK")
	c.playSeason("b", 1, minClosedBytes/900, 900)
	eventually(t, "the period is shelved", func() bool { return c.memory("b") < 1<<10 })
	c.expect("LB.RANK b m7 PERIOD 1", `[:8 "m7"`)
}

func flipByte(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data[len(data)/2]++
	return os.WriteFile(path, data, 0o600)
}

func TestDamagedHistoryIsNeverServed(t *testing.T) {
	cut := func(path string) error { return os.Truncate(path, 64<<10) }
	for name, tc := range map[string]struct {
		damage  func(string) error
		restart bool
	}{"flipped before a start": {flipByte, true}, "flipped while running": {flipByte, false}, "cut while running": {cut, false}} {
		t.Run(name, func(t *testing.T) {
			config, s, c := withHistory(t)
			second := images(t, config.Data)[1]
			if err := tc.damage(second); err != nil {
				t.Skip("this system keeps a mapped file from damage: ", err)
			}
			if tc.restart { // which would be refused if it read the history
				s.Close()
				c = connect(t, start(t, config))
			}
			refusal := "-ERR " + second + " is damaged"
			for _, command := range []string{
				"LB.RANK b m7 PERIOD 2", "LB.EXPORT b PERIOD 2", "LB.SET b m7 1 PERIOD 2", "LB.REMOVE b m7 PERIOD 2", "LB.HIDE b m0", "LB.ERASE m0", "LB.MEMBER m0",
			} {
				c.expect(command, refusal)
			}
			c.expect("MULTI", "+OK")
			c.expect("LB.HIDE b m0", "+QUEUED")
			c.expect("EXEC", "["+refusal)

			c.expect(`LB.ALTER b {"windows":{"all":{"calendar":"all"}}}`, "+OK")
			c.expect("LB.TOP b WINDOW all", refusal)
			c.expect(`LB.ALTER b {"windows":{"all":null}}`, "+OK")
			c.expect("LB.RANK b m7 PERIOD 1", `[:8 "m7"`) // so m0 is neither hidden nor erased
			c.expect("LB.SUBMIT b m7 1", "[:1")
			c.expect("SAVE", "+OK")
		})
	}
}

func TestShortOrMissingHistoryRefusesAStart(t *testing.T) {
	config, s, _ := withHistory(t)
	s.Close()
	path := images(t, config.Data)[0]
	for _, damage := range []func() error{func() error { return os.Truncate(path, 64<<10) }, func() error { return os.Remove(path) }} {
		if err := damage(); err != nil {
			t.Fatal(err)
		} else if _, err := Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("the start gives %v, want an error that names %s", err, path)
		}
	}
}

// The disk in memory refuses to remove a mapped file, as Windows does.
func TestSmallPeriodsShareAFileThatErasureReplaces(t *testing.T) {
	t.Parallel()
	disk := memfs.New()
	config := onDisk(disk)
	config.Clock = ClockManual
	c := connect(t, start(t, config))
	for season := 1; season <= 3; season++ {
		for i := range 20 {
			c.expect(fmt.Sprint("LB.CREATE b", i, " ", seasons), "+OK")
			c.playSeason(fmt.Sprint("b", i), season, 5+150*(i/19), 1)
		}
		c.expect("SAVE", "+OK")
	}
	before := imagesOn(t, disk)
	c.expect("LB.ERASE m100", ":1")
	c.expect("SAVE", "+OK")
	if after := imagesOn(t, disk); len(before) != 1 || len(after) != 1 || after[0] == before[0] {
		t.Fatalf("sixty periods are in %q, and after an erasure in %q", before, after)
	}
	c.expect("LB.RANK b19 m101 PERIOD 2", `[:101 "m101"`)
	c.expect("LB.RANK b3 m4 PERIOD 1", `[:5 "m4"`)
}

func TestDamagedHistoryIsReplacedInACluster(t *testing.T) {
	all := trio(t)
	leader, rest := all.settle()
	c, victim := leader.client(), rest[0]
	c.expect("LB.CREATE b "+seasons, "+OK")
	c.playSeason("b", 1, 200, 1)
	victim.caughtUp(c).expect("SAVE", "+OK")
	victim.kill()
	victim.damage("image")
	victim.up()
	all.settle()
	c.expect("LB.HIDE b m0", ":1")
	victim.answers("LB.RANK b m7 PERIOD 1", `[:7 "m7"`)
	all.agree()
}

// The disk in memory refuses to remove the old image for as long as it is mapped.
func TestALargeSetIsServedFromItsImageAndThenLeavesIt(t *testing.T) {
	t.Parallel()
	disk := memfs.New()
	s := start(t, onDisk(disk))
	connect(t, s).fill("z", "m", 40_000)
	s.Close()
	before := imagesOn(t, disk)
	c := connect(t, start(t, onDisk(disk)))
	c.expect("ZRANK z m777", ":777")
	c.expect("ZREM z m5", ":1")
	c.expect("SAVE", "+OK")
	eventually(t, "the first image leaves", func() bool { return !slices.Contains(imagesOn(t, disk), before[0]) })
	c.expect("ZRANK z m777", ":776")
	c.expect("ZRANGE z -1 -1", `["m39999"]`)
}
