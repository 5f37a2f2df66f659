package ordered

import (
	"slices"
)

const (
	maxHeight = 7 // enough for more rows than an arena holds

	// A node with fewer entries merges with a neighbour, or takes some of its entries.
	minEntries = maxEntries * 2 / 5

	// A full node shares with a neighbour that has this much room, and splits only
	// otherwise. That keeps nodes about four fifths full; splits alone give two thirds.
	shareRoom = 8
)

// A path is the way to a place in a leaf: a step for each level, the leaf's first.
type path [maxHeight + 1]struct {
	id uint32
	i  int32
}

func (p *paged) leaf(id uint32) *node     { return (*node)(p.leaves.addr[id].Pointer()) }
func (p *paged) branch(id uint32) *branch { return (*branch)(p.branches.addr[id].Pointer()) }

func (p *paged) tableAt(level int) *table {
	if level == 0 {
		return &p.leaves
	}
	return &p.branches
}

func (p *paged) node(level int, id uint32) *node {
	return (*node)(p.tableAt(level).addr[id].Pointer())
}

func (p *paged) writeNode(level int, id uint32) *node {
	return (*node)(p.tableAt(level).write(id).Pointer())
}

// childFor returns which child of a branch the probe falls under.
func (p *paged) childFor(b *branch, to *probe) int { return max(p.search(&b.node, b, to), 1) - 1 }

// childAt returns which child of a branch holds the row with that rank under it.
func (b *branch) childAt(rank int) int { return countBelow(&b.before, uint32(rank)+1) - 1 }

// seek returns how many rows come before the probe, or are its row.
func (p *paged) seek(to *probe) int {
	var way path
	p.descend(to, &way)
	rank := int(way[0].i)
	for level := 1; level <= p.height; level++ {
		rank += int(p.branch(way[level].id).before[way[level].i])
	}
	return rank
}

// descend finds the way to the probe. Its step in the leaf is what search returns.
func (p *paged) descend(to *probe, way *path) {
	if p.guesses != nil && p.follow(p.guesses.recall(to), to, way) {
		return
	}
	id := p.root
	for level := p.height; level > 0; level-- {
		b := p.branch(id)
		i := p.childFor(b, to)
		way[level].id, way[level].i = id, int32(i)
		id = b.child[i]
	}
	way[0].id, way[0].i = id, int32(p.search(p.leaf(id), nil, to))
}

func (p *paged) leafAt(rank int) (leaf *node, i int) {
	id := p.root
	for range p.height {
		b := p.branch(id)
		i := b.childAt(rank)
		id, rank = b.child[i], rank-int(b.before[i])
	}
	return p.leaf(id), rank
}

func (p *paged) treeAdd(at ref) {
	var to probe
	var way path
	to.aim(p.order(at), at)
	for p.descend(&to, &way); p.leaf(way[0].id).n == maxEntries; p.descend(&to, &way) {
		p.makeRoom(&way, 0)
	}
	p.insertEntry(&way, int(way[0].i), &to)
	p.recount(&way, 1)
}

func (p *paged) insertEntry(way *path, i int, to *probe) {
	leaf := p.writeNode(0, way[0].id)
	copy(leaf.entry[i+1:], leaf.entry[i:leaf.n])
	leaf.n++
	p.setEntry(way, 0, i, to)
}

// lift takes a row out of its leaf, and notes the way. Either land or closeGap must follow.
func (p *paged) lift(at ref, way *path) {
	var to probe
	to.aim(p.order(at), at)
	p.descend(&to, way)
	p.liftAt(way)
}

// liftAt is lift for the row just before where a way leads.
func (p *paged) liftAt(way *path) ref {
	way[0].i--
	leaf := p.writeNode(0, way[0].id)
	at := leaf.entry[way[0].i].ref()
	copy(leaf.entry[way[0].i:], leaf.entry[way[0].i+1:leaf.n+1])
	leaf.n--
	return at
}

// land puts a lifted row where its new key belongs. After a small change that
// is the same leaf, and then no branch needs to know.
func (p *paged) land(at ref, way *path) {
	var to probe
	to.aim(p.order(at), at)
	leaf := p.leaf(way[0].id)
	if i := p.search(leaf, nil, &to); way[0].i > 0 && i > 0 && i < int(leaf.n) {
		p.insertEntry(way, i, &to)
		return
	}
	p.closeGap(way)
	p.treeAdd(at)
}

