// Package backup keeps a journal's archives in a folder or on S3: it names,
// stores, verifies, finds and prunes them. Callers supply the archives.
//
// Everything is streamed, and no error or name that it gives holds a secret.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/laurel/laurel/internal/journal"
)

// An Archive is a snapshot as one stream.
type Archive interface {
	io.ReadCloser
	Size() int64
}

// A Source makes an archive of all that was written before the call.
type Source func() (Archive, error)

// A Meter returns a writer that is shown the bytes of one step as they pass. By
// taking its time it slows the step, and by failing it ends it.
type Meter func(step string, size int64) io.Writer

// A Backup is an archive that has been stored.
type Backup struct {
	Path string // or its s3:// URL
	Size int64
}

// A store is a flat set of files: a folder, or a prefix in a bucket.
type store interface {
	// put keeps the bytes only if verify accepts them as they are read back.
	put(ctx context.Context, file string, r io.Reader, size int64, verify func(io.Reader) error) error
	// open fails with fs.ErrNotExist if there is no such file.
	open(ctx context.Context, file string) (Archive, error)
	// list returns at least the files that start with namePrefix.
	list(ctx context.Context) ([]string, error)
	remove(ctx context.Context, file string) error
	// sweep removes what a killed process left of its puts of the chosen files.
	sweep(ctx context.Context, chosen func(file string) bool) error
	path(file string) string
}

// It takes a URL that has lost a slash too. One letter is a Windows drive.
var urlStart = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+:/`)

// openStore takes a location as a folder or a prefix, and touches neither.
func openStore(location string) (store, error) {
	switch rest, isS3 := strings.CutPrefix(location, s3Scheme); {
	case isS3:
		return openBucket(rest)
	case location == "" || location == "-" || urlStart.MatchString(location):
		return nil, errors.New("backups are kept in a file, a folder or s3://bucket/prefix")
	default:
		return folder(location), nil
	}
}

// Take stores an archive at dest, and verifies it by reading it back. In a folder
// or under an S3 prefix it gets a dated name. After an error nothing new is left there.
func Take(ctx context.Context, dest string, source Source, meter Meter) (Backup, error) {
	to, err := openStore(dest)
	if err != nil {
		return Backup{}, err
	}
	file := newName("").String()
	if f, ok := to.(folder); ok && !f.meant() {
		parent, base := f.split()
		if to, file = parent, base; parent.holdsOther(file) {
			return Backup{}, errNotBackup(dest)
		}
	}
	return take(ctx, to, file, source, meter)
}

func take(ctx context.Context, to store, file string, source Source, meter Meter) (Backup, error) {
	archive, err := source()
	if err != nil {
		return Backup{}, err
	}
	release := sync.OnceFunc(func() { archive.Close() })
	defer release()
	b := Backup{to.path(file), archive.Size()}
	err = to.put(ctx, file, watch(ctx, archive, meter("storing", b.Size)), b.Size, func(stored io.Reader) error {
		release() // its files need not outlast the upload
		if err := journal.VerifyArchive(watch(ctx, stored, meter("verifying", b.Size))); err != nil {
			return fmt.Errorf("reading it back: %w", err)
		}
		return nil
	})
	if err != nil {
		return Backup{}, fmt.Errorf("cannot store %s: %w", b.Path, err)
	}
	return b, nil
}

// watch shows a meter what is read, and stops reading when ctx ends.
func watch(ctx context.Context, r io.Reader, meter io.Writer) io.Reader {
	return watched{ctx, io.TeeReader(r, meter)}
}

type watched struct {
	ctx context.Context
	r   io.Reader
}

func (w watched) Read(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.r.Read(p)
}

// Sized makes an Archive of a stream whose size is known.
func Sized(r io.ReadCloser, size int64) Archive { return sized{r, size} }

type sized struct {
	io.ReadCloser
	size int64
}

func (s sized) Size() int64 { return s.size }
