// Package console serves the web console and the embeddable table. Both are
// static files that read and write through the HTTP API, so they need no password here.
package console

import (
	"bytes"
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed assets
var files embed.FS

// policy lets a page load only from this server, so that nothing a player
// writes can run as code or tell another host who is watching.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; frame-ancestors "

// The system's own table may call a script plain text, which a browser then refuses to run.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// Handler serves GET /, /embed/{board} and /assets/{file}.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html", "'none'") })
	mux.HandleFunc("GET /embed/{board...}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "embed.html", "*") })
	mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, r.PathValue("file"), "'none'") })
	return mux
}

// serve sends one file, which only the given ancestors may frame.
func serve(w http.ResponseWriter, r *http.Request, name, ancestors string) {
	name = "assets/" + name
	content, err := fs.ReadFile(files, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy+ancestors)
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// Browsers ask again each time, so an upgrade never mixes old and new modules.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%08x"`, crc32.ChecksumIEEE(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
