//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	importKey       = "imported"
	roundsPerImport = 3 // of --rounds, as a load takes each peer many seconds
	mustImport      = 2
	mustGrowth      = 1.5 // of the client's memory, for ten times the rows
	comparedPlaces  = 100
)

var tenMillion = shape{title: "ten million rows", boards: 1, size: 10_000_000}

// An importSet is the same rows as CSV and as ready-made commands.
type importSet struct {
	csv, commands string
	rows          int
}

// A clientRun is the cost of one run of a client program.
type clientRun struct{ seconds, peakBytes float64 }

// importFile races laurel import against the quickest way to load a peer.
func (b *bench) importFile(ctx context.Context) error {
	set, err := b.writeImportSet(tenMillion)
	if err != nil {
		return err
	}
	rounds := max(1, b.Rounds/roundsPerImport)
	samples, large := make([][]float64, len(b.programs)), [2]clientRun{}
	for range rounds {
		var first []string
		for i, p := range b.programs {
			runs, scores, err := b.loadSet(ctx, p, set)
			if err != nil {
				return err
			}
			if i == 0 {
				first, large = scores, runs
			} else if !slices.Equal(scores, first) {
				return fmt.Errorf("%s and %s hold different scores", b.programs[0].title, p.title)
			}
			progress("%s took %s", p.title, duration(runs[0].seconds))
			samples[i] = append(samples[i], runs[0].seconds)
		}
	}
	seconds := each(samples, median)
	cells := append([]string{count(float64(set.rows)) + " rows"}, each(seconds, duration)...)
	if b.hasRatios() {
		cells = append(cells, times(saving(seconds)), verdict(saving(seconds), mustImport))
	}
	printTitle("An import of "+tenMillion.title, fmt.Sprintf("Real time, fsync `%s`, the median of %d round(s): `laurel import` of a CSV file, "+
		"which it checks first, against `redis-cli --pipe` of ready-made `ZADD`s. Client and server have a core each.", everysec, rounds))
	printTable(b.columns("File", "Ratio", "Must"), [][]string{cells})
	if b.programs[0].isPeer() {
		return nil
	}
	return b.importMemory(ctx, set.rows, large)
}

func (b *bench) importMemory(ctx context.Context, largeRows int, large [2]clientRun) error {
	set, err := b.writeImportSet(standard)
	if err != nil {
		return err
	}
	small, _, err := b.loadSet(ctx, b.programs[0], set)
	if err != nil {
		return err
	}
	show := func(r clientRun) string { return fmt.Sprintf("%.1f MB (%s)", r.peakBytes/1e6, duration(r.seconds)) }
	var table [][]string
	for i, title := range []string{"`laurel import`", "`laurel export`"} {
		table = append(table, []string{title, show(small[i]), show(large[i]),
			judge(fmt.Sprintf("under %g× as much", mustGrowth), large[i].peakBytes < mustGrowth*small[i].peakBytes)})
	}
	printTitle("Memory of import and export", "The client's peak resident set, and in brackets its real time.")
	printTable([]string{"Client", count(float64(set.rows)) + " rows", count(float64(largeRows)) + " rows", "Must"}, table)
	return nil
}

func (b *bench) writeImportSet(sh shape) (importSet, error) {
	d := newDataset(b.shrink(sh), "")
	set := importSet{filepath.Join(b.scratch, "import.csv"), filepath.Join(b.scratch, "import.resp"), d.size}
	csvFile, err := os.Create(set.csv)
	if err != nil {
		return set, err
	}
	defer csvFile.Close()
	commandFile, err := os.Create(set.commands)
	if err != nil {
		return set, err
	}
	defer commandFile.Close()

	csv, commands := bufio.NewWriter(csvFile), bufio.NewWriter(commandFile)
	fmt.Fprintln(csv, "member,score")
	var t tape
	for range set.rows {
		member, score := d.memberName(d.arrive()), decimal(d.anyScore())
		fmt.Fprintf(csv, "%s,%s\n", member, score)
		t.bytes = t.bytes[:0]
		t.add("ZADD", importKey, score, member)
		_, _ = commands.Write(t.bytes) // Flush reports it
	}
	// Unsynced, the files would be written out while a server waits for the disk.
	return set, errors.Join(csv.Flush(), commands.Flush(), csvFile.Sync(), commandFile.Sync())
}

// loadSet loads a fresh server, and exports from it if it is Laurel. It also returns the scores at some places.
func (b *bench) loadSet(ctx context.Context, p program, set importSet) (runs [2]clientRun, scores []string, err error) {
	s, err := b.start(ctx, p, standard, everysec)
	if err != nil {
		return runs, nil, err
	}
	defer s.stop()
	port := strconv.Itoa(s.port)
	cmd := exec.CommandContext(ctx, p.path, "import", importKey, set.csv, "--server", "127.0.0.1:"+port)
	if p.isPeer() {
		commands, err := os.Open(set.commands)
		if err != nil {
			return runs, nil, err
		}
		defer commands.Close()
		cmd = exec.CommandContext(ctx, filepath.Join(filepath.Dir(p.path), p.String()+"-cli"), "-h", "127.0.0.1", "-p", port, "--pipe")
		cmd.Stdin = commands
	}
	if runs[0], err = b.runClient(cmd); err == nil {
		scores, err = s.scoresAtPlaces(ctx, set.rows)
	}
	if err == nil && !p.isPeer() {
		if err = s.settle(ctx); err == nil {
			runs[1], err = b.runClient(exec.CommandContext(ctx, p.path, "export", importKey, "--server", "127.0.0.1:"+port))
		}
	}
	return runs, scores, s.blame(err)
}

// scoresAtPlaces ends with the last place, so it fails if a row is missing.
func (s *server) scoresAtPlaces(ctx context.Context, rows int) (scores []string, err error) {
	client := s.connect(ctx)
	defer client.Close()
	for i := range comparedPlaces + 1 {
		place := i * (rows - 1) / comparedPlaces
		args := []any{"LB.TOP", importKey, "OFFSET", place, "COUNT", 1}
		if s.isPeer() {
			args = []any{"ZREVRANGE", importKey, place, place, "WITHSCORES"}
		}
		reply, err := client.Do(ctx, args...).Slice()
		if err != nil || len(reply) != 1 {
			return nil, errors.Join(fmt.Errorf("no row at place %d", place), err)
		}
		row := reply[0].([]any)
		score, _ := strconv.ParseFloat(fmt.Sprint(row[len(row)-1]), 64)
		scores = append(scores, decimal(score))
	}
	return scores, nil
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// runClient runs a program on the load's core. It watches the memory, as the peak
// that the kernel reports at the end is at least that of the process which started it.
func (b *bench) runClient(cmd *exec.Cmd) (run clientRun, err error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	took, err := stopwatch(func() error {
		if err := onCore(b.loadCore, cmd.Start); err != nil {
			return err
		}
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for {
			select {
			case err := <-done:
				return err
			case <-time.After(glance):
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may have just ended
				if match := peakResident.FindSubmatch(status); match != nil {
					kilobytes, _ := strconv.Atoi(string(match[1]))
					run.peakBytes = float64(kilobytes << 10)
				}
			}
		}
	})
	if run.seconds = took.Seconds(); err != nil {
		return run, fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return run, nil
}
