package board

import (
	"cmp"
	"encoding/binary"
	"iter"
	"sync"

	"github.com/laurel/laurel/internal/ordered"
)

// A memory keeps values by name for a while. Each starts with the time that it
// counts from, so whether an old one has been swept away yet never shows.
type memory struct {
	rows    *ordered.Collection // nil while there are none
	life    int64
	horizon int64 // what was over under an earlier life stays so
	sweepAt int64
	cursor  uint64
}

const (
	sinceBytes    = 8
	sweepsPerLife = 4 // more would free memory sooner, and look at each row more often
	minSweepWait  = 1000
)

func sinceOf(value []byte) int64 { return int64(binary.BigEndian.Uint64(value)) }

// over returns the time up to which nothing counts any more.
func (y *memory) over(m *Moment) int64 { return max(y.horizon, cmp.Or(m.Logged, m.Now)-y.life) }

func (y *memory) setLife(m *Moment, life Duration) {
	if y.life == 0 {
		y.clear() // nothing in it counts, and what comes in this very millisecond must
	} else {
		y.horizon = y.over(m)
	}
	y.life, y.sweepAt = int64(life), min(y.sweepAt, m.Now+int64(life))
}

func (y *memory) recall(m *Moment, name []byte) (value []byte, ok bool) {
	var row ordered.Row
	if !rowsOf(y.rows).Get(name, &row) || sinceOf(row.Value) <= y.over(m) {
		return nil, false
	}
	return row.Value[sinceBytes:], true
}

func (b *Board) remember(m *Moment, y *memory, name, value []byte, since int64) {
	y.sweep(m, sweepsPerLife) // so that no load can outrun the sweeping
	if y.rows == nil {
		y.rows, y.sweepAt = ordered.New(ordered.Shape{}), since+y.life+minSweepWait
		b.tendAt = min(b.tendAt, y.sweepAt)
	}
	y.rows.Update(0, nil, name, m.join(binary.BigEndian.AppendUint64(m.room(sinceBytes), uint64(since)), value, nil))
	b.watchRoom(y.rows)
}

func (y *memory) due() int64 {
	if y.rows == nil {
		return never
	}
	return y.sweepAt
}

// sweep looks at about that many rows, if it is time to, and returns how many.
func (y *memory) sweep(m *Moment, rows int) (seen int) {
	if m.Now < y.due() {
		return 0
	}
	var expired [][]byte
	y.cursor = y.rows.Scan(y.cursor, rows, func(row ordered.Row) {
		if seen++; sinceOf(row.Value) <= y.over(m) {
			expired = append(expired, m.clone(row.Name))
		}
	})
	for _, name := range expired {
		y.rows.Delete(name)
	}
	if y.rows.Len() == 0 {
		y.clear()
	} else if y.cursor == 0 {
		y.sweepAt = m.Now + max(y.life/sweepsPerLife, minSweepWait)
	}
	return seen
}

func (y *memory) clear() {
	discard(&y.rows)
	y.cursor = 0
}

func (y *memory) forget(prefix []byte) {
	if y.rows != nil {
		y.rows.DeleteRange(y.rows.Prefixed(prefix), func() {})
	}
}

// An ID is remembered under its member and itself, with the period that its score went to.
func idName(m *Moment, member, id []byte) []byte {
	return m.join(binary.AppendUvarint(m.room(2), uint64(len(member))), member, id)
}

// A member's recent submissions are batches: the time that each counts from, and how many it has.
// Above this rate they are gathered into as many batches, and may count for a hundredth longer.
const (
	maxBatches = 100
	batchBytes = 16
)

func appendBatch(b []byte, since int64, n uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, uint64(since)), n)
}

func (b *Board) recentBatches(m *Moment, member []byte) iter.Seq2[int64, uint64] {
	return func(yield func(int64, uint64) bool) {
		batches, _ := b.recent.recall(m, member)
		for ; len(batches) > 0; batches = batches[batchBytes:] {
			if since := sinceOf(batches); since > b.recent.over(m) && !yield(since, binary.BigEndian.Uint64(batches[sinceBytes:])) {
				return
			}
		}
	}
}

// admitRate returns a member's recent submissions with one more, or refuses that.
func (b *Board) admitRate(m *Moment, member []byte) (batches []byte, latest int64, err error) {
	rate, count := b.def.Rate, 0
	now := m.Now
	if rate.Max > maxBatches {
		step := (int64(rate.Per) + maxBatches - 1) / maxBatches
		now += (step - now%step) % step
	}
	batches, latest = m.room((min(rate.Max, maxBatches)+1)*batchBytes), now
	added, soonest := uint64(1), int64(never)
	for since, n := range b.recentBatches(m, member) {
		if count, soonest, latest = count+int(n), min(soonest, since), max(latest, since); since == now {
			added += n
		} else {
			batches = appendBatch(batches, since, n)
		}
	}
	if count >= rate.Max {
		return nil, 0, refuse("RATELIMIT", "the member has reached the board's rate of %d per %s; try again in %s", rate.Max, rate.Per, Duration(soonest-m.Now)+rate.Per)
	}
	return appendBatch(batches, now, added), latest, nil
}

func (d *Definition) admitBounds(score []byte) error {
	switch f, b := &d.Fields[0], d.Bounds; {
	case b == nil:
	case b.min != nil && f.less(score, b.min):
		return refuse(badScore, "%s is below the least that the board's bounds allow, %s", f.print(nil, score), *b.Min)
	case b.max != nil && f.less(b.max, score):
		return refuse(badScore, "%s is above the most that the board's bounds allow, %s", f.print(nil, score), *b.Max)
	}
	return nil
}

// parseSubmitted reads a submission's score, and holds it to the bounds.
func (d *Definition) parseSubmitted(m *Moment, text []byte) ([]byte, error) {
	score, err := d.parse(m, text)
	if err != nil {
		return nil, err
	}
	return score, d.admitBounds(score)
}

var moments = sync.Pool{New: func() any { return new(Moment) }}

// CheckScore returns the error that a submission would get for its score alone.
func (d *Definition) CheckScore(text []byte) error {
	m := moments.Get().(*Moment)
	defer moments.Put(m)
	m.Begin(0)
	_, err := d.parseSubmitted(m, text)
	return err
}
