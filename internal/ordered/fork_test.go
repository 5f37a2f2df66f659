package ordered

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Forks of forks change, are viewed and are freed in any order.
func TestForksChangeApart(t *testing.T) {
	type pair struct {
		rows  *Rows
		c     *Collection // nil for a view
		model model
		free  func()
	}
	for seed, s := range shapes {
		t.Run(s.title, func(t *testing.T) {
			noLeak(t)
			rng, first := rand.New(rand.NewPCG(uint64(seed), 7)), New(Shape{Width: s.width})
			all := []*pair{{&first.Rows, first, nil, first.Free}}
			for step := range 300 {
				i := rng.IntN(len(all))
				switch p, action := all[i], rng.IntN(8); {
				case action == 0 && p.c != nil:
					fork := p.c.Fork()
					all = append(all, &pair{&fork.Rows, fork, slices.Clone(p.model), fork.Free})
				case action == 1 && p.c != nil:
					view := p.c.View()
					all = append(all, &pair{&view.Rows, nil, slices.Clone(p.model), view.Close})
				case action <= 2 && (p.c == nil || slices.ContainsFunc(all, func(o *pair) bool { return o != p && o.c != nil })):
					p.free()
					all = slices.Delete(all, i, i+1)
				case p.c != nil:
					for range 60 {
						if r := s.draw(rng); action == 3 {
							p.c.Delete([]byte(r.name))
							p.model.delete(r.name)
						} else {
							put(p.c, r)
							p.model.put(r)
						}
					}
				}
				if p := all[rng.IntN(len(all))]; step%3 == 0 {
					if err := agree(p.rows, p.model, rng); err != nil {
						t.Fatalf("step %d: %v", step, err)
					}
				}
			}
			for _, p := range all {
				p.free()
			}
		})
	}
}

func TestStringsAgreeWithSortedSlice(t *testing.T) {
	noLeak(t)
	rng, c := rand.New(rand.NewPCG(3, 4)), New(Strings)
	defer c.Free()
	var all []string
	for step := range 20_000 {
		r := shapes[2].draw(rng)
		s := r.key + r.name
		if _, found := slices.BinarySearch(all, s); found {
			continue
		}
		if growing := step < 12_000; len(all) == 0 || growing && rng.IntN(3) == 0 {
			c.Insert([]byte(s))
		} else {
			i := rng.IntN(len(all))
			old := []byte(all[i])
			if all = slices.Delete(all, i, i+1); !growing && rng.IntN(2) == 0 {
				c.Remove(old)
				continue
			}
			c.Replace(old, []byte(s))
		}
		i, _ := slices.BinarySearch(all, s)
		if all = slices.Insert(all, i, s); c.Seek([]byte(s)) != i || string(c.At(i).Name) != s || c.Len() != len(all) {
			t.Fatalf("step %d: %q has rank %d, want %d", step, s, c.Seek([]byte(s)), i)
		}
	}
}
