package journal

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs"
)

const (
	testDir          = "data"
	testSegmentBytes = 2048 // four sectors, so that frames tear and segments change often
	recordsPerImage  = 8
)

func testOptions(fsys vfs.FS) Options {
	return Options{FS: fsys, Dir: testDir, SegmentBytes: testSegmentBytes, ReserveBytes: 2 * testSegmentBytes}
}

// A store stands in for the engine. Its state is the list of all its records.
// Its snapshots hold each full run of them in an image, and the rest in the stream.
type store struct {
	*Journal
	records []string
	images  []uint64
}

type storeStream struct {
	Images []uint64
	Rest   []string
}

func openStore(o Options) (s *store, err error) {
	s = &store{}
	s.Journal, err = Open(o, s.restore, func(record []byte) error {
		s.records = append(s.records, string(record))
		return nil
	})
	return s, err
}

// mustOpen opens a store that is closed when the test ends.
func mustOpen(t testing.TB, o Options) *store {
	t.Helper()
	s, err := openStore(o)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *store) add(record string) uint64 {
	s.records = append(s.records, record)
	return s.Append([]byte(record))
}

// put adds count records of about size bytes, and waits for each.
func (s *store) put(t testing.TB, count, size int) {
	t.Helper()
	for range count {
		must(t, s.Wait(s.add(fmt.Sprintf("%0*d", size, len(s.records)))))
	}
}

func (s *store) snapshot() error {
	w, position, err := s.writeSnapshot()
	if err != nil {
		return err
	}
	return w.Commit(position)
}

// writeSnapshot does all but commit.
func (s *store) writeSnapshot() (w *SnapshotWriter, position uint64, err error) {
	if w, err = s.BeginSnapshot(); err != nil {
		return nil, 0, err
	}
	position = s.Cut()
	stream := storeStream{Rest: s.records}
	for i := 0; len(stream.Rest) >= recordsPerImage && err == nil; i++ {
		if i == len(s.images) {
			s.images = append(s.images, 0)
		}
		if !w.Keep(s.images[i]) {
			s.images[i], err = w.Image(func(image io.Writer) error {
				_, err := io.WriteString(image, strings.Join(stream.Rest[:recordsPerImage], "\n"))
				return err
			})
		}
		stream = storeStream{s.images[:i+1], stream.Rest[recordsPerImage:]}
	}
	if err == nil {
		err = gob.NewEncoder(w).Encode(stream)
	}
	if err != nil {
		w.Close()
	}
	return w, position, err
}

func (s *store) restore(r *SnapshotReader) error {
	var stream storeStream
	if err := gob.NewDecoder(r).Decode(&stream); err != nil {
		return err
	}
	for _, id := range stream.Images {
		image, err := r.Image(id)
		if err != nil {
			return err
		}
		text, _ := image.Verify(nil)
		s.records = append(s.records, strings.Split(string(text), "\n")...)
		image.Release()
	}
	s.records, s.images = append(s.records, stream.Rest...), stream.Images
	return nil
}

// expectRecords opens a folder, and fails unless it holds exactly want.
func expectRecords(t *testing.T, o Options, want []string) *store {
	t.Helper()
	s := mustOpen(t, o)
	if !slices.Equal(s.records, want) || s.Durable() != uint64(len(want)) {
		t.Fatalf("recovered %d records up to position %d, and not the %d written", len(s.records), s.Durable(), len(want))
	}
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// files are the contents of a folder, by name.
type files map[string][]byte

func readFiles(t *testing.T, fsys vfs.FS) files {
	t.Helper()
	d, err := fsys.Lock(testDir)
	must(t, err)
	defer d.Close()
	names, err := d.List()
	must(t, err)
	all := files{}
	for _, name := range names {
		f, err := d.Open(name)
		must(t, err)
		size, err := f.Size()
		must(t, err)
		all[name], err = io.ReadAll(io.NewSectionReader(f, 0, size))
		must(t, err)
	}
	return all
}

// replaceFile sets the contents of a file, or removes it if they are nil.
func replaceFile(t *testing.T, fsys vfs.FS, name string, contents []byte) {
	t.Helper()
	d, err := fsys.Lock(testDir)
	must(t, err)
	defer d.Close()
	if contents == nil {
		must(t, d.Remove(name))
		return
	}
	f, err := d.Create(name)
	must(t, err)
	_, err = f.WriteAt(contents, 0)
	must(t, err)
}

// holding returns the name of a file that contains text, or "".
func (f files) holding(text string) string {
	for name, contents := range f {
		if bytes.Contains(contents, []byte(text)) {
			return name
		}
	}
	return ""
}
