package board

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// A ranking's checksum adds up a hash of each visible row. It depends only on what the ranking
// shows, so a mirror can tell without reading a row whether its copy, made by any node, is still right.

// checksum returns what a move adds to that of its ranking.
func (mv *move) checksum() int64 {
	if mv.dimension != 0 {
		return hashRow(mv.new, stamp{}) - hashRow(mv.old, stamp{})
	}
	// The key may lack the stamp, which also stands for the meta: that never changes alone.
	return hashRow(mv.new, mv.change.new.stamp) - hashRow(mv.old, mv.change.old.stamp)
}

func hashRow(row []byte, s stamp) int64 {
	if row == nil {
		return 0
	}
	const odd = 0x9e3779b97f4a7c15
	h := (xxh3.Hash(row) ^ uint64(s.at)) * odd
	h = (h ^ h>>32 ^ uint64(s.arrival)) * odd
	return int64(h ^ h>>32)
}

// checksum weighs the rankings by name, as a restored board may number its dimensions otherwise.
func (b *Board) checksum(t *table) (sum int64) {
	for d := range t.rankings {
		sum += t.rankings[d].checksum * int64(xxh3.HashString(b.dimensions[d])|1)
	}
	return sum
}

// The states of a Summary.
const (
	StateCurrent = "current"
	StateEnded   = "ended" // but it still takes late scores
	StateClosed  = "closed"
)

// A Summary describes the standings of one period or window, for a mirror.
type Summary struct {
	Span    // with no id, it has neither start nor end
	Window  string
	State   string
	Version string // of a closed one: it changes when its rows do
}

// A sketch is what a summary needs of a table. The rest can be worked out under no lock.
type sketch struct {
	series         *series // of which only the name and the window are read
	n, start, end  int64
	rows, checksum int64
	state          string
}

func (b *Board) sketch(m *Moment, s *series, n int64, t *table) sketch {
	k := sketch{series: s, n: n, state: StateCurrent}
	if t != nil {
		k.start, k.end, k.rows, k.checksum = t.start, t.end, int64(t.visible().Len()), b.checksum(t)
	} else {
		k.start, k.end = b.startOf(m, s, n), b.startOf(m, s, n+1)
	}
	if n < s.current {
		if k.state = StateEnded; t == nil || t.last <= b.closed {
			k.state = StateClosed
		}
	}
	return k
}

// summariser returns a function that needs no lock.
func (b *Board) summariser() func(sketch) Summary {
	rules, m := &Board{def: b.def}, new(Moment)
	// The same entries make other rows if these change.
	shape := fmt.Appendf(nil, "%v %s", b.def.Fields, b.def.Ranks)
	return func(k sketch) Summary {
		m.Begin(0)
		id := rules.id(m, k.series, k.n)
		s := Summary{Span: Span{id, k.start, k.end, k.end == never, int(k.rows)}, Window: k.series.name, State: k.state}
		if k.state == StateClosed {
			text, _ := binary.Append(slices.Clip(shape), binary.BigEndian, []int64{k.start, k.end, k.rows, k.checksum})
			s.Version = fmt.Sprintf("%016x", xxh3.Hash(text))
		}
		return s
	}
}

// Summaries describes the periods, oldest first and up to the current one, and then likewise each window. The sequence needs no lock.
func (b *Board) Summaries(m *Moment) (all iter.Seq[Summary], n int, err error) {
	var sketches []sketch
	for _, s := range slices.Concat([]*series{&b.periods}, b.windows) {
		past := s.tables[:s.after(s.current-1)]
		sketches = slices.Grow(sketches, len(past)+1)
		for _, t := range past {
			if err := b.ready(m, s, t); err != nil {
				return nil, 0, err
			}
			sketches = append(sketches, b.sketch(m, s, t.n, t))
		}
		sketches = append(sketches, b.sketch(m, s, s.current, s.numbered(s.current)))
	}
	summarise := b.summariser()
	return func(yield func(Summary) bool) {
		for _, k := range sketches {
			if !yield(summarise(k)) {
				return
			}
		}
	}, len(sketches), nil
}

// SortedSetSummary describes a sorted set with that many rows.
func SortedSetSummary(rows int) Summary { return Summary{Span: Span{Rows: rows}, State: StateCurrent} }

// Summary describes the period or window that the view is of. It reports false for one that the board does not have.
func (v *View) Summary(m *Moment) (Summary, bool) {
	switch {
	case v.reversed:
		return SortedSetSummary(v.Len()), true
	case v.board == nil || v.table == nil && v.n != v.series.current:
		return Summary{}, false
	}
	return v.board.summariser()(v.board.sketch(m, v.series, v.n, v.table)), true
}

// Details are what a board keeps with a row's score.
type Details struct {
	At, Arrival int64
	Meta        []byte
	Segments    []Segment
}

// Details reads a row's, and reports false for a sorted set, which has none.
func (v *View) Details(m *Moment, row *Row, d *Details) bool {
	e := v.entry(row)
	*d = Details{e.stamp.at, e.stamp.arrival, e.meta, d.Segments[:0]}
	for in, l := range e.labels.all() {
		if name := v.board.dimensions[in]; name != "" {
			d.Segments = append(d.Segments, Segment{append(m.room(len(name)), name...), l.appendValue(m.room(len(l)))})
		}
	}
	return e.exists()
}
