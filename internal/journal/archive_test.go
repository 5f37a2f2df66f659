package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

func archiveOf(t *testing.T, j *Journal) []byte {
	t.Helper()
	a, err := j.OpenArchive()
	must(t, err)
	all, err := io.ReadAll(a)
	must(t, err)
	if int64(len(all)) != a.Size() {
		t.Fatalf("the archive has %d bytes, and said %d", len(all), a.Size())
	}
	return all
}

func TestArchiveOutlastsItsSnapshot(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, recordsPerImage+1, 10)
	must(t, s.snapshot())
	want := slices.Clone(s.records)
	a, err := s.OpenArchive()
	must(t, err)
	s.put(t, 1, 10)
	must(t, s.snapshot())

	restored := testOptions(memfs.New())
	must(t, Unpack(restored, a))
	expectSnapshotFiles(t, disk, "image-00000002 manifest stream-00000003")
	must(t, expectRecords(t, restored, want).Close())
	if err := Unpack(restored, bytes.NewReader(archiveOf(t, s.Journal))); !strings.Contains(fmt.Sprint(err), "already holds data") {
		t.Errorf("unpacking over data gave %v", err)
	}
	expectRecords(t, restored, want)
}

func TestDamagedArchiveLeavesNothing(t *testing.T) {
	s := mustOpen(t, testOptions(memfs.New()))
	s.put(t, recordsPerImage+1, 10)
	must(t, s.snapshot())
	whole := archiveOf(t, s.Journal)
	must(t, VerifyArchive(bytes.NewReader(whole)))
	bad := [][]byte{append(slices.Clone(whole), 0)}
	for at := range whole {
		if *everyByte || at < 150 || at >= len(whole)-trailerBytes || at%97 == 0 {
			bad = append(bad, flipped(whole, at), whole[:at])
		}
	}
	for i, archive := range bad {
		disk := memfs.New()
		if VerifyArchive(bytes.NewReader(archive)) == nil || Unpack(testOptions(disk), bytes.NewReader(archive)) == nil {
			t.Fatalf("damaged archive %d was taken", i)
		} else if left := readFiles(t, disk); len(left) > 0 {
			t.Fatalf("damaged archive %d left %d files", i, len(left))
		}
	}
}

func TestArchiveOfDamagedFileFails(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, recordsPerImage, 10)
	must(t, s.snapshot())
	f, err := s.folder.Open("image-00000002")
	must(t, err)
	_, err = f.WriteAt([]byte("x"), payloadOffset)
	must(t, errors.Join(err, f.Close()))
	a, err := s.OpenArchive()
	must(t, err)
	_, err = io.ReadAll(a)
	if damage, ok := errors.AsType[*Damage](err); !ok || !strings.HasSuffix(damage.Path, "image-00000002") {
		t.Errorf("got %v", err)
	}
}

func TestRereadFromAnyPosition(t *testing.T) {
	disk, want := stoppedFolder(t)
	s := expectRecords(t, testOptions(disk), want)
	s.put(t, 1, 3*testSegmentBytes)
	s.put(t, 20, 100)
	last := uint64(len(s.records))
	for from := uint64(1); from <= last; from++ {
		var got []string
		err := s.Reread(from, last, func(record []byte) bool { got = append(got, string(record)); return true })
		if covered := from <= 2*recordsPerImage+3; covered != errors.Is(err, ErrCovered) || !covered && !slices.Equal(got, s.records[from-1:]) {
			t.Fatalf("from %d: got %d records and %v", from, len(got), err)
		}
	}
}

func TestUnpackLeavesOthersFilesAlone(t *testing.T) {
	s := mustOpen(t, testOptions(memfs.New()))
	must(t, s.snapshot())
	whole := archiveOf(t, s.Journal)
	for _, name := range []string{"manifest", "manifest.new", "identity", "backup-series", "restoring/notes", "lost+found/notes"} {
		o := testOptions(nil)
		o.FS, o.Dir = nil, t.TempDir()
		path := filepath.Join(o.Dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("mine"), 0o600)))
		if err := Unpack(o, bytes.NewReader(whole)); (err == nil) != strings.HasPrefix(name, "lost+found") {
			t.Errorf("unpacking beside %s gave %v", name, err)
		}
		if kept, err := os.ReadFile(path); string(kept) != "mine" {
			t.Errorf("%s now holds %.20q: %v", name, kept, err)
		}
	}
}
