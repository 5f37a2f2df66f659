package board

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// A sum may not overflow now, nor later, when periods have other weights or have
// left, nor after a removal. It cannot if its gains fit, and its losses too.

// sumFits reports whether two scores can be added.
func (d *Definition) sumFits(a, b []byte) bool {
	for i := range d.Fields {
		f, at := &d.Fields[i], i*fieldBytes
		if f.Type == float {
			if math.IsInf(f.approximate(a[at:])+f.approximate(b[at:]), 0) {
				return false
			}
		} else if x, y := f.exact(a[at:]), f.exact(b[at:]); x+y < x != (y < 0) {
			return false
		}
	}
	return true
}

// size returns how much of its range a score's fullest field takes.
func (d *Definition) size(score []byte) (share float64) {
	for i := range d.Fields {
		limit := float64(math.MaxInt64)
		if d.Fields[i].Type == float {
			limit = math.MaxFloat64
		}
		share = max(share, math.Abs(d.Fields[i].approximate(score[i*fieldBytes:]))/limit)
	}
	return share
}

// A board knows the size of the largest score that its periods have held, which spares
// most writes a look at the member's parts. A giant's is kept apart, as one cheat must not slow everyone.
const giantSize = 0x1p-16

func (b *Board) noteSize(m *Moment, member, score []byte) {
	if b.def.Period == nil {
		return
	} else if size := b.def.size(score); size < giantSize {
		b.largest = max(b.largest, size)
	} else if size > b.largestOf(member) {
		if b.giants == nil {
			b.giants = ordered.New(ordered.Shape{})
		}
		b.giants.Update(0, nil, member, binary.BigEndian.AppendUint64(m.room(8), math.Float64bits(size)))
		b.watchRoom(b.giants)
	}
}

// largestOf returns a size that none of a member's scores is above.
func (b *Board) largestOf(member []byte) float64 {
	var row ordered.Row
	if b.giants != nil && b.giants.Get(member, &row) {
		return math.Float64frombits(binary.BigEndian.Uint64(row.Value))
	}
	return b.largest
}

// safe reports whether no scores of up to that size could overflow a window.
func (b *Board) safe(w *Window, size float64) bool {
	weights := float64(len(b.periods.tables) + 1)
	if w.rolling() {
		weights = min(weights, float64(*w.Last))
	}
	for _, weight := range w.Weights {
		weights += float64(weight)
	}
	return w.Combine != sum || size*weights < 0.5
}

// A part is a member's score in one period.
type part struct {
	period int64
	score  []byte
}

// parts returns a member's scores in some periods, with one of them in place of what is stored.
func (b *Board) parts(member []byte, first, last int64, given part) []part {
	var e entry
	parts := []part{given}
	for _, p := range b.periods.between(first, last) {
		if p.n != given.period && b.def.find(p, member, &e) != 0 {
			parts = append(parts, part{p.n, e.score})
		}
	}
	return parts
}

// fits reports whether a window can hold a member's part, wherever it stands from now on.
func (b *Board) fits(m *Moment, s *series, member []byte, given part) bool {
	w, first, last := s.window, int64(longBefore), int64(never)
	if t := s.covering(given.period); t != nil {
		first, last = t.first, t.last
	} else if w.closes() {
		n := b.numberAt(m, s, b.startOf(m, &b.periods, given.period))
		if n < s.floor {
			return true
		}
		first, last = b.numberAt(m, &b.periods, b.startOf(m, s, n)), b.numberAt(m, &b.periods, b.startOf(m, s, n+1)-1)
	}
	if !w.rolling() {
		return b.def.partsFit(b.parts(member, first, last, given), func(int64) int64 { return 1 })
	}
	parts := b.parts(member, given.period-*w.Last+1, given.period+*w.Last-1, given)
	if heaviest := slices.Max(append([]int64{1}, w.Weights...)); b.def.partsFit(parts, func(int64) int64 { return heaviest }) {
		return true
	}
	for newest := max(b.periods.current, given.period); newest < given.period+*w.Last; newest++ {
		if !b.def.partsFit(parts, func(period int64) int64 {
			if age := newest - period; age >= 0 && age < *w.Last {
				return w.weight(age)
			}
			return 0
		}) {
			return false
		}
	}
	return true
}

func (d *Definition) partsFit(parts []part, weightOf func(period int64) int64) bool {
	for i := range d.Fields {
		f := &d.Fields[i]
		left, floats := [2]uint64{math.MaxInt64, -math.MinInt64}, [2]float64{} // for gains, and for losses
		for _, p := range parts {
			stored, weight := p.score[i*fieldBytes:], weightOf(p.period)
			side, v := 0, uint64(f.exact(stored))
			if f.approximate(stored) < 0 {
				side, v = 1, -v
			}
			if f.Type == float {
				floats[side] += float64(float64(weight) * f.approximate(stored))
			} else if high, low := bits.Mul64(v, uint64(weight)); high != 0 || low > left[side] {
				return false
			} else {
				left[side] -= low
			}
		}
		if math.IsInf(floats[0], 0) || math.IsInf(floats[1], 0) {
			return false
		}
	}
	return true
}

// admitScore refuses a member's score for a period if any window could not hold it.
func (b *Board) admitScore(m *Moment, member []byte, given part) error {
	if len(b.windows) == 0 {
		return nil
	}
	size := max(b.largestOf(member), b.def.size(given.score))
	for _, s := range b.windows {
		if b.safe(s.window, size) {
			continue
		} else if err := b.fetchParts(m, longBefore, b.closed); err != nil {
			return err
		} else if !b.fits(m, s, member, given) {
			return refuse(badScore, "the member's sum in the window %.64q could overflow, now or later; use smaller units, or fewer decimals", s.name)
		}
	}
	return nil
}

// admitWindow refuses a new window that could not hold the scores that there are, under the history that comes with it.
func (b *Board) admitWindow(m *Moment, name string, w *Window, history *int64) error {
	s, room := &series{name: name, window: w, floor: longBefore}, 0
	if w.closes() {
		s.floor = b.windowFloorAt(m, s, history)
	}
	if !b.safe(w, b.largest) || rowsOf(b.giants).Len() > 0 {
		if err := b.fetchParts(m, longBefore, b.closed); err != nil {
			return err
		}
	}
	var e entry
	for _, p := range b.periods.tables {
		if !w.rolling() || p.n > b.periods.current-*w.Last {
			room += p.entries().Room()
		}
		suspects := rowsOf(b.giants)
		if !b.safe(w, b.largest) || suspects.Len() > p.entries().Len() {
			suspects = &p.entries().Rows
		}
		for row := range suspects.All() {
			// A sum that overflows has a part that is not safe.
			if b.def.find(p, row.Name, &e) != 0 && !b.safe(w, b.def.size(e.score)) && !b.fits(m, s, row.Name, part{p.n, e.score}) {
				return errorf("the sum of %.64q in the window %.64q could overflow; correct or remove that score first", row.Name, name)
			}
		}
	}
	if !m.Replay && !ordered.New(ordered.Shape{}).HasRoom(room+spareBytes) {
		return errorf("the window %.64q might outgrow 8 GiB, the most that it holds; lower the board's history first", name)
	}
	return nil
}
