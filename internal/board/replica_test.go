package board

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

var replicaSeeds = flag.Uint64("replica-seeds", 20, "how many random histories to give a leader and its followers")

const hourMillis = 3_600_000

var replicaDefinitions = []string{
	`{"keep":"sum","period":{"every":"hour","grace":"10m","history":3},"segments":["a","b"],"publish":"30m","ranks":"dense","rate":{"max":3,"per":"20m"},
	"windows":{"w":{"last":3},"x":{"last":2,"weights":[2,1]},"y":{"calendar":"day"}}}`,
	`{"period":{"every":"manual","history":2},"segments":["a"],"cohorts":{"size":9,"within":"a"},"dedupe":"10m","publish":"1h",
	"windows":{"w":{"last":2,"combine":"best"},"y":{"calendar":"all","combine":"last"}}}`,
	`{"keep":"last","ties":"name","period":{"every":"hour"},"segments":["a","b"],"windows":{"w":{"last":2,"combine":"worst","require_all":true}}}`,
	`{"keep":"sum","half_life":"10m","drop_below":"1","segments":["a"],"publish":"10m","rate":{"max":200,"per":"1h"}}`,
}

var replicaPatches = []string{
	`{"ranks":"dense"}`, `{"ranks":"ordinal"}`, `{"segments":["a"]}`, `{"segments":["a","b"]}`, `{"segments":[]}`, `{"max_size":20}`, `{"max_size":null}`,
	`{"dedupe":"1m"}`, `{"dedupe":"1d"}`, `{"rate":null}`, `{"rate":{"max":2,"per":"2h"}}`, `{"period":{"history":0}}`, `{"period":{"history":9,"grace":"2h"}}`,
	`{"windows":{"z":{"last":4,"combine":"sum"}}}`, `{"windows":{"z":null}}`, `{"windows":{"v":{"calendar":"day","combine":"best"}}}`, `{"windows":{"v":null}}`,
}

// A write reports whether it changed the board, and so would be logged.
type write func(m *Moment, b *Board) (bool, error)

// replicas are three boards with one log.
type replicas struct {
	*rand.Rand
	t        *testing.T
	leader   *Board // works in slices, and leaves them unfinished
	replayed *Board // does nothing but replay
	follower *Board // is also read by another clock, tended, and restored from pictures
	now      int64  // by the leader's clock
	logged   int64
}

func TestReplicasAgreeWhateverTheirClocks(t *testing.T) {
	for seed := range *replicaSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newReplicas(t, seed)
			for step := range 300 {
				if r.step(); step%20 == 19 {
					r.compare()
				}
			}
		})
	}
}

func newReplicas(t *testing.T, seed uint64) *replicas {
	def, err := Parse([]byte(replicaDefinitions[seed%uint64(len(replicaDefinitions))]))
	if err != nil {
		t.Fatal(err)
	}
	r := &replicas{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, now: 1_800_000_000_000}
	r.logged = r.now
	for _, b := range []**Board{&r.leader, &r.replayed, &r.follower} {
		*b = New(&Moment{Now: r.now}, def)
		t.Cleanup(func() { (*b).Discard() })
	}
	return r
}

func (r *replicas) pick(from ...string) []byte { return []byte(from[r.IntN(len(from))]) }

func (r *replicas) member() []byte { return fmt.Append(nil, "m", r.IntN(1+r.IntN(40))) }

func (r *replicas) step() {
	switch r.IntN(12) {
	case 0:
		r.now += r.Int64N(2 * hourMillis)
		r.do(func(*Moment, *Board) (bool, error) { return false, nil })
	case 1: // the leader tends by its clock, and is then succeeded by one whose clock is behind
		tend(r.leader, &Moment{Now: r.now + r.Int64N(48*hourMillis), Logged: r.logged})
	case 2:
		tend(r.follower, r.readersMoment())
	case 3:
		r.read(r.follower, r.readersMoment(), r.selector(), r.member())
	case 4:
		r.follower.Discard()
		r.follower = clone(r.t, r.leader)
	default:
		r.now += r.Int64N(2) * r.Int64N(60_000)
		r.do(r.write())
	}
}

func tend(b *Board, m *Moment) {
	if at, ok := b.TendAt(); ok && at <= m.Now && b.CatchUp(m) == nil {
		_, _ = b.Tend(m)
	}
}

