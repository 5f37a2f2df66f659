package ordered

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laurel/laurel/internal/pace"
	"github.com/laurel/laurel/internal/page"
)

// model is the collection as a sorted slice.
type model []modelRow

type modelRow struct{ key, name, value string }

func (m model) seek(bound string) int {
	i, _ := slices.BinarySearchFunc(m, bound, func(r modelRow, s string) int { return strings.Compare(r.key+r.name, s) })
	return i
}

func (m model) rank(name string) int {
	return slices.IndexFunc(m, func(r modelRow) bool { return r.name == name })
}

func (m *model) delete(name string) bool {
	i := m.rank(name)
	if i >= 0 {
		*m = slices.Delete(*m, i, i+1)
	}
	return i >= 0
}

func (m *model) put(r modelRow) {
	m.delete(r.name)
	*m = slices.Insert(*m, m.seek(r.key+r.name), r)
}

func (r *Rows) toModel(row Row) modelRow {
	key := make([]byte, r.shape.Width)
	copy(key, row.Key)
	return modelRow{string(key), string(row.Name), string(row.Value)}
}

func agree(r *Rows, m model, rng *rand.Rand) error {
	if err := r.check(); err != nil {
		return err
	}
	if r.Len() != len(m) {
		return fmt.Errorf("%d rows, want %d", r.Len(), len(m))
	}
	from := rng.IntN(len(m) + 1)
	for i, s := range []Span{{0, len(m)}, {from, from + rng.IntN(len(m)-from+1)}} {
		var got model
		for row := range r.Range(s, i == 1) {
			got = append(got, r.toModel(row))
		}
		if i == 1 {
			slices.Reverse(got)
		}
		if !slices.Equal(got, m[s.From:s.To]) {
			return fmt.Errorf("span %v differs", s)
		}
	}
	var c Cursor
	seen := 0
	for c.StartAny(r); c.Next(); seen++ {
		if row := r.toModel(c.Row); m[m.seek(row.key+row.name)] != row {
			return fmt.Errorf("an unordered read gave %q", row.name)
		}
	}
	if seen != len(m) {
		return fmt.Errorf("an unordered read gave %d rows", seen)
	}
	for range min(len(m), 30) {
		i := rng.IntN(len(m))
		name := []byte(m[i].name)
		var row Row
		found := r.Get(name, &row)
		rank, _, _ := r.Rank(name)
		if !found || r.toModel(row) != m[i] || rank != i || r.toModel(r.At(i)) != m[i] {
			return fmt.Errorf("%q has rank %d, want %d, or the wrong row", name, rank, i)
		}
		bound := m[i].key + m[i].name[:rng.IntN(len(name)+1)] + []string{"", "\x00", "\xff"}[rng.IntN(3)]
		if got := r.Seek([]byte(bound)); got != m.seek(bound) {
			return fmt.Errorf("seek %q = %d, want %d", bound, got, m.seek(bound))
		}
	}
	return nil
}

// A shape draws rows that stress one part of the layout.
type shape struct {
	title        string
	width, names int
	scores       uint64
	prefix       string
	maxValue     int
}

var shapes = []shape{
	{"small", 8, 100, 20, "", 0},
	{"between forms", 8, 200, 1 << 40, "m", 0},
	{"ties", 8, 5000, 20, "player:", 0},
	{"distinct scores", 8, 5000, 1 << 63, "", 0},
	{"long shared prefix", 0, 4000, 1, strings.Repeat("\xff", 70), 40},
	{"wide keys and large values", 40, 600, 3, "\x00", 3000},
}

func (s shape) draw(rng *rand.Rand) modelRow {
	key := make([]byte, s.width)
	for i := 0; i < s.width; i += 8 {
		binary.BigEndian.PutUint64(key[i:], rng.Uint64N(s.scores)<<(8*rng.IntN(2)))
	}
	n := rng.IntN(s.names)
	name := s.prefix + fmt.Sprint(n/3) + strings.Repeat("\x00", n%3)
	if n == 0 {
		name = ""
	}
	return modelRow{string(key), name, strings.Repeat(fmt.Sprint(n%10), rng.IntN(s.maxValue+1))}
}

