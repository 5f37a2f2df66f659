// Bare is the least that net/http can do for a request: the benchmark's yardstick for Laurel's
// HTTP port. Its arguments are an address, and JSON with the headers and the body to answer each method with.
package main

import (
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"os"
)

func main() {
	var answers map[string]struct {
		Header http.Header
		Body   []byte
	}
	if len(os.Args) != 3 || json.Unmarshal([]byte(os.Args[2]), &answers) != nil {
		log.Fatal("the benchmark starts this program; run go run ./bench http")
	}
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer := answers[r.Method]
		maps.Copy(w.Header(), answer.Header)
		_, _ = w.Write(answer.Body)
	})))
}
