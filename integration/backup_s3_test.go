//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	s3Key, s3Secret = "backup-key", "secret-of-the-bucket"
	s3Bucket        = "scores"
)

// An s3 is a SeaweedFS on loopback, with one bucket.
type s3 struct {
	minio.Core
	t   *testing.T
	url *url.URL
}

// startS3 also points the AWS variables at it, so that no program under test can reach for any other.
func startS3(t *testing.T) *s3 {
	binary, err := exec.LookPath(filepath.Join(moduleRoot, ".tools", "seaweedfs", "bin", "weed"))
	if err != nil {
		t.Fatalf("%v\nInstall it from the module's root:\n\t.ci/run tools", err)
	}
	dir := t.TempDir()
	identities := fmt.Sprintf(`{"identities":[{"name":"test","actions":["Admin"],"credentials":[{"accessKey":%q,"secretKey":%q}]}]}`, s3Key, s3Secret)
	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-volume.max=100", "-master.volumeSizeLimitMB=1000",
		"-s3", "-s3.config=" + saved(t, identities), "-s3.port.iceberg=0", "-s3.localSocket=" + filepath.Join(dir, "s3"), "-filer.localSocket=" + filepath.Join(dir, "filer"),
	}
	s3Port := unusedPort(t)
	args = append(args, "-s3.port="+s3Port)
	for port := range strings.FieldsSeq("s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc") {
		args = append(args, "-"+port+"="+unusedPort(t))
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1") // a new server waits for seconds before it makes more volumes
	weed := spawn(t, exec.Command(binary, args...))

	s := &s3{t: t, url: &url.URL{Scheme: "http", Host: "127.0.0.1:" + s3Port}}
	s.Client, err = minio.New(s.url.Host, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	waitUntil(t, "SeaweedFS makes a bucket", func() bool {
		return weed.exited() || s.MakeBucket(t.Context(), s3Bucket, minio.MakeBucketOptions{}) == nil
	})
	t.Setenv("AWS_ENDPOINT_URL", s.url.String())
	t.Setenv("AWS_ACCESS_KEY_ID", s3Key)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3Secret)
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "no-config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "no-credentials"))
	return s
}

func (s *s3) put(key string, content []byte) {
	_, err := s.Client.PutObject(s.t.Context(), s3Bucket, key, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	must(s.t, err)
}

func (s *s3) keys(prefix string) (keys []string) {
	for object := range s.ListObjectsIter(s.t.Context(), s3Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		must(s.t, object.Err)
		keys = append(keys, object.Key)
	}
	return keys
}

func (s *s3) unfinished(prefix string) (keys []string) {
	for upload := range s.ListIncompleteUploads(s.t.Context(), s3Bucket, prefix, true) {
		must(s.t, upload.Err)
		keys = append(keys, upload.Key)
	}
	return keys
}

// through puts a relay before it, which lets a test meddle with the replies.
func (s *s3) through(t *testing.T, meddle func(*http.Response) error) {
	relay := httputil.NewSingleHostReverseProxy(s.url)
	relay.ModifyResponse = meddle
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusForbidden) }
	server := httptest.NewServer(relay)
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
}

func (s *s3) wantNothingUnder(t *testing.T, prefix string) {
	t.Helper()
	if left := append(s.keys(prefix), s.unfinished(prefix)...); len(left) > 0 {
		t.Errorf("%q was left", left)
	}
}

