package command

import (
	"bytes"
	"strconv"
)

// parseCursor takes what C's strtoul does: a sign, or nothing at all.
func parseCursor(arg []byte) (uint64, error) {
	digits, negative := bytes.CutPrefix(arg, []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(arg, []byte("+"))
	}
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil && len(arg) > 0 {
		return 0, Error("ERR invalid cursor")
	}
	if negative {
		cursor = -cursor
	}
	return cursor, nil
}

type scanOptions struct {
	pattern []byte
	kind    []byte
	count   int
}

func parseScanOptions(args [][]byte, typed bool) (o scanOptions, err error) {
	o.pattern, o.count = []byte("*"), 10
	for ; len(args) > 0; args = args[2:] {
		switch {
		case len(args) < 2:
			return o, ErrSyntax
		case Is(args[0], "count"):
			if o.count, err = parseInt(args[1]); err != nil {
				return o, err
			} else if o.count < 1 {
				return o, ErrSyntax
			}
		case Is(args[0], "match"):
			o.pattern = args[1]
		case Is(args[0], "type") && typed:
			o.kind = args[1]
		default:
			return o, ErrSyntax
		}
	}
	// COUNT is a hint, and a step is taken under locks.
	o.count = min(o.count, maxScanCount)
	return o, nil
}

const maxScanCount = 1 << 14

// matchCost is how many rows' worth of work it is to match one name.
func matchCost(pattern []byte) int { return 1 + len(pattern)/32 }

func (s *Session) startScanReply(cursor uint64, items int) {
	s.Out.Array(2)
	s.Out.String(strconv.FormatUint(cursor, 10))
	s.Out.Array(items)
}
