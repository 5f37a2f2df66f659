package journal

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laurel/laurel/internal/vfs/memfs"
)

var everyByte = flag.Bool("every-byte", false, "damage every byte of every file, and not a sample")

// stoppedFolder returns a cleanly stopped folder with every kind of file, and
// a log of three segments.
func stoppedFolder(t *testing.T) (*memfs.FS, []string) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, 2*recordsPerImage+3, 10)
	must(t, s.snapshot())
	s.put(t, 3, 100)
	s.put(t, 1, testSegmentBytes)
	s.put(t, 12, 150)
	must(t, s.Close())
	return disk, s.records
}

// openDamaged opens a copy of disk with one file replaced. It fails unless that
// gives the right records, or a refusal that names the file and a remedy.
func openDamaged(t *testing.T, disk *memfs.FS, want []string, name string, contents []byte, what string) (refusal error) {
	t.Helper()
	disk = disk.Kill()
	replaceFile(t, disk, name, contents)
	s, err := openStore(testOptions(disk))
	if err != nil {
		if !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), remedy) {
			t.Fatalf("%s, %s: the refusal lacks the file or the remedy: %v", name, what, err)
		}
		return err
	}
	must(t, s.Close())
	if !slices.Equal(s.records, want) {
		t.Fatalf("%s, %s: started with wrong data, %d records of %d", name, what, len(s.records), len(want))
	}
	return nil
}

func flipped(contents []byte, at int) []byte {
	contents = bytes.Clone(contents)
	contents[at] ^= 1 << (at % 8)
	return contents
}

func TestDamageIsNeverServed(t *testing.T) {
	const stride = 23 // less than any header or frame, so that each is hit
	disk, want := stoppedFolder(t)
	for name, contents := range readFiles(t, disk) {
		for at := range contents {
			atEdge := at < headerBytes || at >= len(contents)-trailerBytes
			if *everyByte || atEdge || at%stride == 0 {
				_ = openDamaged(t, disk, want, name, flipped(contents, at), fmt.Sprint("bit flipped at ", at))
				_ = openDamaged(t, disk, want, name, contents[:at], fmt.Sprint("cut at ", at))
			}
		}
	}
}

func TestMissingFile(t *testing.T) {
	disk, want := stoppedFolder(t)
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(readFiles(t, disk))) {
		if openDamaged(t, disk, want, name, nil, "missing") != nil {
			refused = append(refused, name)
		}
	}
	// Only the reserve can be spared.
	needed := "image-00000002 image-00000003 manifest segment-00000002 segment-00000003 segment-00000004 stream-00000001"
	if got := strings.Join(refused, " "); got != needed {
		t.Errorf("refused to start without %s, want %s", got, needed)
	}
}

func TestLoneSegmentIsNotANewFolder(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	s.put(t, 1, 10)
	must(t, s.Close())
	replaceFile(t, disk, "segment-00000002", nil)
	replaceFile(t, disk, "segment-00000003", nil)
	for _, name := range []string{"manifest", "segment-00000001"} {
		if openDamaged(t, disk, s.records, name, nil, "missing") == nil {
			t.Errorf("started without %s", name)
		}
	}
}

