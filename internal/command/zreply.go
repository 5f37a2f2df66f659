package command

import "github.com/laurel/laurel/internal/ordered"

// A layout is how a list of members is written.
type layout int

const (
	namesOnly layout = iota
	flat             // name, score, name, score
	paired           // an array for each name and score
)

func (s *Session) scoredLayout() layout {
	if s.Out.RESP3 {
		return paired
	}
	return flat
}

func (s *Session) startRows(n int, l layout) {
	if l == flat {
		n *= 2
	}
	s.Out.Array(n)
}

// writeRow reports whether more rows are wanted: EXEC drops a reply that grows past its limit.
func (s *Session) writeRow(row *ordered.Row, l layout) bool {
	if l == paired {
		s.Out.Pair()
	}
	if s.Out.Bulk(row.Name); l != namesOnly {
		s.Out.Float(scoreOf(row.Key))
	}
	s.stream()
	return len(s.Out.Buf) <= maxExecReplyBytes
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
func (s *Session) replyRange(z *ordered.Collection, span ordered.Span, d direction, l layout) {
	if !s.heavy(span.Len()) {
		s.writeRange(&z.Rows, span, d, l)
		return
	}
	view := z.View()
	s.Later(func() {
		defer view.Close()
		s.writeRange(&view.Rows, span, d, l)
	})
}
