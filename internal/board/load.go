package board

import (
	"strings"
	"sync/atomic"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// A Load makes a correction of each member of a sorted set, all or none. It checks
// every row and then sets every row, a slice at a time, while the board takes no command.
type Load struct {
	rows       *ordered.Collection
	period, at int64
	facts      []int64 // what each row needs, if the board fades
	steps      int64   // done so far, of two for each row

	ended atomic.Bool
	count int
	err   error
}

// Outcome returns the number of members that were set, once the load has ended. It needs no lock.
func (l *Load) Outcome() (count int, ended bool, err error) {
	if !l.ended.Load() {
		return 0, false, nil
	}
	return l.count, true, l.err
}

func (l *Load) end(count int, err error) {
	l.count, l.err = count, err
	l.ended.Store(true)
}

// Load starts a load of rows whose keys are the number.Word of a score. CatchUp goes on with it. Nil is the current period.
func (b *Board) Load(m *Moment, rows *ordered.Collection, period []byte) (*Load, error) {
	n, err := b.chooseForCorrection(m, period)
	if err != nil {
		return nil, err
	} else if err := b.fetchToLoad(m, n); err != nil {
		return nil, err
	}
	for c := range b.collections() {
		if !m.Replay && !c.HasRoom(2*rows.Room()+spareBytes) {
			return nil, errCrowded
		}
	}
	// The slices are not logged, so all that they need of the calendar and of math is learnt now.
	l := &Load{rows: rows.Fork(), period: n, at: m.Now}
	if b.def.fades() {
		l.facts = []int64{b.def.growth(m, m.Now)}
	}
	t := b.period(m, n)
	for _, s := range b.windows {
		b.windowOver(m, s, t)
	}
	b.loading = l
	return l, nil
}

// Loading returns the load that is under way, or nil.
func (b *Board) Loading() *Load { return b.loading }

// fetchToLoad opens all that any row may need, so that no step can fail for that.
func (b *Board) fetchToLoad(m *Moment, n int64) error {
	if len(b.windows) > 0 {
		return b.fetchUnsealed(m)
	}
	return b.fetch(m, b.periods.covering(n))
}

// load takes a slice of steps.
func (b *Board) load(m *Moment) error {
	l := b.loading
	if l == nil {
		return nil
	} else if err := b.fetchToLoad(m, l.period); err != nil {
		return err
	}
	own, n := &Moment{Patient: true}, l.rows.Len()
	var err error
	for left := m.slice(); left > 0 && err == nil && int(l.steps) < 2*n; l.steps++ {
		own.Replay, own.Facts = l.facts != nil, l.facts
		own.Begin(l.at)
		rank, checking := int(l.steps)%n, int(l.steps) < n
		if b.def.Fields[0].Order == desc {
			rank = n - 1 - rank
		}
		row := l.rows.At(rank)
		s := Submission{Member: row.Name, Score: appendFloat(own.room(number.MaxLen), number.FromWord(row.Key.Word())), bulk: true}
		p := plan{period: l.period}
		if err = s.Check(); err == nil {
			err = b.admitCorrection(own, &s, &p)
		}
		if left--; err != nil {
			code, why, _ := strings.Cut(err.Error(), " ")
			err = refuse(code, "nothing was loaded, because of the member %.64q: %s", row.Name, why)
		} else if !checking {
			b.carryOut(own, &p, &s, new(Result))
			left -= len(b.windows) + len(b.inUse)
		}
	}
	if err == nil && int(l.steps) < 2*n {
		return ErrUnready
	}
	discard(&l.rows)
	b.loading = nil
	l.end(n, err)
	return nil
}
