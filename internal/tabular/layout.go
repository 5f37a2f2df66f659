package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A layout is where a file keeps the wanted columns.
type layout struct {
	json       bool
	exported   bool // it starts as a Writer's standings do, so its names are exact if its rows bear that out
	splitAt    byte
	headerLine int      // of the header, or the last before the rows
	names      []string // the header's
	places     []int    // of each wanted column
	rankPlace  int      // or -1
}

const (
	separators   = ",;\t|"
	maxTitleRows = 1000 // a file with no header in as many rows has none
)

// findLayout looks at the start of a file, and takes the first row that names every wanted column for its header.
func findLayout(s *scanner, o *Options) (*layout, error) {
	start := trim(s.rest)
	opens := func(with string) bool {
		return len(start) > 0 && start[0] == with[0] && bytes.HasPrefix(trim(start[1:]), []byte(with[1:]))
	}
	switch {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case opens(`{"`):
		return &layout{json: true, exported: exportedJSON.Match(start)}, nil
	case opens("[{"):
		return nil, errors.New("the file is one JSON array; give JSON Lines, which jq -c '.[]' makes of it")
	}
	choices, after := separators, 0
	if first := s.ahead(0); first.scan() == nil {
		if told := strings.Trim(string(first.cells[0]), `"`); len(told) > 4 && strings.EqualFold(told[:4], "sep=") && isASCII([]byte(told)) {
			choices, after = told[4:5], 1
		}
	}
	if o.Separator != 0 {
		choices = string(o.Separator)
	}
	var found, nearest *layout
	for _, separator := range []byte(choices) {
		ahead := s.ahead(separator)
		for range maxTitleRows {
			err := ahead.scan()
			if errors.Is(err, io.EOF) || found != nil && ahead.line > found.headerLine {
				break
			} else if err != nil || ahead.line <= after || isBlank(ahead.cells) || o.NoHeader && ahead.line < o.FirstLine {
				continue
			}
			l := layoutOf(ahead, o)
			if l.matched() < len(l.places) {
				if nearest == nil || l.matched() > nearest.matched() || l.matched() == nearest.matched() && len(l.names) > len(nearest.names) {
					nearest = l
				}
				continue
			} else if found != nil && found.headerLine == l.headerLine && o.NoHeader {
				return nil, Fault{Line: l.headerLine, Problem: fmt.Sprintf("cells may be split at %q or at %q; say which with --separator", found.splitAt, separator)}
			}
			found = l
			break
		}
	}
	if found == nil {
		return nil, errNoHeader(s, nearest, o)
	} else if o.NoHeader {
		found.headerLine--
	}
	return found, found.checkTwins(o)
}

func layoutOf(s *scanner, o *Options) *layout {
	l := &layout{splitAt: s.separator, headerLine: s.line, exported: s.line == 1 && !o.NoHeader && s.separator == ',' && bytes.HasPrefix(s.raw, []byte("rank,member,"))}
	for i, cell := range s.cells {
		if o.NoHeader {
			cell = strconv.AppendInt(nil, int64(i+1), 10)
		}
		l.names = append(l.names, string(trim(cell)))
	}
	l.rankPlace = slices.IndexFunc(l.names, isRank)
	aliases := o.aliases()
	for i, name := range o.columns() {
		if slices.Contains(l.names, aliases[i]) {
			name = aliases[i]
		}
		place := slices.Index(l.names, name)
		if place < 0 {
			place = slices.IndexFunc(l.names, func(each string) bool { return SameName(each, name) })
		}
		l.places = append(l.places, place)
	}
	return l
}

func (l *layout) matched() (n int) {
	for _, place := range l.places {
		if place >= 0 {
			n++
		}
	}
	return n
}

// checkTwins refuses a name that fits two columns equally well.
func (l *layout) checkTwins(o *Options) error {
	for i, name := range o.columns() {
		place := l.places[i]
		for other := place + 1; other < len(l.names); other++ {
			if l.names[other] == name || l.names[place] != name && SameName(l.names[other], name) {
				return Fault{Line: l.headerLine, Problem: fmt.Sprintf("columns %d and %d are both %q; rename one, or choose by number with --no-header --lines %d-", place+1, other+1, name, l.headerLine+1)}
			}
		}
	}
	return nil
}

func errNoHeader(s *scanner, nearest *layout, o *Options) error {
	for ahead := s.ahead(0); ahead.line < maxTitleRows && ahead.scan() == nil && len(ahead.rest) > 0; {
		if !isText(ahead.raw) || bytes.Contains(ahead.raw, []byte{0}) {
			return errEncoding(ahead.line)
		}
	}
	if nearest == nil {
		return errors.New("the file has no header")
	}
	const mostShown = 40
	return fmt.Errorf("no column is named %q; line %d has %.40q. Choose with --member and --score, or by number with --no-header",
		o.columns()[slices.Index(nearest.places, -1)], nearest.headerLine, nearest.names[:min(len(nearest.names), mostShown)])
}

func isBlank(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(trim(cell)) > 0 })
}
