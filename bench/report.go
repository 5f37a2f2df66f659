//go:build linux

package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
)

func (b *bench) printHeader() {
	versions := each(b.programs, func(p program) string { return p.title + " " + p.version })
	fmt.Printf("Measured on %s (%d cores) with %s: %s.\n", b.model, runtime.NumCPU(), runtime.Version(), strings.Join(versions, ", "))
	fmt.Printf("Rates are commands a second of server CPU, and in brackets of real time: the median of %d rounds of %g s.\n", b.Rounds, b.Seconds)
	fmt.Println("Ratios set Laurel against the better peer in each row.")
	if b.Scale < 1 {
		fmt.Printf("**A trial: the data has %g of its stated size, so no verdict counts.**\n", b.Scale)
	}
}

// hasRatios reports whether Laurel and a peer both take part.
func (b *bench) hasRatios() bool {
	return len(b.programs) > 1 && !b.programs[0].isPeer()
}

// columns heads a table with a column for each server and, if there are ratios,
// the columns that judge them.
func (b *bench) columns(first string, judging ...string) []string {
	columns := append([]string{first}, each(b.programs, func(p program) string { return p.title })...)
	if b.hasRatios() {
		columns = append(columns, judging...)
	}
	return columns
}

func (b *bench) printRace(r race, results []result) {
	caption := fmt.Sprintf("%s, fsync `%s`.", r.pace, r.fsync)
	if first := results[0].row; first.slow {
		caption += fmt.Sprintf(" Real time for each command: the median of %d rounds.", b.roundsOf(first))
	}
	printTitle(r.title, strings.TrimSpace(caption+" "+r.note))
	var table [][]string
	var ratios []float64
	for _, res := range results {
		cells := append([]string{res.row.title}, res.cells()...)
		if b.hasRatios() {
			ratio, byClock := res.ratio(r.fsync)
			ratios = append(ratios, ratio)
			cell := times(ratio)
			if byClock {
				cell += " by the clock"
			}
			cells = append(cells, cell)
			if must, ok := r.musts[res.row.name]; ok {
				cells = append(cells, verdict(ratio, must))
			} else if r.musts != nil {
				cells = append(cells, "")
			}
		}
		table = append(table, cells)
	}
	if r.musts != nil {
		printTable(b.columns("Row", "Ratio", "Must"), table)
		return
	}
	printTable(b.columns("Row", "Ratio"), table)

	// These musts are about all of a race's rows, so a choice of them gets no verdict.
	if len(ratios) < len(r.rows) {
		return
	}
	fmt.Println()
	if len(ratios) > 1 {
		printSummary("Geometric mean", geometricMean(ratios), r.mustMean)
	}
	worst := slices.Index(ratios, slices.Min(ratios))
	printSummary("Worst row, "+results[worst].row.title, ratios[worst], r.mustWorst)
}

func printSummary(label string, ratio, must float64) {
	fmt.Printf("- %s: **%s**", label, times(ratio))
	if must > 0 {
		fmt.Printf(" (must reach %s)", verdict(ratio, must))
	}
	fmt.Println()
}

func printTitle(title, caption string) {
	fmt.Printf("\n## %s\n\n%s\n\n", title, caption)
}

func printTable(columns []string, rows [][]string) {
	rule := append([]string{"---"}, slices.Repeat([]string{"--:"}, len(columns)-1)...)
	for _, cells := range append([][]string{columns, rule}, rows...) {
		fmt.Println("| " + strings.Join(cells, " | ") + " |")
	}
}

func verdict(ratio, must float64) string {
	return judge(fmt.Sprintf("%g×", must), ratio >= must)
}

func judge(must string, met bool) string {
	if met {
		return must + ": met"
	}
	return must + ": **not met**"
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 1e-3:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	default:
		return fmt.Sprintf("%.0f µs", seconds*1e6)
	}
}

// times rounds down, so that a near miss never reads as a hit.
func times(ratio float64) string {
	return fmt.Sprintf("%.2f×", math.Floor(ratio*100)/100)
}

func count(n float64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.2fM", n/1e6)
	case n >= 1e5:
		return fmt.Sprintf("%.0fk", n/1e3)
	default:
		return fmt.Sprintf("%.1fk", n/1e3)
	}
}
