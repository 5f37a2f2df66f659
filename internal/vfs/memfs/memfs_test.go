package memfs

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laurel/laurel/internal/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withFile returns an FS with one durable file, f, of two sectors: "aa".
func withFile(t *testing.T) (*FS, vfs.Folder, vfs.File) {
	m := New()
	d, err := m.Lock("data")
	must(t, err)
	f, err := d.Create("f")
	must(t, err)
	must(t, write(f, "aa", 0))
	must(t, f.Sync())
	must(t, d.Sync())
	return m, d, f
}

// write fills a sector with each letter, starting at the sector index.
func write(f vfs.File, letters string, index int64) error {
	var data []byte
	for _, letter := range []byte(letters) {
		data = append(data, slices.Repeat([]byte{letter}, sectorBytes)...)
	}
	_, err := f.WriteAt(data, index*sectorBytes)
	return err
}

// describe gives each file's name, and the first byte of each of its sectors.
func describe(t *testing.T, m *FS) string {
	d, err := m.Lock("data")
	must(t, err)
	defer d.Close()
	names, err := d.List()
	must(t, err)
	for i, name := range names {
		f, err := d.Open(name)
		must(t, err)
		names[i] += "="
		for at, b := int64(0), []byte{0}; ; at += sectorBytes {
			if n, _ := f.ReadAt(b, at); n == 0 {
				break
			}
			names[i] += string(max(b[0], '0'))
		}
	}
	return strings.Join(names, ",")
}

func expectCrashes(t *testing.T, m *FS, want ...string) {
	t.Helper()
	rng, seen := rand.New(rand.NewPCG(1, 0)), map[string]bool{}
	for range 1000 {
		seen[describe(t, m.Crash(rng))] = true
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("power cuts left %q, want %q", got, want)
	}
}

func TestCrashTearsAndReordersWrites(t *testing.T) {
	m, _, f := withFile(t)
	must(t, write(f, "bb", 0))
	must(t, write(f, "c", 0))
	expectCrashes(t, m, "f=aa", "f=ab", "f=ba", "f=bb", "f=ca", "f=cb")
	must(t, f.Sync())
	expectCrashes(t, m, "f=cb")
	must(t, write(f, "d", 2))
	expectCrashes(t, m, "f=cb", "f=cb0", "f=cbd")
}

func TestCrashLosesNames(t *testing.T) {
	m, d, _ := withFile(t)
	g, err := d.Create("g")
	must(t, err)
	must(t, write(g, "b", 0))
	must(t, g.Sync())
	must(t, d.Rename("g", "f"))
	expectCrashes(t, m, "f=aa", "f=aa,g=b", "f=b")
	must(t, d.Sync())
	must(t, d.Remove("f"))
	expectCrashes(t, m, "", "f=b")
}

func TestKillLeavesWritesUnsynced(t *testing.T) {
	m, d, f := withFile(t)
	must(t, write(f, "b", 0))
	must(t, d.Rename("f", "g"))
	killed := m.Kill()
	must(t, write(f, "cc", 0))
	must(t, f.Sync())
	if got := describe(t, killed); got != "g=ba" {
		t.Errorf("a kill left %s, want g=ba", got)
	}
	expectCrashes(t, killed, "f=aa", "f=ba", "g=aa", "g=ba")
}

func TestHookFailsAnOperation(t *testing.T) {
	m, _, f := withFile(t)
	m.SetHook(func(op Op) error {
		if op == (Op{Write, "f"}) {
			return syscall.EIO
		}
		return nil
	})
	if err := write(f, "b", 0); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want EIO", err)
	}
	expectCrashes(t, m, "f=aa")
}

func TestCapacity(t *testing.T) {
	const terabyte = 1 << 40 // which must cost nothing
	m, d, f := withFile(t)
	m.SetCapacity(m.Used() + terabyte)
	g, err := d.Create("g")
	must(t, err)
	must(t, g.Allocate(terabyte))
	must(t, write(g, "b", 0))
	if err := write(f, "b", 2); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want ENOSPC", err)
	}
	if got := m.Kill().Used(); got != terabyte+2*sectorBytes {
		t.Errorf("a copy uses %d bytes", got)
	}
	must(t, d.Remove("g"))
	must(t, write(f, "b", 2))
}
