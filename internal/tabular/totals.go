package tabular

import (
	"cmp"
	"fmt"
	"regexp"
)

var totalsName = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?total(?:s|e|en|es)?|sum|summe|gesamt|average|avg|mean|median|count|итого|合計|合计|합계):?$`)

// A span is the first and last lines of some rows.
type span struct{ first, last int }

func (s *span) add(line int) { s.first, s.last = cmp.Or(s.first, line), line }

func (r *reader) noteTotals(member []byte) {
	if r.all.add(r.line); r.exported || endsInDigit(member) || !totalsName.Match(member) {
		r.members.add(r.line)
	} else {
		r.note(0, "%q is taken for a member. If the row holds totals, it should not be in the file.", member)
	}
}

// checkTotals refuses totals above or below the members, unless the options' lines take them in.
func (r *reader) checkTotals() {
	line := r.all.first
	switch {
	case r.json || r.all == r.members:
		return
	case r.members.first != r.all.first && r.o.FirstLine <= r.headerLine:
	case r.members.last != r.all.last && r.o.LastLine == 0:
		line = r.all.last
	default:
		return
	}
	remedy := fmt.Sprintf("take every row with --lines %d-%d", r.all.first, r.all.last)
	if r.members.first != 0 {
		remedy = fmt.Sprintf("leave such rows out with --lines %d-%d, or %s", r.members.first, r.members.last, remedy)
	}
	r.faults.add(Fault{line, r.o.Member, "the row looks like totals; " + remedy})
}