func put(c *Collection, r modelRow) {
	copy(c.PutValue(Key(r.key), []byte(r.name), len(r.value)), r.value)
}

func noLeak(t *testing.T) {
	before := page.InUse()
	t.Cleanup(func() {
		pace.Finish()
		if leaked := page.InUse() - before; leaked != 0 && !t.Failed() {
			t.Errorf("%d bytes of pages leaked", leaked)
		}
	})
}

func TestAgreesWithSortedSliceWhileViewsAreOpen(t *testing.T) {
	for seed, s := range shapes {
		t.Run(s.title, func(t *testing.T) {
			noLeak(t)
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			c, m := New(Shape{Width: s.width}), model{}
			type picture struct {
				view *View
				want model
			}
			var open []picture
			steps := max(6000, 6*s.names)
			must := func(step int, err error) {
				if err != nil {
					t.Fatalf("seed %d, step %d: %v", seed, step, err)
				}
			}
			closeOne := func(step int) {
				i := rng.IntN(len(open))
				must(step, agree(&open[i].view.Rows, open[i].want, rng))
				open[i].view.Close()
				open = slices.Delete(open, i, i+1)
			}
			for step := range steps {
				shrinking := step*6/steps%3 == 2
				r := s.draw(rng)
				if c.large != nil && len(m) > 0 && step%2 == 0 {
					// Guesses for this step, and one that will have gone stale when it is used.
					var l Lookahead
					l.Name(&c.Rows, []byte(r.name), true)
					l.Name(&c.Rows, []byte(m[rng.IntN(len(m))].name), true)
					l.Bound(&c.Rows, []byte(r.key+r.name))
					l.Range(&c.Rows, Span{len(m) / 2, len(m)})
					l.Fetch()
				}
				switch {
				case shrinking && len(m) > 0 && rng.IntN(10) > 0:
					i := rng.IntN(len(m))
					c.Delete(c.At(i).Name)
					m = slices.Delete(m, i, i+1)
				case rng.IntN(10) == 0:
					if got, want := c.Delete([]byte(r.name)), m.delete(r.name); got != want {
						t.Fatalf("seed %d, step %d: Delete = %v", seed, step, got)
					}
				case s.maxValue == 0 && step%3 == 0:
					c.Rekey(c.Find([]byte(r.name), new(Row)), Key(r.key), []byte(r.name))
					m.put(r)
				default:
					put(c, r)
					m.put(r)
				}
				if step%97 == 0 {
					c.Warm()
				}
				if rng.IntN(s.names/20) > 0 {
					continue
				}
				switch n := rng.IntN(40); {
				case n == 0:
					from := rng.IntN(len(m)/4 + 1)
					to := from + rng.IntN(len(m)-from+1)
					c.DeleteRange(Span{from, to}, func() {})
					m = slices.Delete(m, from, to)
				case n < 3:
					c = throughImage(t, c)
				case n < 6:
					throughShelf(t, c)
				case n < 20 && len(open) < 5:
					open = append(open, picture{c.View(), slices.Clone(m)})
				case len(open) > 0:
					closeOne(step)
				}
				must(step, agree(&c.Rows, m, rng))
			}
			c.Free()
			for len(open) > 0 {
				closeOne(steps)
			}
		})
	}
}

func throughImage(t *testing.T, c *Collection) *Collection {
	var image bytes.Buffer
	if err := c.WriteImage(&image); err != nil {
		t.Fatal(err)
	}
	c.Free()
	c, err := ReadImage(&image)
	if err != nil || image.Len() != 0 {
		t.Fatalf("ReadImage: %v, with %d bytes left", err, image.Len())
	}
	return c
}

func TestBuilderSortsAndKeepsOneRowForEachName(t *testing.T) {
	noLeak(t)
	for seed, s := range shapes {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		for _, n := range []int{0, 1, builtEntries + 1, 2 * s.names} {
			b, m := NewBuilder(Shape{Width: s.width}), model{}
			for range n {
				r := s.draw(rng)
				if key, found := b.Add(Row{Key(r.key), []byte(r.name), []byte(r.value)}); found {
					copy(key, r.key)
					r.value = m[m.rank(r.name)].value
				}
				m.put(r)
			}
			c := b.Finish(func() {})
			if err := agree(&c.Rows, m, rng); err != nil {
				t.Fatalf("%s, %d rows: %v", s.title, n, err)
			}
			c.Free()
		}
	}
}

