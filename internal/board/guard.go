package board

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/ordered"
)

// expiring is the shape of the guards' memories. A row's key is the time from
// which it means nothing, so whether it has been swept away yet never shows.
var expiring = ordered.Shape{Width: 8}

// Rows are swept in batches this far apart.
const sweepInterval = 1000

func sweepTime(c *ordered.Collection) int64 {
	if c.Len() == 0 {
		return never
	}
	return expiryOf(c.At(0).Key) + sweepInterval
}

func expiryOf(key ordered.Key) int64 { return int64(key.Word() ^ signBit) }

func expiryKey(m *Moment, expiry int64) []byte {
	return binary.BigEndian.AppendUint64(m.room(8), uint64(expiry)^signBit)
}

// sweep removes up to that many expired rows, and returns how many.
func sweep(m *Moment, c *ordered.Collection, rows int) int {
	rows = min(rows, c.Seek(expiryKey(m, m.Now+1)))
	c.DeleteRange(ordered.Span{To: rows}, func() {})
	return rows
}

func recall(m *Moment, c *ordered.Collection, name []byte) (value []byte, ok bool) {
	var row ordered.Row
	ok = c.Get(name, &row) && m.Now < expiryOf(row.Key)
	return row.Value, ok
}

func (b *Board) remember(m *Moment, c *ordered.Collection, name, value []byte, expiry int64) {
	if m.Now >= b.due {
		sweep(m, c, 2) // so that no load can outrun the sweeping
	}
	c.Update(0, expiryKey(m, expiry), name, value)
	b.due = min(b.due, expiry+sweepInterval)
	b.crowded = b.crowded || !c.HasRoom(spareBytes)
}

// An ID's row is named by its member and itself, and holds the period that its score went to.
func idName(m *Moment, member, id []byte) []byte {
	return m.join(binary.AppendUvarint(m.room(2), uint64(len(member))), member, id)
}

// A member's recent submissions are batches, oldest first: when each stops counting, and how many it has.
// Above this rate they are gathered into as many batches, and may count for a hundredth longer.
const (
	maxBatches = 100
	batchBytes = 16
)

// admitRate returns a member's recent submissions with one more, or refuses that.
func (b *Board) admitRate(m *Moment, member []byte) (batches []byte, expiry int64, err error) {
	rate, count := b.def.Rate, 0
	old, _ := recall(m, b.recent, member)
	if expiry = m.Now + int64(rate.Per); rate.Max > maxBatches {
		step := (int64(rate.Per) + maxBatches - 1) / maxBatches
		expiry += (step - expiry%step) % step
	}
	batches = m.room(len(old) + batchBytes)
	added, soonest, latest := uint64(1), expiry, expiry
	for ; len(old) > 0; old = old[batchBytes:] {
		ends, n := int64(binary.BigEndian.Uint64(old)), binary.BigEndian.Uint64(old[8:])
		if ends <= m.Now {
			continue
		}
		if count, soonest, latest = count+int(n), min(soonest, ends), max(latest, ends); ends == expiry {
			added += n
		} else {
			batches = append(batches, old[:batchBytes]...)
		}
	}
	if count >= rate.Max {
		return nil, 0, refuse("RATELIMIT", "the member has made the %d submissions that it may in %s; try again in %s", rate.Max, rate.Per, Duration(soonest-m.Now))
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(batches, uint64(expiry)), added), latest, nil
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
