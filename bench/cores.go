//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel"
)

const (
	workerCount = 8   // enough that two boards which share a lock cannot idle a core
	mustSpeedUp = 1.5 // nearer to two cores' worth than to one
)

// A worker feeds a board of its own to an embedded server.
type worker struct {
	data *dataset
	tape tape
}

// cores shows how Laurel scales. It runs in process and unpinned, as a load that
// came over sockets would need one of the cores that are being measured.
func (b *bench) cores(ctx context.Context) (err error) {
	rows := chosen(mixRows, b.Rows)
	if b.programs[0].isPeer() || len(rows) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(b.scratch, "cores-")
	if err != nil {
		return err
	}
	srv, err := laurel.Start(ctx, laurel.Config{Data: dir, Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Fsync: "everysec"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, srv.Close()) }()

	if b.Profile != "" {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(b.Profile, profile.Bytes(), 0o644))
		}()
	}

	board := shape{boards: 1, size: b.scaled(standard.size / workerCount)}
	workers := make([]*worker, workerCount)
	for i := range workers {
		workers[i] = &worker{data: newDataset(board, fmt.Sprintf("worker%d:", i))}
	}
	if _, err := feed(ctx, srv, workers, newcomer, board.size); err != nil {
		return fmt.Errorf("%s: %w", newcomer, err)
	}

	var table [][]string
	for _, r := range rows {
		rates, err := b.timeCores(ctx, srv, workers, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		progress("Cores, %s: %v", r, each(rates, count))
		speedUp := rates[1] / rates[0]
		table = append(table, []string{r.title, count(rates[0]), count(rates[1]), times(speedUp), verdict(speedUp, mustSpeedUp)})
	}
	printTitle("Cores", fmt.Sprintf("Laurel in process, in commands a second of real time: %d connections, each on its own board of %d members.", workerCount, board.size))
	printTable([]string{"Row", "One core", "Two cores", "Speed-up", "Must"}, table)
	return nil
}

// timeCores returns the median rates on one core and on two, which take turns.
func (b *bench) timeCores(ctx context.Context, srv *laurel.Server, workers []*worker, r row) ([]float64, error) {
	defer runtime.SetDefaultGOMAXPROCS()
	commands := slices.Repeat([]int{firstTurn}, 2)
	samples := make([][]float64, len(commands))
	for range warmUpRounds + b.Rounds {
		for i := range commands {
			runtime.GOMAXPROCS(i + 1)
			share := commands[i] / len(workers)
			took, err := feed(ctx, srv, workers, r, share)
			if err != nil {
				return nil, err
			}
			n := share * len(workers)
			samples[i] = append(samples[i], perSecond(n, took))
			commands[i] = r.nextTurn(n, took, b.Seconds)
		}
	}
	return each(samples, func(rates []float64) float64 { return median(rates[warmUpRounds:]) }), nil
}

// feed times the workers as they each send n commands, all at once.
func feed(ctx context.Context, srv *laurel.Server, workers []*worker, r row, n int) (time.Duration, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	conns := each(workers, func(w *worker) *tapeConn {
		w.tape.record(r, w.data, n, pipelined.batchSize)
		return &tapeConn{tape: &w.tape, answered: make(chan struct{}, 1), ctx: ctx, fail: fail}
	})
	return stopwatch(func() error {
		var group sync.WaitGroup
		for _, conn := range conns {
			group.Go(func() {
				srv.ServeConn(conn)
				if conn.owed != 0 || conn.next < len(conn.tape.batches) {
					fail(errors.New("the server closed a connection that was owed replies"))
				}
			})
		}
		group.Wait()
		return context.Cause(ctx)
	})
}

// A tapeConn is a net.Conn that reads from a tape and only counts what is written.
type tapeConn struct {
	tape   *tape
	next   int    // the batch to read after this one
	unread []byte // of this batch

	owed     tally
	answered chan struct{} // signals that a batch has all its replies

	ctx  context.Context
	fail context.CancelCauseFunc
}

// Read keeps one batch in flight, as the client of the other suites does.
func (c *tapeConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		if c.next > 0 {
			select {
			case <-c.answered:
			case <-c.ctx.Done():
				return 0, io.EOF
			case <-time.After(maxSilence):
				c.fail(errSilence)
				return 0, io.EOF
			}
		}
		if c.next == len(c.tape.batches) {
			return 0, io.EOF
		}
		c.unread, c.owed = c.tape.batch(c.next)
		c.next++
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *tapeConn) Write(p []byte) (int, error) {
	before := c.owed
	if err := c.owed.count(p); err != nil {
		c.fail(err)
		return 0, err
	}
	if before > 0 && c.owed == 0 {
		c.answered <- struct{}{}
	}
	return len(p), nil
}

func (*tapeConn) Close() error                     { return nil }
func (*tapeConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*tapeConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*tapeConn) SetDeadline(time.Time) error      { return nil }
func (*tapeConn) SetReadDeadline(time.Time) error  { return nil }
func (*tapeConn) SetWriteDeadline(time.Time) error { return nil }
