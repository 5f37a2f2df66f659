package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/vfs"
)

// A folder is a store on this machine.
type folder string

// A large file is synced as it grows. One sync at its end would hold up those of a log on the same disk.
const syncBytes = 4 << 20

// partial matches the name that a file has until it is verified.
var partial = regexp.MustCompile(`^\.(.+)\.[0-9]+\.partial$`)

func (f folder) path(file string) string { return filepath.Join(string(f), file) }

// meant reports whether a path that a user gave means a folder, and not a file.
func (f folder) meant() bool {
	info, err := os.Stat(string(f))
	return err == nil && info.IsDir() || os.IsPathSeparator(f[len(f)-1])
}

func (f folder) split() (parent folder, file string) {
	return folder(filepath.Dir(string(f))), filepath.Base(string(f))
}

// holdsOther reports whether a name is taken by anything but a sound backup.
func (f folder) holdsOther(file string) bool {
	info, err := os.Lstat(f.path(file))
	if err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	old, err := os.Open(f.path(file))
	if err != nil {
		return true
	}
	defer old.Close()
	return journal.VerifyArchive(old) != nil
}

func errNotBackup(path string) error {
	return fmt.Errorf("%s exists and is not a sound backup, so it is left alone; choose another name, or remove it", path)
}

func (f folder) put(_ context.Context, file string, r io.Reader, size int64, verify func(io.Reader) error) error {
	before, _ := os.Lstat(f.path(file))
	if err := vfs.MakeFolder(filepath.Clean(string(f))); err != nil {
		return err
	}
	temp, err := os.CreateTemp(string(f), "."+file+".*.partial") // for its owner alone
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	for left := size; left > 0 && err == nil; left -= syncBytes {
		if _, err = io.CopyN(temp, r, min(left, syncBytes)); err == nil {
			err = temp.Sync()
		}
	}
	if err == nil {
		err = verify(io.NewSectionReader(temp, 0, size))
	}
	if err = errors.Join(err, temp.Close()); err != nil {
		return err
	}
	// A backup takes long enough for something else to have been given the name.
	if now, _ := os.Lstat(f.path(file)); !os.SameFile(before, now) && f.holdsOther(file) {
		return errNotBackup(f.path(file))
	}
	if err := os.Rename(temp.Name(), f.path(file)); err != nil {
		return err
	}
	return vfs.SyncFolder(string(f))
}

func (f folder) open(_ context.Context, file string) (Archive, error) {
	stored, err := os.Open(f.path(file))
	if err != nil {
		return nil, err
	}
	info, err := stored.Stat()
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return Sized(stored, info.Size()), nil
}

func (f folder) list(context.Context) (files []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			files = append(files, entry.Name())
		}
	}
	return files, err
}

func (f folder) remove(_ context.Context, file string) error { return os.Remove(f.path(file)) }

func (f folder) sweep(ctx context.Context, chosen func(file string) bool) error {
	files, err := f.list(ctx)
	for _, file := range files {
		if parts := partial.FindStringSubmatch(file); parts != nil && chosen(parts[1]) {
			err = errors.Join(err, f.remove(ctx, file))
		}
	}
	return err
}
