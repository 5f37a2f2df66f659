package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestOnlyTheEmbedMayBeFramed(t *testing.T) {
	for _, c := range []struct{ path, media, ancestors string }{
		{"/", "text/html", "'none'"},
		{"/assets/index.html", "text/html", "'none'"},
		{"/assets/console.js", "text/javascript", "'none'"},
		{"/embed/weekly", "text/html", "*"},
		{"/embed/eu%2Fweekly", "text/html", "*"},
	} {
		header := get(c.path, "").Header()
		if got := header.Get("Content-Type"); !strings.HasPrefix(got, c.media) {
			t.Errorf("%s is %q, want %s", c.path, got, c.media)
		}
		if got := header.Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") || !strings.HasSuffix(got, "frame-ancestors "+c.ancestors) {
			t.Errorf("%s has the policy %q, want one that only %s may frame", c.path, got, c.ancestors)
		}
	}
}

func TestUnknownPaths(t *testing.T) {
	for _, path := range []string{"/weekly", "/assets/", "/assets/missing.js", "/assets/..%2Fconsole.go"} {
		if got := get(path, "").Code; got != http.StatusNotFound {
			t.Errorf("GET %s = %d, want 404", path, got)
		}
	}
}

func TestOnlyAChangedFileIsSentAgain(t *testing.T) {
	etag := get("/", "").Header().Get("ETag")
	if same, other := get("/", etag).Code, get("/embed/weekly", etag).Code; same != http.StatusNotModified || other != http.StatusOK {
		t.Errorf("with its own tag a file is %d, and with another's %d; want 304 and 200", same, other)
	}
}
