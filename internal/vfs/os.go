package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// OS is the real disk.
var OS FS = osFS{}

const (
	// Players' data is for the server's owner alone.
	folderMode = 0o700
	fileMode   = 0o600

	// LockName is the empty file that Lock leaves in a folder.
	LockName = "lock"
)

type osFS struct{}

func (osFS) Lock(path string) (Folder, error) {
	path = filepath.Clean(path)
	if err := MakeFolder(path); err != nil {
		return nil, err
	}
	keepPrivate(path)
	lock := flock.New(filepath.Join(path, LockName), flock.SetPermissions(fileMode))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, ErrLocked
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return &osFolder{path: path, lock: lock, handle: handle}, nil
}

// keepPrivate closes to others a folder that existed already, unless it is one that all share, as /tmp is.
// That fails on a volume that another user owns, where the files' own mode still keeps the data private.
func keepPrivate(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(path, info.Mode()&folderMode)
	}
}

// MakeFolder is os.MkdirAll made private and durable. Without the syncs, a power
// cut could take a new folder away with every synced file in it.
func MakeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// SyncFolder makes the names in a folder of the real disk durable.
func SyncFolder(path string) error {
	handle, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(syncFolder(handle), handle.Close())
}

type osFolder struct {
	path   string
	lock   *flock.Flock
	handle *os.File // kept open, so that Sync cannot fail for want of a descriptor
}

func (d *osFolder) List() ([]string, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

func (d *osFolder) Create(name string) (File, error) { return d.open(name, os.O_CREATE|os.O_TRUNC) }
func (d *osFolder) Open(name string) (File, error)   { return d.open(name, 0) }

func (d *osFolder) open(name string, flags int) (File, error) {
	f, err := os.OpenFile(d.join(name), os.O_RDWR|flags, fileMode)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (d *osFolder) Rename(from, to string) error { return os.Rename(d.join(from), d.join(to)) }
func (d *osFolder) Remove(name string) error     { return os.Remove(d.join(name)) }
func (d *osFolder) Sync() error                  { return syncFolder(d.handle) }
func (d *osFolder) Close() error                 { return errors.Join(d.handle.Close(), d.lock.Unlock()) }
func (d *osFolder) join(name string) string      { return filepath.Join(d.path, name) }

// osFile has its Allocate, and any Sync better than package os's, in the file
// for each operating system.
type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