func TestFileFromElsewhere(t *testing.T) {
	disk, want := stoppedFolder(t)
	otherDisk := memfs.New()
	other := mustOpen(t, testOptions(otherDisk))
	other.put(t, recordsPerImage, 11)
	must(t, other.snapshot())
	other.put(t, 1, 11)
	must(t, other.Close())
	ours, theirs := readFiles(t, disk), readFiles(t, otherDisk)

	for name, contents := range map[string][]byte{
		"image-00000002":   theirs["image-00000002"],
		"image-00000003":   ours["image-00000002"],
		"segment-00000002": theirs["segment-00000002"],
		"segment-00000003": ours["segment-00000004"],
		"manifest":         ours["stream-00000001"],
	} {
		if openDamaged(t, disk, want, name, contents, "swapped") == nil {
			t.Errorf("started with another file as %s", name)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	disk, want := stoppedFolder(t)
	all := readFiles(t, disk)
	for _, name := range []string{"manifest", "stream-00000001", "image-00000002", "segment-00000003"} {
		order.PutUint32(all[name][8:], formatVersion+1)
		err := openDamaged(t, disk, want, name, all[name], "newer")
		if !strings.Contains(fmt.Sprint(err), "format version 2") {
			t.Errorf("%s: got %v, want a refusal of version 2", name, err)
		}
	}
}

func TestRefusalChangesNothing(t *testing.T) {
	disk, _ := stoppedFolder(t)
	const name = "segment-00000004"
	replaceFile(t, disk, name, flipped(readFiles(t, disk)[name], 100))
	before := readFiles(t, disk)
	if _, err := openStore(testOptions(disk)); err == nil {
		t.Fatal("a damaged log was accepted")
	}
	if !reflect.DeepEqual(readFiles(t, disk), before) {
		t.Error("the folder was changed")
	}
}

func TestOnlyAnUnmarkedTailIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "segment-00000001"
		disk := memfs.New()
		s := mustOpen(t, testOptions(disk))
		must(t, s.Wait(s.add("first")))
		must(t, s.Wait(s.add("second")))
		killAndFlip := func(text string) *memfs.FS {
			killed := disk.Kill()
			contents := readFiles(t, killed)[name]
			replaceFile(t, killed, name, flipped(contents, bytes.Index(contents, []byte(text))))
			return killed
		}

		if _, err := openStore(testOptions(killAndFlip("first"))); err == nil {
			t.Error("dropped a record that the next frame marks as synced")
		}

		var log strings.Builder
		killed := killAndFlip("second")
		o := testOptions(killed)
		o.Logger = slog.New(slog.NewTextHandler(&log, nil))
		expectRecords(t, o, []string{"first"})
		if !strings.Contains(log.String(), "torn") || !strings.Contains(log.String(), name) {
			t.Errorf("the torn tail was not logged: %q", log.String())
		}
		if readFiles(t, killed.Kill()).holding("econd") != "" {
			t.Error("the torn tail was not zeroed")
		}

		time.Sleep(tickInterval)
		synctest.Wait()
		if _, err := openStore(testOptions(killAndFlip("second"))); err == nil {
			t.Error("dropped a record of a log that had gone quiet")
		}
	})
}

func TestRecordCannotPassForAFrame(t *testing.T) {
	disk := memfs.New()
	s := mustOpen(t, testOptions(disk))
	forged := make([]byte, frameHeaderBytes)
	(&frame{synced: 1000}).encode(forged)
	must(t, s.Wait(s.add(string(forged))))

	const name = "segment-00000001"
	killed := disk.Kill()
	replaceFile(t, killed, name, flipped(readFiles(t, killed)[name], headerBytes))
	expectRecords(t, testOptions(killed), nil)
}

func TestLengthIsNotTrusted(t *testing.T) {
	const name, claimed = "segment-00000002", 1 << 30
	disk, want := stoppedFolder(t)
	contents := readFiles(t, disk)[name]
	first := contents[headerBytes:]
	f, _ := decodeFrame(first, order.Uint64(first))
	f.length = claimed
	f.encode(first) // with a good checksum

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := openDamaged(t, disk, want, name, contents, "long frame")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > claimed/100 {
		t.Errorf("allocated %d bytes and returned %v, want a cheap refusal", allocated, err)
	}
}

// FuzzFrame puts any payload in a frame with good checksums, which random damage
// would never get past.
func FuzzFrame(f *testing.F) {
	f.Add(appendRecord(nil, []byte("record")), uint32(startsBatch|endsBatch))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x0f}, uint32(startsBatch|endsBatch))
	f.Add([]byte{0x80}, uint32(endsBatch))
	f.Fuzz(func(t *testing.T, payload []byte, flags uint32) {
		disk := memfs.New()
		segment := mustOpen(t, testOptions(disk)).writer.current
		payload = payload[:min(len(payload), segment.room())]
		must(t, segment.append(frame{flags: flags}, append(make([]byte, frameHeaderBytes), payload...)))

		s, err := openStore(testOptions(disk.Kill()))
		if err == nil {
			must(t, s.Close())
		} else if !strings.Contains(err.Error(), remedy) {
			t.Errorf("the refusal has no remedy: %v", err)
		}
		for _, record := range s.records {
			if !strings.Contains(string(payload), record) {
				t.Errorf("replayed %q, which is not in the frame", record)
			}
		}
	})
}
