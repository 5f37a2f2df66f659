package journal

import (
	"fmt"
	"sync"
	"testing"
)

// BenchmarkCommit times Append and Wait on the real disk.
func BenchmarkCommit(b *testing.B) {
	for _, relaxed := range []bool{false, true} {
		for _, size := range []int{50, 3 << 10} {
			for _, writers := range []int{1, 50} {
				b.Run(fmt.Sprintf("relaxed=%t/bytes=%d/writers=%d", relaxed, size, writers), func(b *testing.B) {
					s := mustOpen(b, Options{Dir: b.TempDir(), Relaxed: relaxed})
					record := make([]byte, size)
					b.ReportAllocs()
					b.ResetTimer()
					var wg sync.WaitGroup
					for writer := range writers {
						wg.Go(func() {
							for i := writer; i < b.N; i += writers {
								if err := s.Wait(s.Append(record)); err != nil {
									b.Error(err)
									return
								}
							}
						})
					}
					wg.Wait()
				})
			}
		}
	}
}

// BenchmarkAppend times Append, with the waits of a deep pipeline left out.
func BenchmarkAppend(b *testing.B) {
	s := mustOpen(b, Options{Dir: b.TempDir(), Relaxed: true})
	record := make([]byte, 50)
	for b.Loop() {
		if position := s.Append(record); position%10_000 == 0 {
			b.StopTimer()
			must(b, s.Wait(position))
			b.StartTimer()
		}
	}
}

// BenchmarkRestart times Open and Close of a folder with a short log.
func BenchmarkRestart(b *testing.B) {
	o := Options{Dir: b.TempDir()}
	s := mustOpen(b, o)
	s.put(b, 100, 50)
	must(b, s.Close())
	for b.Loop() {
		must(b, mustOpen(b, o).Close())
	}
}