func numbered(i int) []byte { return fmt.Appendf(nil, "member:%09d", i) }

func keyOf(v uint64) Key { return binary.BigEndian.AppendUint64(nil, v) }

func TestScanMissesNothingWhileTheIndexGrowsAndShrinks(t *testing.T) {
	noLeak(t)
	const stay, pass = 1000, 20_000
	c := New(Shape{Width: 8})
	defer c.Free()
	for i := range stay {
		c.Put(keyOf(0), numbered(i))
	}
	seen := map[string]bool{}
	for cursor, step := uint64(0), 0; cursor != 0 || step == 0; step++ {
		cursor = c.Scan(cursor, 100, func(r Row) { seen[string(r.Name)] = true })
		for i := step % 4 * pass / 4; i < (step%4+1)*pass/4; i++ {
			if step/4%2 == 0 {
				c.Put(keyOf(uint64(i)), numbered(stay+i))
			} else {
				c.Delete(numbered(stay + i))
			}
		}
	}
	for i := range stay {
		if !seen[string(numbered(i))] {
			t.Fatalf("the scan missed row %d", i)
		}
	}
}

func TestMemoryFollowsTheRows(t *testing.T) {
	noLeak(t)
	const n = 150_000 // three levels of branches
	rng := rand.New(rand.NewPCG(1, 2))
	c := New(Shape{Width: 8})
	defer c.Free()
	live := rng.Perm(n)
	for _, id := range live {
		c.Put(keyOf(rng.Uint64()), numbered(id))
	}
	fresh := c.Bytes()
	for id := n; id < 3*n; id++ {
		i := rng.IntN(n)
		c.Delete(numbered(live[i]))
		c.Put(keyOf(rng.Uint64()), numbered(id))
		live[i] = id
	}
	if err := c.check(); err != nil || c.Bytes() > fresh*13/10 {
		t.Fatalf("after replacing the rows: %d bytes, from %d; %v", c.Bytes(), fresh, err)
	}
	for _, id := range live[n/10:] {
		c.Delete(numbered(id))
	}
	if err := c.check(); err != nil || c.Bytes() > fresh/5 {
		t.Fatalf("with a tenth of the rows: %d bytes, from %d; %v", c.Bytes(), fresh, err)
	}
}

func TestViewsAreReadAndClosedWithoutTheLock(t *testing.T) {
	noLeak(t)
	const n = 2000
	c := New(Shape{Width: 8})
	var readers sync.WaitGroup
	for round := range uint64(50) {
		for i := range n {
			c.Put(keyOf(round<<32|uint64(i)), numbered(i))
		}
		v := c.View()
		readers.Go(func() {
			defer v.Close()
			for i := range n {
				if rank, key, _ := v.Rank(numbered(i)); rank != i || key.Word()>>32 != round {
					t.Errorf("view %d shows row %d at rank %d with key %x", round, i, rank, key)
					return
				}
			}
		})
	}
	c.Free()
	readers.Wait()
}

func TestImageKeepsNoByteOfARemovedName(t *testing.T) {
	c := New(Shape{Width: 8})
	defer c.Free()
	for i := range 1000 {
		c.Put(keyOf(1), numbered(i))
	}
	c.Put(keyOf(1), []byte("forget-me"))
	c.Delete([]byte("forget-me"))
	var image bytes.Buffer
	if err := c.WriteImage(&image); err != nil || bytes.Contains(image.Bytes(), []byte("forg")) {
		t.Fatalf("the name is still in the image; %v", err)
	}
}

func TestListsRepeatNames(t *testing.T) {
	noLeak(t)
	rng := rand.New(rand.NewPCG(1, 3))
	c, m := New(Shape{Width: 8, Repeats: true}), model{}
	for step := range 9000 {
		if grows := step < 5000 == (rng.IntN(10) > 0); grows || len(m) == 0 {
			r := modelRow{key: string(keyOf(rng.Uint64())), name: strings.Repeat("x", rng.IntN(3)*20)}
			put(c, r)
			m = slices.Insert(m, m.seek(r.key), r)
		} else {
			i := rng.IntN(len(m))
			c.DeleteRange(Span{i, i + 1}, func() {})
			m = slices.Delete(m, i, i+1)
		}
		if step%500 == 0 {
			c = throughImage(t, c)
			var got model
			for row := range c.All() {
				got = append(got, c.toModel(row))
			}
			if err := c.check(); err != nil || !slices.Equal(got, m) {
				t.Fatalf("step %d: the rows differ; %v", step, err)
			}
		}
	}
	c.Free()
}

