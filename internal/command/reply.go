package command

import "github.com/laurel/laurel/internal/ordered"

// A layout is how a list of rows is written.
type layout uint8

const (
	withName layout = 1 << iota
	withScore
	withValue
	paired // an array for each row
	asSet
	asMap

	scored = withName | withScore
	fields = withName | withValue
)

// pairs returns the layout of a list of pairs, which RESP3 nests.
func (s *Session) pairs(l layout) layout {
	if s.Out.RESP3 {
		return l | paired
	}
	return l
}

func (s *Session) startRows(n int, l layout) {
	switch {
	case l == scored || l == fields:
		s.Out.Array(2 * n)
	case l&asMap != 0:
		s.Out.Map(n)
	case l&asSet != 0:
		s.Out.Set(n)
	default:
		s.Out.Array(n)
	}
}

// writeRow reports whether more rows are wanted: a reply that is made under locks has a limit.
func (s *Session) writeRow(row *ordered.Row, l layout) bool {
	if l&paired != 0 {
		s.Out.Pair()
	}
	if l&withName != 0 {
		s.Out.Bulk(row.Name)
	}
	if l&withScore != 0 {
		s.Out.Float(scoreOf(row.Key))
	} else if l&withValue != 0 {
		s.Out.Bulk(row.Value)
	}
	s.stream()
	return !s.overflowing()
}

func (s *Session) writeRange(rows *ordered.Rows, span ordered.Span, d direction, l layout) {
	s.startRows(span.Len(), l)
	c := &s.cursor
	for c.Start(rows, span, bool(d)); c.Next(); {
		if !s.writeRow(&c.Row, l) {
			return
		}
	}
}

// replyRange is writeRange, from a view and under no lock if the range is long.
func (s *Session) replyRange(c *ordered.Collection, span ordered.Span, d direction, l layout) {
	if !s.heavy(cost(&c.Rows, span.Len())) {
		s.writeRange(&c.Rows, span, d, l)
		return
	}
	view := c.View()
	s.Later(func() {
		defer view.Close()
		s.writeRange(&view.Rows, span, d, l)
	})
}

func whole(rows *ordered.Rows) ordered.Span { return ordered.Span{To: rows.Len()} }

// A reply that is made under locks cannot wait for the client to read it, so it needs a bound.
const (
	maxReplyBytes = 1 << 30
	errLongReply  = Error("ERR the reply is left out, as one made all at once may have at most 1 GiB; a pop removed nothing, but any other write was made")
)

func (s *Session) overflowing() bool { return len(s.Out.Buf) > maxReplyBytes && s.pace == nil }

// writeOptional writes bytes, or a null if they were not found.
func (s *Session) writeOptional(b []byte, found bool) {
	if !found {
		s.Out.Null()
	} else if !s.overflowing() {
		s.Out.Bulk(b)
	}
}
