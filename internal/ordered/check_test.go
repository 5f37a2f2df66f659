package ordered

import (
	"bytes"
	"errors"
	"fmt"
)

// check verifies every invariant of the large form.
func (r *Rows) check() error {
	p := r.large
	if p == nil {
		if r.small.count() > maxPackedRows || len(r.small) > maxPackedBytes+packedHeader {
			return fmt.Errorf("the small form has %d rows in %d bytes", r.small.count(), len(r.small))
		}
		return nil
	}
	var refs []ref
	nodes := map[*table]int{}
	if err := p.checkNode(p.height, p.root, &refs, nodes); err != nil {
		return err
	}
	if len(refs) != p.count {
		return fmt.Errorf("the tree has %d rows, not %d", len(refs), p.count)
	}
	for _, t := range []*table{&p.leaves, &p.branches} {
		if t.bytes != nodes[t]*t.fixed {
			return fmt.Errorf("%d nodes are in the tree, but take %d bytes", nodes[t], t.bytes)
		}
	}
	live := 0
	for i, at := range refs {
		if i > 0 && bytes.Compare(p.order(refs[i-1]), p.order(at)) >= 0 {
			return fmt.Errorf("row %d is out of order", i)
		}
		var row Row
		live += (decode(p.arena.read(at), p.width, &row) + 1) &^ 1
		if !p.repeats && p.find(p.hash(row.Name), row.Name, new(Row)) != at {
			return fmt.Errorf("the index does not lead to %q", row.Name)
		}
	}
	holes, indexed := 0, 0
	for _, a := range p.arena.addr {
		if a != 0 {
			holes += int((*arenaHeader)(a.Pointer()).holes)
		}
	}
	for _, a := range p.index.addr {
		if a != 0 {
			indexed += int(indexPageAt(a)[0].total)
		}
	}
	if live != p.arena.live || holes != p.arena.holes || !p.repeats && indexed != p.count {
		return errors.New("the arena's or the index's totals are wrong")
	}
	return nil
}

func (p *paged) checkNode(level int, id uint32, refs *[]ref, nodes map[*table]int) error {
	nodes[p.tableAt(level)]++
	n := p.node(level, id)
	if level < p.height && n.n < minEntries {
		return fmt.Errorf("a node at level %d has only %d entries", level, n.n)
	}
	for _, e := range n.entry[n.n:] {
		if e != noEntry {
			return errors.New("an unused slot is not empty")
		}
	}
	for i, s := range p.gather(nil, level, id) {
		var row probe
		row.aim(p.order(s.entry.ref()), s.entry.ref())
		if row.comparePrefix(n) != 0 || row.entryIn(n) != s.entry || level > 0 && neckOf(row.order, n) != s.neck {
			return fmt.Errorf("entry %d at level %d has the wrong prefix, head or neck", i, level)
		}
		if level == 0 {
			*refs = append(*refs, row.at)
			continue
		}
		first := len(*refs)
		if err := p.checkNode(level-1, s.child, refs, nodes); err != nil {
			return err
		}
		if got := len(*refs) - first; got != int(s.rows) || (*refs)[first] != row.at {
			return fmt.Errorf("child %d holds %d rows; its parent counts %d, or has the wrong first", i, got, s.rows)
		}
	}
	return nil
}