func TestAValueGrowsBitByBitUnderAView(t *testing.T) {
	noLeak(t)
	c, name := New(Shape{}), []byte("log")
	defer c.Free()
	c.KeepPaged()
	want, moves := []byte{1}, 0
	last := c.PutValue(nil, name, 1)
	copy(last, want)
	for step := range 20_000 {
		var v *View
		if step%4000 == 0 {
			v = c.View()
		}
		grown := c.Grow(name, len(want)+7)
		if &grown[0] != &last[0] {
			moves++
		}
		if !bytes.Equal(grown[len(want):], make([]byte, 7)) {
			t.Fatalf("step %d: the new bytes are not zero", step)
		}
		grown[len(grown)-1], last = byte(step), grown
		if v != nil {
			if !bytes.Equal(v.At(0).Value, want) {
				t.Fatalf("step %d: the view changed", step)
			}
			v.Close()
		}
		want = append(want, 0, 0, 0, 0, 0, 0, byte(step))
	}
	if err := c.check(); err != nil || !bytes.Equal(c.At(0).Value, want) || moves > 200 {
		t.Fatalf("the value is wrong, or moved %d times; %v", moves, err)
	}
}

func TestManyRowsAreReadInAnyOrderAndSortedAgain(t *testing.T) {
	noLeak(t)
	rng := rand.New(rand.NewPCG(1, 4))
	for _, scores := range []uint64{3, 1 << 63} {
		c, m := New(Shape{Width: 8}), model{}
		for i := range 3 * minLookaheadRows {
			m = append(m, modelRow{key: string(keyOf(rng.Uint64N(scores))), name: string(numbered(i))})
			put(c, m[i])
		}
		slices.SortFunc(m, func(a, b modelRow) int { return strings.Compare(a.key+a.name, b.key+b.name) })
		b := NewBuilder(c.shape)
		b.Expect(c.Len())
		var cursor Cursor
		for cursor.StartAny(&c.Rows); cursor.Next(); {
			b.Add(cursor.Row)
		}
		c.Free()
		c = b.Finish(func() {})
		if err := agree(&c.Rows, m, rng); err != nil {
			t.Fatal(err)
		}
		c.Free()
	}
}

func TestResumeFindsAMarkedRow(t *testing.T) {
	c := New(Shape{})
	defer c.Free()
	c.KeepPaged()
	c.Put(nil, numbered(5000))
	mark := c.Mark(numbered(5000))
	for i := range 10_000 {
		c.Put(nil, numbered(i))
	}
	if rank, ok := c.Resume(mark); !ok || rank != 5000 || mark >= 1<<MarkBits {
		t.Fatalf("mark %x resumes at %d, %v", mark, rank, ok)
	}
	c.Delete(numbered(5000))
	if rank, ok := c.Resume(mark); ok {
		t.Fatalf("a removed row resumes at %d", rank)
	}
}

func TestScanMissesNothingWhenTheRowsAreRebuilt(t *testing.T) {
	for _, otherSeed := range []bool{false, true} {
		b := NewBuilder(Shape{Width: 8})
		if otherSeed {
			b.rows.seed++ // as in an image from an earlier run
		}
		for i := range 5000 {
			b.Add(Row{Key: keyOf(uint64(i)), Name: numbered(i)})
		}
		c, seen := b.Finish(func() {}), map[string]bool{}
		note := func(r Row) { seen[string(r.Name)] = true }
		cursor := c.Scan(0, 2500, note)
		for c.DeleteRange(Span{0, 4000}, func() {}); cursor != 0; {
			cursor = c.Scan(cursor, 100, note)
		}
		for row := range c.All() {
			if !seen[string(row.Name)] {
				t.Fatalf("the scan missed %s", row.Name)
			}
		}
		c.Free()
	}
}
