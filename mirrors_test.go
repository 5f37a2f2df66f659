package laurel

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

// A version that stayed while the rows changed would leave a mirror wrong for good, and one that moved alone would cost a rewrite.
func TestVersionChangesExactlyWithRows(t *testing.T) {
	forms := []string{
		"LB.SUBMIT b M N SEGMENT s N META N", "LB.SUBMIT b M N", "LB.SET b M N PERIOD P META N", "LB.REMOVE b M PERIOD P", "LB.MOVE b M s N",
		"LB.SUBMIT b M N AT 2027-01-31T12:00:00Z BACKFILL SEGMENT s N", "LB.HIDE b M", "LB.SHOW b M", "LB.SHOW b M", "LB.ERASE M",
		`LB.ALTER b {"segments":["s","t"]}`, `LB.ALTER b {"segments":null}`, `LB.ALTER b {"segments":["s"]}`,
	}
	config := onDisk(memfs.New())
	config.Clock = ClockManual
	c := connect(t, start(t, config))
	for seed, rules := range []string{`"keep":"sum"`, `"keep":"last","ties":"name"`, `"ties":"last","ranks":"dense","cohorts":{"size":2}`} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		c.do("FLUSHALL")
		c.expect("LB.CLOCK 2027-01-30T12:00:00Z", "+OK")
		c.expect(`LB.CREATE b {`+rules+`,"period":{"every":"day"},"segments":["s"],"windows":{"w":{"calendar":"month","combine":"sum"}},"mirror":{}}`, "+OK")
		rowsOf, versionOf := map[string]string{}, map[string]string{}
		for step := range 400 {
			if step == 30 || step == 60 {
				c.do("LB.CLOCK", map[int]string{30: "2027-01-31T12:00:00Z", 60: "2027-02-01T12:00:00Z"}[step])
			}
			c.do(strings.Fields(strings.NewReplacer(" M ", fmt.Sprint(" m", rng.IntN(6), " "), " N", fmt.Sprint(" ", rng.IntN(3)), " P ", fmt.Sprint(" -", 1+rng.IntN(2), " ")).
				Replace(strings.ReplaceAll(forms[rng.IntN(len(forms))], " ", "  ") + " "))...)
			for _, list := range c.do("LB.MIRROR", "LISTS", "b").Items[2].Items {
				window, period, version := list.Items[0].Text, list.Items[1].Text, list.Items[6].Text
				if list.Items[2].Text != "closed" {
					continue
				}
				args := []string{"LB.MIRROR", "ROWS", "b", "PERIOD", period}
				if window != "" {
					args = append(args, "WINDOW", window)
				}
				read := c.do(args...)
				rows := period + read.Items[2].String()
				if old, seen := rowsOf[version]; seen && old != rows || !read.Items[0].Equal(list) {
					t.Fatalf("%s, step %d: the version %s stands for both\n%s\n%s", rules, step, version, old, rows)
				} else if old, seen := versionOf[rows]; seen && old != version {
					t.Fatalf("%s, step %d: both %s and %s stand for\n%s", rules, step, old, version, rows)
				}
				rowsOf[version], versionOf[rows] = rows, version
			}
		}
		if len(rowsOf) < 50 {
			t.Errorf("%s: only %d versions were seen", rules, len(rowsOf))
		}
	}
}

// Another Laurel serves as the Redis here. The integration tests have the real ones.
func TestMirrorFollowsErasureWhenMemoryIsFull(t *testing.T) {
	target := start(t, onDisk(memfs.New()))
	config := onDisk(memfs.New())
	config.Mirrors = []string{"redis://" + target.Addr()}
	s := start(t, config)
	c, mirror := connect(t, s), connect(t, target)
	c.expect(`LB.CREATE b {"mirror":{"top":5000,"every":"100ms"}}`, "+OK")
	c.fill("z", "m", 5000)
	c.expect("LB.LOAD b z", ":5000")
	c.expect("CONFIG SET maxmemory 1", "+OK")
	eventually(t, "memory is full", func() bool { return strings.HasPrefix(c.do("SET", "k", "v").Text, "OOM") })
	holds := func(member string) bool {
		return strings.Contains(mirror.do("HGET", "{laurel}:0:b", "top").Text, `"member":"`+member+`"`)
	}
	eventually(t, "the mirror has the board", func() bool { return holds("m0") && holds("m4999") })
	c.expect("LB.ERASE m4999", ":1")
	eventually(t, "the member has left the mirror", func() bool { return holds("m0") && !holds("m4999") })
}
