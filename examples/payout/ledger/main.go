// Command ledger stands in for a payment service. It prints each payment whose key is new to it.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8380", "the address to listen on")
	flag.Parse()

	var keys sync.Map
	pay := func(_ http.ResponseWriter, r *http.Request) {
		if _, repeat := keys.LoadOrStore(r.FormValue("key"), true); !repeat {
			fmt.Println(r.FormValue("key"), "pays", r.FormValue("member"), r.FormValue("cents"), "cents")
		}
	}
	server := http.Server{Addr: *listen, Handler: http.HandlerFunc(pay), ReadTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
