package command

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/laurel/laurel/internal/board"
)

// An option is a word that may follow a board command's own arguments, or a set of them.
type option uint32

const (
	optPeriod option = 1 << iota
	optWindow
	optSegment
	optTier
	optCohort
	optPublished
	optSealed
	optCount
	optOffset
	optAfter
	optBlock
	optSet
	optMembers
	optSelf
	optID
	optAt
	optSegments
	optMeta
	optBackfill
	optVerbose
	withMeta
	withProfile
	withTier
	withSegment
	withTime
	withPercentile
	withChange

	viewOptions  = optPeriod | optWindow | optSegment | optTier | optCohort | optPublished | optSealed | optVerbose
	extraOptions = withMeta | withProfile | withTier | withSegment | withTime | withPercentile | withChange
	rowOptions   = viewOptions | extraOptions
)

// Each option's usage is its word, and then one for each argument that it takes.
var options = func() (all []optionForm) {
	for i, usage := range []string{
		"PERIOD p", "WINDOW name", "SEGMENT dimension value", "TIER name", "COHORT member", "PUBLISHED", "SEALED",
		"COUNT n", "OFFSET n", "AFTER last", "BLOCK ms",
		"SET key", "MEMBERS n", "SELF member", "ID id", "AT time", "SEGMENT dimension value", "META text", "BACKFILL", "VERBOSE",
		"WITHMETA", "WITHPROFILE", "WITHTIER", "WITHSEGMENT dimension", "WITHTIME", "WITHPERCENTILE", "WITHCHANGE",
	} {
		words := strings.Fields(usage)
		all = append(all, optionForm{1 << i, strings.ToLower(words[0]), usage, len(words) - 1})
	}
	return all
}()

type optionForm struct {
	option      option
	word, usage string
	args        int
}

// The most rows that one reply may have, but for those among a list of members.
const maxBoardRows = 10_000

// A boardQuery is the options of one call. What was not given is nil.
type boardQuery struct {
	board.Selector
	given            option
	rows, offset     int
	wait             wait
	after            []byte
	setKey, self     []byte
	members          [][]byte
	onceID, at, meta []byte
	segments         []board.Segment
	extras           []extra
}

// An extra is an item that is added to each row.
type extra struct {
	option    option
	dimension []byte
}

// parseQuery reads a call's options, which start at an argument. The query lasts until the next.
func (s *Session) parseQuery(args [][]byte, from int, allowed option) (*boardQuery, error) {
	if s.boards == nil {
		s.moment()
	}
	q := &s.boards.query
	if q.given != 0 {
		*q = boardQuery{segments: q.segments[:0], extras: q.extras[:0]}
	}
	for rest := args[from:]; len(rest) > 0; {
		o := optionNamed(rest[0], allowed)
		switch {
		case o == nil:
			return nil, errOption(args[0], rest[0], allowed)
		case len(rest) <= o.args:
			return nil, errorf("%s is missing an argument; write %s", bytes.ToUpper(rest[0]), o.usage)
		case q.given&o.option&^(optSegments|withSegment) != 0:
			return nil, errorf("%s is given twice; give it once", bytes.ToUpper(rest[0]))
		}
		q.given |= o.option
		taken, err := q.take(o.option, rest[1:])
		if err != nil {
			return nil, err
		}
		rest = rest[1+o.args+taken:]
	}
	return q, nil
}

func optionNamed(word []byte, allowed option) *optionForm {
	for rest := uint32(allowed); rest != 0; rest &= rest - 1 {
		if o := &options[bits.TrailingZeros32(rest)]; Is(word, o.word) {
			return o
		}
	}
	return nil
}

func errOption(command, word []byte, allowed option) error {
	var usages []string
	for _, o := range options {
		if o.option&allowed != 0 {
			usages = append(usages, o.usage)
		}
	}
	return errorf("%s has no option %.64q; it takes %s", bytes.ToUpper(command), word, strings.Join(usages, ", "))
}

// take notes an option, and returns how many arguments it took beyond those of its usage.
func (q *boardQuery) take(o option, args [][]byte) (more int, err error) {
	switch o {
	case optPeriod:
		q.Period = args[0]
	case optWindow:
		q.Window = args[0]
	case optSegment:
		q.Segment = board.Segment{Dimension: args[0], Value: args[1]}
	case optTier:
		q.Tier = args[0]
	case optCohort:
		q.Cohort = args[0]
	case optPublished:
		q.Published = true
	case optSealed:
		q.Sealed = true
	case optCount:
		q.rows, err = parseLimited("COUNT", args[0], 0, maxBoardRows)
	case optOffset:
		q.offset, err = parseAtLeast(args[0], 0, "ERR OFFSET takes a whole number from 0")
	case optAfter:
		q.after = args[0]
	case optBlock:
		q.wait, err = parseWait(args[0])
	case optSet:
		q.setKey = args[0]
	case optMembers:
		if more, err = parseLimited("MEMBERS", args[0], 0, board.MaxAmong); more >= len(args) {
			return 0, errorf("MEMBERS %d is followed by only %d names", more, len(args)-1)
		}
		q.members = args[1 : 1+more : 1+more]
	case optSelf:
		q.self = args[0]
	case optID:
		q.onceID = args[0]
	case optAt:
		q.at = args[0]
	case optSegments:
		q.segments = append(q.segments, board.Segment{Dimension: args[0], Value: args[1]})
	case optMeta:
		q.meta = args[0]
	case withSegment:
		if q.extras = append(q.extras, extra{o, args[0]}); len(q.extras) > maxExtras {
			err = errorf("a row may have at most %d extras", maxExtras)
		}
	case withMeta, withProfile, withTier, withTime, withPercentile, withChange:
		q.extras, q.Change = append(q.extras, extra{option: o}), q.Change || o == withChange
	}
	return more, err
}

const maxExtras = 16

func parseLimited(what string, arg []byte, least, most int) (int, error) {
	n, err := parseInt(arg)
	if err != nil || n < least || n > most {
		return 0, errorf("%s takes a whole number from %d to %d, not %.64q", what, least, most, arg)
	}
	return n, nil
}

// countOr returns the query's COUNT, or a default.
func (q *boardQuery) countOr(otherwise int) int {
	if q.given&optCount == 0 {
		return otherwise
	}
	return q.rows
}
