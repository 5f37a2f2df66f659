// Package web is the HTTP port.
package web

import (
	"io"
	"net/http"
	"time"
)

// A client that stalls or idles must not hold a connection for ever.
const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// NewServer returns the HTTP server, for the caller to serve and close.
func NewServer() *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return &http.Server{Handler: mux, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
}
