package tabular

import (
	"fmt"
	"strings"
)

// A Fault is what is wrong at one place in a file.
type Fault struct {
	Line    int
	Column  string // empty if it is the whole row
	Problem string
}

func (f Fault) Error() string {
	if f.Column == "" {
		return fmt.Sprintf("line %d: %s", f.Line, f.Problem)
	}
	return fmt.Sprintf("line %d, column %q: %s", f.Line, f.Column, f.Problem)
}

// More faults than this would only push the first off the screen.
const maxFaultsShown = 20

// faults counts all that is wrong with a file, and keeps the start of it.
type faults struct {
	shown []string
	count int
}

func (f *faults) add(fault Fault) {
	if f.count++; f.count <= maxFaultsShown {
		f.shown = append(f.shown, fault.Error())
	}
}

func (f *faults) Error() string {
	text := strings.Join(f.shown, "\n")
	if more := f.count - len(f.shown); more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	return text
}
