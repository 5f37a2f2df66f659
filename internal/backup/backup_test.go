package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func inMemory() journal.Options {
	return journal.Options{FS: memfs.New(), Dir: "data", SegmentBytes: 16 << 10, ReserveBytes: 32 << 10}
}

// archiveOf returns the archive of a snapshot that holds the text.
func archiveOf(t *testing.T, text string) []byte {
	j, err := journal.Open(inMemory(), nil, nil)
	must(t, err)
	defer j.Close()
	w, err := j.BeginSnapshot()
	must(t, err)
	_, err = io.WriteString(w, text)
	must(t, errors.Join(err, w.Commit(j.Cut())))
	a, err := j.OpenArchive()
	must(t, err)
	archive, err := io.ReadAll(a)
	must(t, err)
	return archive
}

func sourceOf(archive []byte) Source {
	return func() (Archive, error) {
		return Sized(io.NopCloser(bytes.NewReader(archive)), int64(len(archive))), nil
	}
}

func unmetered(string, int64) io.Writer { return io.Discard }

func wantRestored(t *testing.T, source, want string) Restored {
	t.Helper()
	data := inMemory()
	restored, err := Restore(t.Context(), source, data, unmetered)
	must(t, err)
	var got []byte
	j, err := journal.Open(data, func(r *journal.SnapshotReader) (err error) { got, err = io.ReadAll(r); return err }, nil)
	must(t, err)
	if must(t, j.Close()); string(got) != want {
		t.Errorf("%s restores %.50q, want %.50q", source, got, want)
	}
	return restored
}

func filesIn(t *testing.T, dir string) []string {
	files, err := folder(dir).list(t.Context())
	must(t, err)
	return files
}

func TestAFileIsReplacedOnlyByASoundBackup(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "new", "b"), strings.Repeat("x", syncBytes+1)
	for _, text := range []string{long, "second"} {
		_, err := Take(t.Context(), path, sourceOf(archiveOf(t, text)), unmetered)
		must(t, err)
		wantRestored(t, path, text)
	}
	if info, _ := os.Stat(path); info.Mode() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("its mode is %v", info.Mode())
	}
	third := archiveOf(t, "third")
	damaged := slices.Clone(third)
	damaged[len(damaged)/2]++
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Take(cancelled, path, sourceOf(third), unmetered)
	wantError(t, err, "canceled")
	for reason, source := range map[string]Source{
		"checksum":  sourceOf(damaged),
		"cut short": sourceOf(third[:len(third)-1]),
		"unplugged": func() (Archive, error) { return Sized(io.NopCloser(iotest.ErrReader(errors.New("unplugged"))), 9), nil },
	} {
		_, err := Take(t.Context(), path, source, unmetered)
		wantError(t, err, reason)
	}
	if wantRestored(t, path, "second"); len(filesIn(t, filepath.Dir(path))) != 1 {
		t.Errorf("the failures left %q", filesIn(t, filepath.Dir(path)))
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	source := sourceOf(archiveOf(t, "data"))
	for _, content := range []string{"", "member,score\n"} {
		for _, when := range []string{"before", "verifying"} {
			path := filepath.Join(t.TempDir(), "scores.csv")
			meter := func(step string, _ int64) io.Writer {
				if step == when {
					must(t, os.WriteFile(path, []byte(content), 0o600))
				}
				return io.Discard
			}
			meter("before", 0)
			_, err := Take(t.Context(), path, source, meter)
			wantError(t, err, "left alone")
			if got, _ := os.ReadFile(path); string(got) != content {
				t.Errorf("a file of %q that came %s is now %.20q", content, when, got)
			}
		}
	}
}

func TestAFolderGivesItsNewestOrNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new") + string(filepath.Separator)
	_, err := Restore(t.Context(), dir, inMemory(), unmetered)
	wantError(t, err, "there is no backup")
	b, err := Take(t.Context(), dir, sourceOf(archiveOf(t, "now")), unmetered)
	must(t, err)
	for _, file := range []string{"laurel-20010101T000000.000Z.backup", "laurel-29991301T000000.000Z.backup", ".laurel-29990101T000000.000Z.backup.1.partial", "z"} {
		must(t, os.WriteFile(dir+file, archiveOf(t, "other"), 0o600))
	}
	if got := wantRestored(t, filepath.Clean(dir), "now"); got != (Restored{Backup: b}) {
		t.Errorf("restored %v, want %v", got, b)
	}
	must(t, os.Truncate(b.Path, b.Size-1))
	_, err = Restore(t.Context(), dir, inMemory(), unmetered)
	wantError(t, err, b.Path)
}

func TestPartsStayWithinS3sLimits(t *testing.T) {
	for _, size := range []int64{1, minPartBytes * maxParts, minPartBytes*maxParts + 1, 5 << 40} {
		if part := partBytes(size); part < 5<<20 || part > 5<<30 || part*10_000 < size {
			t.Errorf("%d bytes go in parts of %d", size, part)
		}
	}
}

func TestBadLocationsAreRefusedUnquoted(t *testing.T) {
	for _, location := range []string{
		"", "-", "s3://", "s3://a", "s3:///x", "s3://bucket//x", "s3://bucket/../x", "s3:/key:hunter2@bucket", "S3://bucket",
		"s3://key:hunter2@bucket", "s3://key:hunter2/x@bucket", "s3://key:hunter2", "s3://bucket/x?secret=hunter2", "gs://key:hunter2@bucket",
	} {
		_, err := openStore(location)
		if wantError(t, err, "s3://bucket/prefix"); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}

// It only reads settings, and makes no client.
func TestAWSSettings(t *testing.T) {
	const config = `
[default]
region = eu-west-1
[profile near]
endpoint_url = http://127.0.0.1:1/
[profile own]
endpoint_url = http://127.0.0.1:1
services = ours
region = here
[services ours]
dynamodb =
  endpoint_url = http://127.0.0.1:2
s3 =
  endpoint_url = http://127.0.0.1:3
`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "broken"), []byte("[default]\nhunter2\n"), 0o600))
	t.Chdir(dir)
	for variables, want := range map[string]string{
		"":                                 "s3.amazonaws.com eu-west-1",
		"CONFIG_FILE=none":                 "s3.amazonaws.com ",
		"PROFILE=near":                     "127.0.0.1:1 ",
		"PROFILE=own":                      "127.0.0.1:3 here",
		"REGION=a DEFAULT_REGION=b":        "s3.amazonaws.com a",
		"ENDPOINT_URL=http://k:hunter2@h":  "refused",
		"ENDPOINT_URL=http://k:hunter2/@h": "refused",
		"ENDPOINT_URL=localhost:4":         "refused",
		"ENDPOINT_URL=http://h/bucket":     "refused",
		"CONFIG_FILE=broken":               "refused",

		"PROFILE=own DEFAULT_REGION=b ENDPOINT_URL=http://127.0.0.1:4":   "127.0.0.1:4 b",
		"ENDPOINT_URL=http://127.0.0.1:4 ENDPOINT_URL_S3=http://[::1]:5": "[::1]:5 eu-west-1",
	} {
		for setting := range strings.FieldsSeq("CONFIG_FILE=config PROFILE REGION DEFAULT_REGION ENDPOINT_URL ENDPOINT_URL_S3 " + variables) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv("AWS_"+name, value)
		}
		got := "refused"
		endpoint, region, err := awsSettings()
		if err == nil {
			got = endpoint.Host + " " + region
		}
		if got != want || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s gives %q and %v, want %q", variables, got, err, want)
		}
	}
}
