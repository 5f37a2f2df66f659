package board

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/ordered"
)

// A list is a run of a ranking: all of it, a segment, or a tier of either. A
// position counts the list's rows before one, and a rank is its number in replies.
type list struct {
	def      *Definition
	now      int64 // as of which fading scores count
	rows     visible
	scores   visible       // where ranks are dense
	label    label         // nil in the ranking of every entry
	names    *ordered.Rows // that ranking, if these rows are nameless
	span     ordered.Span
	reversed bool // the best row is the last, as in a sorted set
}

// segment makes l a segment of a table, which may be nil, or with no label the whole.
func (l *list) segment(t *table, in dimension, of label) {
	r := t.rankingOf(in)
	l.rows, l.scores, l.label, l.names, l.reversed = r.visible(), r.visibleScores(), of, nil, false
	if l.span = (ordered.Span{To: l.rows.Len()}); of != nil {
		l.span = ordered.Span{From: l.rows.Seek(of), To: l.rows.SeekPast(of)}
		if l.def.nameless(in) {
			l.names = t.visible().all
		}
	}
}

// Len returns the number of rows.
func (l *list) Len() int { return l.span.Len() }

// A Row is one line of a reply. Its bytes last until the board changes.
type Row struct {
	Rank   int
	Member []byte
	key    []byte
}

// Now returns the time as of which the scores are shown.
func (l *list) Now() int64 { return l.now }

// Score returns a row's score, for AppendScore.
func (l *list) Score(row *Row) []byte { return row.key[:l.def.scoreBytes] }

func (l *list) split(m *Moment, from *ordered.Row, row *Row) {
	switch {
	case l.label != nil:
		rest := from.Name[len(l.label):]
		if row.key, row.Member = rest[:l.def.keyBytes], rest[l.def.keyBytes:]; l.names != nil {
			row.Member = l.names.At(l.names.Seek(row.key)).Name
		}
	case len(from.Key) < l.def.keyBytes:
		row.key, row.Member = binary.BigEndian.AppendUint64(m.room(fieldBytes), from.Key.Word()), from.Name
	default:
		row.key, row.Member = from.Key, from.Name
	}
}

// positionOf turns a number of the ranking's rows into a number of the list's.
func (l *list) positionOf(before int) int {
	return min(max(before, l.span.From), l.span.To) - l.span.From
}

func (l *list) labelled(m *Moment, order []byte) []byte {
	if l.label == nil {
		return order
	} else if l.names != nil {
		order = order[:min(len(order), l.def.keyBytes)]
	}
	return m.join(l.label, order, nil)
}

// before returns how many rows come before a score, or before a key and a name.
func (l *list) before(m *Moment, order []byte) int {
	if l.reversed {
		return l.Len() - l.rows.SeekPast(order)
	}
	return l.positionOf(l.rows.Seek(l.labelled(m, order)))
}

// through returns how many rows have a score, or its first fields, that is as good or better.
func (l *list) through(m *Moment, score []byte) int {
	if l.reversed {
		return l.Len() - l.rows.Seek(score)
	}
	return l.positionOf(l.rows.SeekPast(l.labelled(m, score)))
}

// at returns the row at a position, without its rank.
func (l *list) at(m *Moment, position int) (row Row) {
	if l.reversed {
		position = l.Len() - 1 - position
	}
	from := l.rows.At(l.span.From + position)
	l.split(m, &from, &row)
	return row
}

// scoresBefore returns how many of the ranking's distinct scores come before a row's.
func (l *list) scoresBefore(m *Moment, row Row) int {
	return l.scores.Seek(l.labelled(m, l.Score(&row)))
}

func (l *list) rank(m *Moment, position int, row *Row) int {
	switch l.def.Ranks {
	case ordinal:
		return position + 1
	case competition:
		return l.before(m, l.Score(row)) + 1
	default:
		return l.scoresBefore(m, *row) - l.scoresBefore(m, l.at(m, 0)) + 1
	}
}

// number gives ranks to rows that follow each other from a position, once the first has its own.
func (l *list) number(rows []Row, position int) {
	tied, skips := l.def.Ranks != ordinal, l.def.Ranks != dense
	for i := 1; i < len(rows); i++ {
		switch {
		case tied && string(l.Score(&rows[i])) == string(l.Score(&rows[i-1])):
			rows[i].Rank = rows[i-1].Rank
		case skips:
			rows[i].Rank = position + i + 1
		default:
			rows[i].Rank = rows[i-1].Rank + 1
		}
	}
}

// Rows returns up to n rows from a position. They lie in the Moment, until the next call.
func (l *list) Rows(m *Moment, position, n int) []Row {
	if n = min(n, l.Len()-position); n <= 0 {
		return nil
	}
	rows, c := m.rowsFor(n), &m.cursor
	for i := 0; i < n; {
		run := l.rows.run(l.span.From + position + i)
		if run.To = min(run.To, run.From+n-i); l.reversed {
			run = ordered.Span{From: l.Len() - run.To, To: l.Len() - run.From}
		}
		for c.Start(l.rows.all, run, l.reversed); c.Next(); i++ {
			l.split(m, &c.Row, &rows[i])
		}
	}
	rows[0].Rank = l.rank(m, position, &rows[0])
	l.number(rows, position)
	return rows
}

// Quantiles returns the last row of each of n equal shares of the list.
func (l *list) Quantiles(m *Moment, n int) []Row {
	rows := m.rowsFor(n * min(l.Len(), 1))
	for i := range rows {
		position := ((i+1)*l.Len() - 1) / n
		rows[i] = l.at(m, position)
		rows[i].Rank = l.rank(m, position, &rows[i])
	}
	return rows
}

// RankOf returns the rank that a new row with a score would have.
func (l *list) RankOf(m *Moment, text []byte) (int, error) {
	score, err := l.def.parse(m, text)
	if err != nil {
		return 0, err
	} else if l.def.fades() {
		score = l.def.fade(m, score, l.now)
	}
	if l.def.Ranks == ordinal {
		return l.through(m, score) + 1, nil
	}
	better := l.before(m, score)
	if l.def.Ranks == competition || better == 0 {
		return better + 1, nil
	}
	row := l.at(m, better-1)
	return l.rank(m, better-1, &row) + 1, nil
}

// Percentile returns the share of the rows that have a worse score than one, in hundredths of a percent.
func (l *list) Percentile(m *Moment, row *Row) int64 {
	return int64(l.Len()-l.through(m, l.Score(row))) * 100_00 / int64(l.Len())
}
