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

// A fileName is a kind and a number. A kind with only one file has the number zero.
type fileName struct {
	kind kind
	id   uint64
}

var manifestName = fileName{kind: manifestKind}

// stagedManifest is where a manifest is written, before it replaces the old one.
const stagedManifest = "manifest.new"

func segmentName(id uint64) fileName { return fileName{segmentKind, id} }

func (n fileName) String() string {
	if n == manifestName || n == identityName {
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
	path     string
	mappings mappings
}

func lockFolder(fsys vfs.FS, path string) (*folder, error) {
	locked, err := fsys.Lock(path)
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("data folder %s is in use by another server; stop that one, or choose another folder: %w", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", path, err)
	}
	return &folder{locked, path, mappings{byID: map[uint64]*mapped{}, dropped: map[*mapped]bool{}}}, nil
}

// withFolder does some work in a folder that no Journal has open.
func withFolder(o Options, work func(*folder, Options) error) error {
	o, err := o.withDefaults()
	if err != nil {
		return err
	}
	d, err := lockFolder(o.FS, o.Dir)
	if err != nil {
		return err
	}
	return errors.Join(work(d, o), d.Close())
}

// empty removes all the data. Until the last file has gone, the folder is refused as damaged.
func (d *folder) empty() error {
	if err := d.Remove(manifestName.String()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(d.Sync(), d.sweep(func(fileName) bool { return true }), d.Sync())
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
			if refusal := d.Remove(s); refusal != nil && !d.mappings.removeLater(name) {
				err = errors.Join(err, refusal)
			}
		}
	}
	return err
}

// open opens a file that ought to be there.
func (d *folder) open(name fileName) (*file, error) {
	f := &file{name: name, path: filepath.Join(d.path, name.String())}
	var err error
	if f.File, err = d.Open(name.String()); errors.Is(err, fs.ErrNotExist) {
		return nil, &Damage{Path: f.path, remedy: remedy}
	} else if err != nil {
		return nil, err
	}
	if f.size, err = f.Size(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Damage is a file that is missing, or is not as it was written.
type Damage struct {
	Path   string
	How    string // empty if it is missing
	remedy string
}

func damaged(path, format string, args ...any) error {
	return &Damage{path, fmt.Sprintf(format, args...), remedy}
}

func (d *Damage) Error() string { return d.Cause() + "; " + d.remedy }

// Cause is the error without its advice.
func (d *Damage) Cause() string {
	if d.How == "" {
		return d.Path + " is missing"
	}
	return d.Path + " is damaged: " + d.How
}

// Is makes a missing file fs.ErrNotExist.
func (d *Damage) Is(target error) bool { return d.How == "" && target == fs.ErrNotExist }

// file is a file that was opened to be recovered, and may be damaged.
type file struct {
	vfs.File
	name fileName
	path string
	size int64
}

func (f *file) damaged(format string, args ...any) error {
	return damaged(f.path, format, args...)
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
