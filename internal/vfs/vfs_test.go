package vfs_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/laurel/laurel/internal/vfs"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onBoth holds the file system in memory to the same behaviour as the real one.
func onBoth(t *testing.T, test func(t *testing.T, fsys vfs.FS, path string)) {
	for name, fsys := range map[string]vfs.FS{"os": vfs.OS, "memfs": memfs.New()} {
		t.Run(name, func(t *testing.T) { test(t, fsys, filepath.Join(t.TempDir(), "a", "b")) })
	}
}

func TestLock(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, path string) {
		for range 2 {
			d, err := fsys.Lock(path)
			must(t, err)
			if _, err := fsys.Lock(path + "/."); !errors.Is(err, vfs.ErrLocked) {
				t.Errorf("got %v, want ErrLocked", err)
			}
			must(t, d.Close())
		}
	})
}

func TestFile(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, path string) {
		d, err := fsys.Lock(path)
		must(t, err)
		defer d.Close()
		f, err := d.Create("file")
		must(t, err)
		defer f.Close()
		expect := func(size int64, from510 string) {
			t.Helper()
			buf := make([]byte, 100)
			n, err := f.ReadAt(buf, 510)
			if got, _ := f.Size(); got != size || string(buf[:n]) != from510 || !errors.Is(err, io.EOF) {
				t.Errorf("size %d, read %q and %v; want %d, %q and EOF", got, buf[:n], err, size, from510)
			}
		}

		must(t, f.Allocate(514))
		expect(514, "\x00\x00\x00\x00")
		_, err = f.WriteAt([]byte("abcde"), 511)
		must(t, err)
		expect(516, "\x00abcde")
		must(t, vfs.WriteZeros(f, 512, 514))
		must(t, f.Sync())
		expect(516, "\x00a\x00\x00de")
		must(t, f.Truncate(511))
		_, err = f.WriteAt([]byte("z"), 515)
		must(t, err)
		expect(516, "\x00\x00\x00\x00\x00z")

		again, err := d.Create("file")
		must(t, err)
		must(t, again.Close())
		expect(0, "")
		if _, err := again.WriteAt([]byte("late"), 0); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("a write after Close returned %v", err)
		}
	})
}

func TestNames(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, path string) {
		d, err := fsys.Lock(path)
		must(t, err)
		defer d.Close()
		for _, name := range []string{"d", "c", "b", "a"} {
			f, err := d.Create(name)
			must(t, err)
			must(t, f.Close())
		}
		must(t, d.Rename("a", "b"))
		must(t, d.Remove("c"))
		must(t, d.Sync())

		names, err := d.List()
		must(t, err)
		if names = slices.DeleteFunc(names, func(s string) bool { return s == "lock" }); !slices.Equal(names, []string{"b", "d"}) {
			t.Errorf("listed %q, want b and d", names)
		}
		_, err = d.Open("a")
		for _, err := range []error{err, d.Remove("a"), d.Rename("a", "b")} {
			if !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want ErrNotExist", err)
			}
		}
	})
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	path := filepath.Join(t.TempDir(), "data")
	d, err := vfs.OS.Lock(path)
	must(t, err)
	defer d.Close()
	f, err := d.Create("file")
	must(t, err)
	defer f.Close()
	for name, want := range map[string]fs.FileMode{".": 0o700, "file": 0o600, "lock": 0o600} {
		info, err := os.Stat(filepath.Join(path, name))
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
}
