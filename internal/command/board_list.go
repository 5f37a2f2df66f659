package command

import (
	"bytes"
	"container/heap"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/ordered"
)

var boardListCommands = []Command{
	{Name: "lb.list", Arity: -1, Role: RoleReader, Flags: AllKeys, Run: listBoards},
	{Name: "lb.public", Arity: -2, Role: RoleReader, Flags: Roams, Keys: oneKey, Run: readPublic},
}

// A listing is what LB.LIST asks for.
type listing struct {
	prefix, after []byte
	count         int
}

func parseListing(args [][]byte) (l listing, err error) {
	l.count = 100
	for option := range slices.Chunk(args[1:], 2) {
		switch whole := len(option) == 2; {
		case whole && Is(option[0], "prefix"):
			l.prefix = option[1]
		case whole && Is(option[0], "after"):
			l.after = option[1]
		case whole && Is(option[0], "count"):
			l.count, err = parseLimited("COUNT", option[1], 0, maxBoardRows)
		default:
			err = errorf("LB.LIST cannot use %.64q; it takes PREFIX p, AFTER name, COUNT n", option[0])
		}
		if err != nil {
			break
		}
	}
	return l, err
}

// listBoards replies [name, type] for each board and sorted set, by name. They
// may lie among millions of other keys, so it looks for them in views.
func listBoards(s *Session, args [][]byte) error {
	l, err := parseListing(args)
	if err != nil {
		return err
	}
	var parts []*keyRun
	rows := 0
	for i := range keyspace.StripeCount {
		keys := s.shard(i).Keys()
		span := keys.Prefixed(l.prefix)
		if l.after != nil {
			span.From = max(span.From, keys.Seek(append(slices.Clip(l.after), 0)))
		}
		if span.From < span.To {
			p := &keyRun{view: keys.View()}
			p.Start(&p.view.Rows, span, false)
			parts, rows = append(parts, p), rows+span.Len()
		}
	}
	s.list(rows, func(void [][]byte) {
		found := s.firstBoards(parts, l.count, void)
		s.Out.Array(len(found))
		for i := range found {
			t, _ := keyspace.Head(found[i])
			s.Out.Pair()
			s.Out.Bulk(found[i].Name)
			s.Out.String(t.String())
		}
		for _, p := range parts {
			p.view.Close()
		}
	})
	return nil
}

// firstBoards merges the stripes' keys, until it has n boards and sorted sets.
func (s *Session) firstBoards(parts []*keyRun, n int, void [][]byte) (found []ordered.Row) {
	advance := func(p *keyRun) bool {
		for p.Next() {
			s.breathe()
			t, deadline := keyspace.Head(p.Row)
			if (t == keyspace.Board || t == keyspace.ZSet) && !s.overdue(deadline) && !among(void, p.Name) {
				return true
			}
		}
		return false
	}
	runs := keyRuns(slices.DeleteFunc(slices.Clone(parts), func(p *keyRun) bool { return !advance(p) }))
	for heap.Init(&runs); len(found) < n && len(runs) > 0; {
		if found = append(found, runs[0].Row); advance(runs[0]) {
			heap.Fix(&runs, 0)
		} else {
			heap.Pop(&runs)
		}
	}
	return found
}

// A keyRun is a place among one stripe's keys.
type keyRun struct {
	ordered.Cursor
	view *ordered.View
}

// keyRuns is a heap, with the least name first.
type keyRuns []*keyRun

func (h keyRuns) Len() int           { return len(h) }
func (h keyRuns) Less(i, j int) bool { return bytes.Compare(h[i].Name, h[j].Name) < 0 }
func (h keyRuns) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *keyRuns) Push(run any)      { *h = append(*h, run.(*keyRun)) }

func (h *keyRuns) Pop() (last any) {
	last, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return last
}

// ErrPrivate is the same for a board that is not public and for a key that is no board, so that names cannot be probed.
const ErrPrivate = Error(`NOBOARD there is no public board of that name; a board is public if its definition has "public":true`)

// readPublic is LB.PUBLIC board [read argument...]. It makes one of the reads that anyone
// may make of a public board, and checks that it is one under the same lock.
func readPublic(s *Session, args [][]byte) error {
	if b := s.find(args[1]).Board(); b == nil || !b.Definition().Public {
		return ErrPrivate
	} else if len(args) == 2 {
		s.Out.OK()
		return nil
	}
	read := named(s.store.Table.byName, args[2])
	if read == nil || !slices.Contains([]string{"lb.top", "lb.rank", "lb.around", "lb.watch"}, read.Name) {
		return errorf("LB.PUBLIC runs LB.TOP, LB.RANK, LB.AROUND or LB.WATCH, not %.64q", args[2])
	}
	inner := append([][]byte{args[2], args[1]}, args[3:]...)
	if !read.takes(len(inner)) {
		return errArity(read.Name)
	}
	err := read.Run(s, inner)
	if w := s.waiter; w != nil { // it must check again whenever it looks again
		w.call.Args = args
		s.Plan(&w.call, nil)
	}
	return err
}
