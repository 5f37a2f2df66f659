package main

import (
	"bytes"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

// This file joins cmd/laurel only in the benchmark's builds; see ../profile.go.
func init() {
	start, end := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(start, syscall.SIGUSR1)
	signal.Notify(end, syscall.SIGUSR2)
	go func() {
		var profile bytes.Buffer
		<-start
		if err := pprof.StartCPUProfile(&profile); err != nil {
			log.Fatal(err)
		}
		<-end
		pprof.StopCPUProfile()
		if err := os.WriteFile(os.Getenv("BENCH_PROFILE"), profile.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}()
}