func clone(t *testing.T, b *Board) *Board {
	state, forks, _ := b.Picture()
	c, err := Restore(state, func() (*ordered.Collection, error) {
		var image bytes.Buffer
		err := forks[0].WriteImage(&image)
		forks[0].Free()
		forks = forks[1:]
		rows, readErr := ordered.ReadImage(&image)
		return rows, cmp.Or(err, readErr)
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (r *replicas) readersMoment() *Moment {
	return &Moment{Now: r.logged + (r.Int64N(3)-1)*r.Int64N(72*hourMillis>>r.IntN(10)), Logged: r.logged}
}

func (r *replicas) write() write {
	member, period, hide := r.member(), r.pick("current", "previous"), r.IntN(2) == 0
	if r.leader.def.Period == nil {
		period = nil
	}
	switch r.IntN(24) {
	case 0, 1:
		patch := r.pick(replicaPatches...)
		return func(m *Moment, b *Board) (bool, error) { return b.Alter(m, patch) }
	case 2:
		return func(m *Moment, b *Board) (bool, error) { return b.Hide(m, member, hide) }
	case 3:
		return func(m *Moment, b *Board) (bool, error) { return b.Remove(m, member, period, nil) }
	case 4:
		return func(m *Moment, b *Board) (bool, error) { b.Erase(m, member); return true, nil }
	case 5:
		id := []byte(r.leader.Current(&Moment{}).ID)
		return func(m *Moment, b *Board) (bool, error) { return b.Close(m, id) }
	case 6:
		id := []byte(r.leader.id(&Moment{}, &r.leader.periods, r.leader.closed))
		return func(m *Moment, b *Board) (bool, error) { return b.Seal(m, nil, id) }
	case 7:
		return r.load(period)
	}
	s := Submission{Member: member, Score: fmt.Append(nil, 1+r.IntN(9)), ID: r.pick("i", "j", "k"), Meta: r.pick("x", "y"), Backfill: true}
	if dimensions := r.leader.def.Segments; len(dimensions) > 0 {
		s.Segments = []Segment{{r.pick(dimensions...), r.pick("p", "q")}}
	}
	if r.IntN(4) == 0 {
		s.At = fmt.Append(nil, r.now-r.Int64N(3*hourMillis))
	}
	return func(m *Moment, b *Board) (bool, error) {
		var result Result
		err := b.Submit(m, &s, &result)
		return result.Wrote, err
	}
}

// load has enough rows that it takes several slices, as do mending and trimming them.
func (r *replicas) load(period []byte) write {
	rows := ordered.New(ordered.Shape{Width: 8})
	r.t.Cleanup(rows.Free)
	for i := range r.IntN(500) {
		rows.Put(binary.BigEndian.AppendUint64(nil, number.Word(float64(1+r.IntN(20)))), fmt.Append(nil, "m", i))
	}
	return func(m *Moment, b *Board) (bool, error) {
		_, err := b.Load(m, rows, period)
		return err == nil, err
	}
}

// do runs a write on the leader as a command would, after any Advance that is due.
func (r *replicas) do(w write) {
	for _, w := range []write{func(m *Moment, b *Board) (bool, error) { return b.Advance(m) }, w} {
		m := &Moment{Now: r.now}
		for r.now >= r.leader.Due() && r.leader.CatchUp(m) != nil {
			m.Begin(r.now)
		}
		changed, err := w(m, r.leader)
		for errors.Is(err, ErrUnready) {
			m.Begin(r.now)
			changed, err = w(m, r.leader)
		}
		if changed {
			r.logged = r.now
			r.replay(r.replayed, w, m.Facts)
			r.replay(r.follower, w, m.Facts)
		}
	}
}

func (r *replicas) replay(b *Board, w write, facts []int64) {
	m := &Moment{Now: r.now, Replay: true, Patient: true, Facts: facts}
	if r.now >= b.Due() {
		_ = b.CatchUp(m)
	}
	if changed, err := w(m, b); !changed || err != nil || len(m.Facts) > 0 {
		r.t.Fatalf("on replay: changed is %t, the error %v, and %d facts are left", changed, err, len(m.Facts))
	}
}

func digestOf(t *testing.T, b *Board, now int64) string {
	var all strings.Builder
	state, forks, _ := b.Picture()
	if err := Digest(&all, state, forks, now, func(int) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func (r *replicas) compare() {
	want := digestOf(r.t, r.replayed, r.logged)
	if digestOf(r.t, r.leader, r.logged) != want {
		r.t.Fatal("the leader's digest is not that of its log")
	} else if digestOf(r.t, r.follower, r.logged) != want {
		r.t.Fatal("the follower's digest is not that of its log")
	}
	standing := clone(r.t, r.replayed)
	defer standing.Discard()
	for range 4 {
		m, then, s, member := r.readersMoment(), &Moment{Now: r.logged}, r.selector(), r.member()
		if standing.def.fades() && m.Now > r.logged {
			then = &Moment{Now: m.Now, Logged: r.logged}
		}
		if got, want := r.read(r.follower, m, s, member), r.read(standing, then, s, member); got != want {
			r.t.Fatalf("%d ms ahead of the log, with %+v\n got %.999s\nwant %.999s", m.Now-r.logged, s, got, want)
		}
	}
}

func (r *replicas) selector() *Selector {
	s := &Selector{Published: r.IntN(4) == 0, Change: true}
	if names := r.leader.def.windowNames(); len(names) > 0 && r.IntN(3) > 0 {
		s.Window = r.pick(names...)
	} else if !s.Published && r.IntN(2) == 0 {
		s.Period, s.Sealed = []byte("previous"), r.IntN(3) == 0
	}
	if r.IntN(3) == 0 {
		s.Segment = Segment{[]byte("a"), []byte("p")}
	}
	return s
}

// read returns all that a follower would answer.
func (r *replicas) read(b *Board, m *Moment, s *Selector, member []byte) string {
	const maxTurns = 1000
	for range maxTurns {
		if m.Begin(m.Now); m.Now >= b.Due() && b.CatchUp(m) != nil {
			continue
		}
		var v View
		err := v.Of(m, b, s)
		spans, spansErr := b.Closed(m, s.Window, nil)
		if errors.Is(err, ErrUnready) || errors.Is(spansErr, ErrUnready) {
			continue
		}
		record, _ := json.Marshal(b.Record(m, member))
		text := fmt.Append(nil, err, b.Current(m), spans, spansErr, string(record))
		if err != nil {
			return string(text)
		}
		for _, row := range slices.Clone(v.Rows(m, 0, v.Len())) {
			places, ok := v.Change(m, &row)
			text = v.def.AppendScore(fmt.Appendf(text, " %d %s %d %t ", row.Rank, row.Member, places, ok), v.Score(&row), v.Now())
		}
		return string(text) + v.Period(m)
	}
	r.t.Fatalf("a read with %+v is never ready", s)
	return ""
}

func TestAFollowerRunsOutOfWorkOnABoardThatIsOverdue(t *testing.T) {
	r := newReplicas(t, 0)
	for range 200 {
		r.step()
	}
	b, m := r.follower, &Moment{Now: r.logged + 99*hourMillis, Logged: r.logged}
	for range 100 {
		tend(b, m)
	}
	if at, ok := b.TendAt(); ok && at <= m.Now || b.Due() > m.Now {
		t.Errorf("at %d it has work from %d, and is due from %d; want it due, but with no work", m.Now, at, b.Due())
	}
}

// Damage to what is derived shows too.
func TestDigestCoversEveryCollection(t *testing.T) {
	for seed := range uint64(len(replicaDefinitions)) {
		r := newReplicas(t, seed)
		for range 150 {
			r.step()
		}
		b, m := r.replayed, &Moment{Now: r.logged, Patient: true}
		_ = b.CatchUp(m)
		for b.unmended() != nil {
			_, _ = b.Tend(m)
		}
		for _, p := range b.published { // periods that only served to mend from
			p.periods.dropBefore(p.periods.current)
		}
		for _, y := range []*memory{&b.ids, &b.recent} {
			y.sweepAt, y.cursor = m.Now, 0
			y.sweep(m, never)
		}
		want := digestOf(t, b, r.logged)
		for i, c := range slices.Collect(b.collections()) {
			if c.Len() == 0 {
				continue
			}
			whole := c.Move()
			*c = *whole.Fork()
			c.DeleteRange(ordered.Span{To: 1}, func() {})
			if digestOf(t, b, r.logged) == want {
				t.Errorf("seed %d: the loss of a row from collection %d does not show", seed, i)
			}
			c.Free()
			*c = *whole
		}
	}
}