func TestBackupToS3(t *testing.T) {
	live, bucket := startLaurel(t, serveFlags{}), startS3(t)
	t.Run("under load", func(t *testing.T) { backUpUnderLoad(t, "s3://scores/load/é+%41") })

	// It takes two parts.
	dial(t, live).do("SET", "filler", strings.Repeat("x", 9<<20))
	t.Run("a part is refused", func(t *testing.T) {
		bucket.through(t, func(r *http.Response) error {
			if r.Request.URL.Query().Get("partNumber") == "2" {
				return io.EOF
			}
			return nil
		})
		live.feed("", "backup s3://scores/refused").wantFailure("cannot store s3://scores/refused/laurel-")
		bucket.wantNothingUnder(t, "refused/")
	})
	t.Run("interrupted", func(t *testing.T) {
		client := make(chan *process, 1)
		bucket.through(t, func(r *http.Response) error {
			if r.Request.URL.Query().Get("partNumber") == "1" {
				_ = (<-client).cmd.Process.Signal(os.Interrupt)
				<-r.Request.Context().Done()
			}
			return nil
		})
		p := live.feed("", "backup s3://scores/interrupted")
		client <- p
		p.wantFailure("no backup was made")
		bucket.wantNothingUnder(t, "interrupted/")
	})
	t.Run("it reads back damaged", func(t *testing.T) {
		bucket.through(t, func(r *http.Response) error {
			if r.Request.Method != http.MethodGet || !strings.HasSuffix(r.Request.URL.Path, ".backup") {
				return nil
			}
			body, err := io.ReadAll(r.Body)
			body[len(body)/2] ^= 1
			r.Body = io.NopCloser(bytes.NewReader(body))
			return err
		})
		live.feed("", "backup s3://scores/damaged").wantFailure("reading it back", "checksum")
		bucket.wantNothingUnder(t, "damaged/")
	})

	dial(t, live).want("DEL filler", ":1")
	dial(t, live).want("SET last newest", "+OK")
	file := filepath.Join(t.TempDir(), "b")
	live.prints("", "backup "+file)
	sound, err := os.ReadFile(file)
	must(t, err)
	t.Run("the newest is on a later page", func(t *testing.T) {
		for i := range 1001 {
			bucket.put(fmt.Sprintf("pages/laurel-%d0101T000000.000Z.backup", 1000+i), nil)
		}
		bucket.put("pages/laurel-20200101T000000.000Z.backup", sound)
		bucket.put("pages/deeper/laurel-20210101T000000.000Z.backup", nil)
		bucket.put("pages2/laurel-20210101T000000.000Z.backup", nil)
		dial(t, restored(t, "s3://scores/pages")).want("GET last", `"newest"`)
	})
	t.Run("objects by name", func(t *testing.T) {
		bucket.put("named/friday", sound)
		bucket.put("named/cut", sound[:len(sound)-1])
		dial(t, restored(t, "s3://scores/named/friday")).want("GET last", `"newest"`)
		wantNoRestore(t, "s3://scores/named/cut", "cut short")
		for _, empty := range []string{"s3://scores/named/none", "s3://scores/named", "s3://scores"} {
			wantNoRestore(t, empty, "there is no backup at "+empty)
		}
		wantNoRestore(t, "s3://no-such-bucket/x", "bucket does not exist")
	})
	t.Run("settings from files", func(t *testing.T) {
		for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
			t.Setenv(name, "")
		}
		live.feed("", "backup s3://scores/files").wantFailure("no credentials")
		t.Setenv("AWS_PROFILE", "games")
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", saved(t, "[games]\naws_access_key_id = "+s3Key+"\naws_secret_access_key = "+s3Secret+"\n"))
		live.prints("", "backup s3://scores/files")
	})
	t.Run("a wrong secret is not shown", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		t.Setenv("LAUREL_BACKUP", "s3://scores/wrong")
		client, scheduled := live.feed("", "backup s3://scores/wrong"), startLaurel(t, serveFlags{})
		client.wantFailure("signature")
		c := dial(t, scheduled)
		waitUntil(t, "the backup fails", func() bool { return c.info("backup_last_status") == "err" })
		if shown := client.stderr() + scheduled.stderr() + fmt.Sprint(c.do("INFO")) + backupMetrics(t, scheduled); strings.Contains(shown, "hunter2") {
			t.Error(shown)
		}
	})
	t.Run("on a schedule", func(t *testing.T) {
		data := t.TempDir()
		must(t, os.WriteFile(filepath.Join(data, "backup-series"), []byte("ours\n"), 0o600))
		others := []string{"auto/laurel-20010101T000000.000Z-theirs.backup", "auto/laurel-20010101T000000.000Z.backup", "auto/notes"}
		older := []string{"auto/laurel-20020101T000000.000Z-ours.backup", "auto/laurel-20030101T000000.000Z-ours.backup"}
		for _, key := range slices.Concat(others, older) {
			bucket.put(key, sound)
		}
		for _, key := range []string{others[0], older[0]} { // as a kill leaves them
			_, err := bucket.NewMultipartUpload(t.Context(), s3Bucket, key, minio.PutObjectOptions{})
			must(t, err)
		}
		var removals atomic.Int32
		bucket.through(t, func(r *http.Response) error {
			if r.Request.Method == http.MethodDelete && r.Request.URL.RawQuery == "" {
				removals.Add(1)
			}
			return nil
		})
		t.Setenv("LAUREL_BACKUP", "s3://scores/auto/")
		t.Setenv("LAUREL_BACKUP_KEEP", "2")
		scheduled := startLaurel(t, serveFlags{data: data})
		waitUntil(t, "it prunes", func() bool { return removals.Load() > 0 })
		scheduled.stop()
		if got := bucket.keys("auto/"); len(got) != 5 || !slices.Equal(got[:3], []string{others[0], others[1], older[1]}) || got[4] != others[2] {
			t.Errorf("the bucket holds %q", got)
		}
		if got := bucket.unfinished("auto/"); !slices.Equal(got, others[:1]) {
			t.Errorf("the unfinished uploads are %q", got)
		}
	})
}
