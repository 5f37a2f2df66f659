package journal

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

// expectSnapshotFiles compares all but the segments.
func expectSnapshotFiles(t *testing.T, disk *memfs.FS, want string) {
	t.Helper()
	names := slices.Sorted(maps.Keys(readFiles(t, disk.Kill())))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "segment") })
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the folder holds %s, want %s", got, want)
	}
}

func writeText(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func TestSnapshotErasesWhatItReplaces(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	for range recordsPerImage + 1 {
		s.add("secret")
	}
	must(t, s.snapshot()) // in an image and the stream
	s.add("secret")       // and in the log

	w, err := s.BeginSnapshot()
	must(t, err)
	position := s.Cut()
	s.add("later")
	must(t, w.Commit(position))
	for seed := range uint64(20) {
		all := readFiles(t, disk.Crash(rand.New(rand.NewPCG(seed, 0))))
		if name := all.holding("secret"); name != "" {
			t.Fatalf("%s still holds what the snapshot left out", name)
		}
	}
}

func TestImagesAreKeptAndAborted(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, recordsPerImage, 10)
	must(t, s.snapshot())

	w, err := s.BeginSnapshot()
	must(t, err)
	aborted, err := w.Image(writeText("aborted"))
	must(t, err)
	refusal := errors.New("cannot encode")
	if _, err := w.Image(func(io.Writer) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("the callback's error became %v", err)
	}
	w.Close()
	if err := w.Commit(s.Cut()); err == nil {
		t.Error("committed an aborted snapshot")
	}
	expectSnapshotFiles(t, disk, "image-00000002 manifest stream-00000001")

	w, position, err := s.writeSnapshot()
	must(t, err)
	if w.Keep(aborted) || w.Keep(0) {
		t.Error("kept an image that was never committed")
	}
	must(t, w.Commit(position))
	w.Close()
	expectSnapshotFiles(t, disk, "image-00000002 manifest stream-00000006")
	must(t, s.Close())

	s = expectRecords(t, testOptions(disk), s.records)
	s.put(t, recordsPerImage, 10)
	must(t, s.snapshot())
	expectSnapshotFiles(t, disk, "image-00000002 image-00000008 manifest stream-00000007")
}

func TestOpenRemovesOnlyItsOwnLeftovers(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, recordsPerImage, 10)
	_, _, err := s.writeSnapshot()
	must(t, err)
	disk = disk.Kill()
	for _, name := range []string{stagedManifest, "image-1.png", "notes"} {
		replaceFile(t, disk, name, []byte("text"))
	}
	expectRecords(t, testOptions(disk), s.records)
	expectSnapshotFiles(t, disk, "image-1.png manifest notes")
}

func TestCommitNeedsTheLatestCut(t *testing.T) {
	s := mustOpen(t, testOptions(memfs.New()))
	w, position, err := s.writeSnapshot()
	must(t, err)
	s.put(t, 1, 10)
	if err := w.Commit(position + 1); err == nil {
		t.Error("committed at a position where the log was not cut")
	}
}

func TestLargeImageIsAlignedAndSyncedAsItGrows(t *testing.T) {
	const name = "image-00000002"
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	syncs := 0
	disk.SetHook(func(op memfs.Op) error {
		if op == (memfs.Op{Kind: memfs.Sync, Name: name}) {
			syncs++
		}
		return nil
	})
	w, err := s.BeginSnapshot()
	must(t, err)
	defer w.Close()
	payload := strings.Repeat("payload!", 2*syncEveryBytes/8)
	_, err = w.Image(writeText(payload))
	must(t, err)
	if syncs != 3 {
		t.Errorf("%d syncs, want two on the way and one at the end", syncs)
	}
	if !bytes.HasPrefix(readFiles(t, disk.Kill())[name][4096:], []byte(payload)) {
		t.Error("the payload is not in one piece at byte 4096")
	}
}

func TestStats(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, recordsPerImage, 100)
	if got, want := s.Stats(), (Stats{LogBytes: 800, Syncs: 8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	w, position, err := s.writeSnapshot()
	must(t, err)
	s.put(t, 1, 30)
	must(t, w.Commit(position))

	all := readFiles(t, disk.Kill())
	size := int64(len(all["stream-00000001"]) + len(all["image-00000002"]))
	for _, got := range []Stats{s.Stats(), mustOpen(t, testOptions(disk.Kill())).Stats()} {
		if got.LogBytes != 30 || got.SnapshotBytes != size {
			t.Errorf("got %+v, want 30 bytes of log and %d of snapshot", got, size)
		}
	}
}
