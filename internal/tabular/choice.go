package tabular

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A choice is a way of writing that holds for a whole file, such as its decimal mark.
// A value that only some ways can read rules out the others.
type choice struct {
	flag string
	ways []string // as the flag names them
	open uint     // a bit for each way that is not ruled out

	given  bool
	shown  int   // the line that last ruled a way out
	doubt  Fault // about the first value that the open ways read differently
	result []byte
	other  []byte
}

func newChoice(flag, given string, ways ...string) choice {
	c := choice{flag: flag, ways: ways, open: 1<<len(ways) - 1}
	if way := slices.Index(ways, given); way >= 0 {
		c.open, c.given = 1<<way, true
	}
	return c
}

// A spelling appends a value's plain form, if a way can read it.
type spelling func(b []byte, way int) ([]byte, bool)

// read returns a value's plain form, which lasts until the next. Where no way can read it, that is nil and so is the error.
func (c *choice) read(at Fault, text []byte, spell spelling) ([]byte, error) {
	var fits uint
	differs := false
	for way := range c.ways {
		var ok bool
		if c.open>>way&1 == 0 {
			continue
		} else if fits == 0 {
			c.result, ok = spell(c.result[:0], way)
		} else if c.other, ok = spell(c.other[:0], way); ok {
			differs = differs || !bytes.Equal(c.result, c.other)
		}
		if ok {
			fits |= 1 << way
		}
	}
	if fits == 0 {
		return nil, c.conflict(text, spell)
	} else if fits != c.open {
		c.open, c.shown = fits, at.Line
	}
	if differs && c.doubt.Line == 0 {
		c.doubt = at
		c.doubt.Problem = fmt.Sprintf("%.64q can be read %s, and no other row settles it", text, c.readings(spell))
	}
	return c.result, nil
}

func (c *choice) readings(spell spelling) string {
	var all []string
	for way, name := range c.ways {
		if plain, ok := spell(nil, way); ok && c.open>>way&1 != 0 {
			all = append(all, fmt.Sprintf("as %s (%s %s)", plain, c.flag, name))
		}
	}
	return strings.Join(all, " or ")
}

// conflict returns an error if a way that is ruled out would read a value.
func (c *choice) conflict(text []byte, spell spelling) error {
	for way, name := range c.ways {
		if _, ok := spell(nil, way); ok && c.given {
			return fmt.Errorf("%.64q does not fit %s %s", text, c.flag, c.way())
		} else if ok {
			return fmt.Errorf("%.64q needs %s %s, which line %d rules out; write the whole file one way", text, c.flag, name, c.shown)
		}
	}
	return nil
}

// way returns the first that is open.
func (c *choice) way() string { return c.ways[bits.TrailingZeros(c.open)] }
