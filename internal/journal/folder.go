package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/vfs"
)

const (
	remedy = "restore the data folder from a backup"

	// ioBytes is the buffer for reading or writing a file in order: few system
	// calls, and still in the processor's cache when it is checksummed.
	ioBytes = 128 << 10
)

// A kind is a kind of file.
type kind struct{ name, magic string }

var (
	segmentKind  = kind{"segment", "LAURELSG"}
	streamKind   = kind{"stream", "LAURELST"}
	imageKind    = kind{"image", "LAURELIM"}
	manifestKind = kind{"manifest", "LAURELMF"}
)

// A fileName is a kind and a number. Only the manifest's number is zero.
type fileName struct {
	kind kind
	id   uint64
}

var manifestName = fileName{kind: manifestKind}

// stagedManifest is where a manifest is written, before it replaces the old one.
const stagedManifest = "manifest.new"

func segmentName(id uint64) fileName { return fileName{segmentKind, id} }

func (n fileName) String() string {
	if n == manifestName {
		return n.kind.name
	}
	return fmt.Sprintf("%s-%08d", n.kind.name, n.id)
}

// parseName recognizes the names of segments, streams and images.
func parseName(s string) (fileName, bool) {
	_, digits, _ := strings.Cut(s, "-")
	id, _ := strconv.ParseUint(digits, 10, 64)
	for _, k := range []kind{segmentKind, streamKind, imageKind} {
		if name := (fileName{k, id}); name.String() == s {
			return name, true
		}
	}
	return fileName{}, false
}

// folder is the data folder, in terms of the journal's own files. It leaves any
// others alone.
type folder struct {
	vfs.Folder
	path string
}

func lockFolder(fsys vfs.FS, path string) (*folder, error) {
	locked, err := fsys.Lock(path)
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("data folder %s is in use by another server; stop that one, or choose another folder: %w", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", path, err)
	}
	return &folder{locked, path}, nil
}

// list returns the segments, streams and images.
func (d *folder) list() ([]fileName, error) {
	all, err := d.List()
	var names []fileName
	for _, s := range all {
		if name, ok := parseName(s); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// sweep removes any staged manifest, and the files that are unwanted.
func (d *folder) sweep(unwanted func(fileName) bool) error {
	names, err := d.List()
	for _, s := range names {
		if name, ok := parseName(s); ok && unwanted(name) || s == stagedManifest {
			err = errors.Join(err, d.Remove(s))
		}
	}
	return err
}

// open opens a file that ought to be there.
func (d *folder) open(name fileName) (*file, error) {
	f := &file{name: name, path: filepath.Join(d.path, name.String())}
	var err error
	if f.File, err = d.Open(name.String()); errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(f.path)
	} else if err != nil {
		return nil, err
	}
	if f.size, err = f.Size(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// missingError is the path of a file that the folder should have had.
type missingError string

func (e missingError) Error() string { return string(e) + " is missing; " + remedy }
func (e missingError) Unwrap() error { return fs.ErrNotExist }

// file is a file that was opened to be recovered, and may be damaged.
type file struct {
	vfs.File
	name fileName
	path string
	size int64
}

func (f *file) damaged(format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %s; %s", f.path, fmt.Sprintf(format, args...), remedy)
}

func (f *file) cutShort() error { return f.damaged("it is cut short at byte %d", f.size) }

// readAt fills b, or fails.
func (f *file) readAt(b []byte, offset int64) error {
	if offset+int64(len(b)) > f.size {
		return f.cutShort()
	}
	_, err := f.ReadAt(b, offset)
	return err
}