// closeGap tells the branches that a lifted row has left its leaf.
func (p *paged) closeGap(way *path) {
	p.recount(way, -1)
	if way[0].i == 0 && p.height > 0 {
		var to probe
		first := p.leaf(way[0].id).entry[0].ref()
		to.aim(p.order(first), first)
		p.setEntry(way, 1, int(way[1].i), &to)
	}
	for level := 0; level < p.height && p.node(level, way[level].id).n < minEntries; level++ {
		p.refill(way, level)
	}
	if p.height > 0 && p.branch(p.root).n == 1 {
		old := p.root
		p.root = p.branch(old).child[0]
		p.height--
		p.branches.drop(old)
	}
}

// treeReplace points the tree at a row's new place, where it sorts the same.
func (p *paged) treeReplace(old, at ref) {
	var to probe
	var way path
	to.aim(p.order(at), old)
	p.descend(&to, &way)
	to.at = at
	p.setEntry(&way, 0, int(way[0].i)-1, &to)
}

// recount counts a row into or out of every branch on the way.
func (p *paged) recount(way *path, delta int) {
	for level := 1; level <= p.height; level++ {
		(*branch)(p.branches.write(way[level].id).Pointer()).count(int(way[level].i), delta)
	}
}

// setEntry makes entry i of the way's node at that level the probe's row. A
// node's first row is also its entry in its parent, and so on up.
func (p *paged) setEntry(way *path, level, i int, to *probe) {
	for {
		id := way[level].id
		if n := p.writeNode(level, id); to.comparePrefix(n) == 0 {
			if n.entry[i] = to.entryIn(n); level > 0 {
				p.branch(id).neck[i] = neckOf(to.order, n)
			}
		} else {
			p.shortenPrefix(level, id, i, to.at)
		}
		if i > 0 || level == p.height {
			return
		}
		level++
		i = int(way[level].i)
	}
}

func (p *paged) shortenPrefix(level int, id uint32, i int, at ref) {
	slots := p.gather(make([]slot, 0, maxEntries), level, id)
	fresh := slotFor(at)
	slots[i].entry, slots[i].prefixLen = fresh.entry, fresh.prefixLen
	p.fill(level, id, slots)
}

// makeRoom takes one step towards room in the way's full node at that level.
// The way is stale afterwards.
func (p *paged) makeRoom(way *path, level int) {
	if level == p.height {
		slots := p.gather(make([]slot, 0, maxEntries), level, p.root)
		halves := p.spread(make([]slot, 0, 2), level, []uint32{p.root}, slots, 2)
		p.root = p.branches.add(branchBytes)
		p.height++
		p.fill(p.height, p.root, halves)
		return
	}
	parent, i := p.branch(way[level+1].id), int(way[level+1].i)
	roomy := func(i int) bool {
		return i >= 0 && i < int(parent.n) && p.node(level, parent.child[i]).n <= maxEntries-shareRoom
	}
	switch {
	case roomy(i - 1):
		p.deal(way[level+1].id, level, i-1, 2, 2)
	case roomy(i + 1):
		p.deal(way[level+1].id, level, i, 2, 2)
	case parent.n == maxEntries:
		p.makeRoom(way, level+1)
	default:
		p.deal(way[level+1].id, level, i, 1, 2)
	}
}

// refill mends the way's node at that level, which has too few entries.
func (p *paged) refill(way *path, level int) {
	parent, i := p.branch(way[level+1].id), max(int(way[level+1].i)-1, 0)
	nodes := 2
	if p.node(level, parent.child[i]).n+p.node(level, parent.child[i+1]).n < maxEntries {
		nodes = 1
	}
	p.deal(way[level+1].id, level, i, 2, nodes)
}

// deal spreads the entries of some neighbours, starting with the parent's child
// i, over a new number of nodes. That splits, shares or merges them.
func (p *paged) deal(parent uint32, level, i, from, to int) {
	siblings := p.gather(make([]slot, 0, nodeSlots), level+1, parent)
	slots, ids := make([]slot, 0, 2*maxEntries), make([]uint32, 0, 2)
	for _, s := range siblings[i : i+from] {
		slots, ids = p.gather(slots, level, s.child), append(ids, s.child)
	}
	dealt := p.spread(make([]slot, 0, 2), level, ids, slots, to)
	p.fill(level+1, parent, slices.Replace(siblings, i, i+from, dealt...))
}

// spread fills that many nodes evenly with the slots, and appends their own
// slots to parents. It uses the nodes in ids, and adds or drops the difference.
func (p *paged) spread(parents []slot, level int, ids []uint32, slots []slot, nodes int) []slot {
	t := p.tableAt(level)
	for i := range nodes {
		if i == len(ids) {
			ids = append(ids, t.add(t.fixed))
		}
		parents = append(parents, p.fill(level, ids[i], slots[len(slots)*i/nodes:len(slots)*(i+1)/nodes]))
	}
	for _, id := range ids[nodes:] {
		t.drop(id)
	}
	return parents
}
