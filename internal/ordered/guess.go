package ordered

import "encoding/binary"

// A route is the child taken at each branch, the root's in the lowest bits.
type route uint64

const (
	stepBits     = 6
	routeBits    = stepBits * maxHeight
	minGuessRows = 1 << 10 // for fewer, guesses would be much of the memory
	guessBits    = 10
	noRoute      = ^route(0) // its first step is past any branch's last child
	routeMask    = 1<<routeBits - 1
	goldenGain   = 0x9e3779b97f4a7c15
)

// guesses keep the routes that a Lookahead took, so that the operations it
// expected need not search the branches again. Each has a tag above it. They
// go stale as the tree changes, so follow checks where one leads.
type guesses [1 << guessBits]route

func (g *guesses) slot(to *probe) (slot *route, tag route) {
	var h uint64
	for i := 0; i < len(to.start); i += 8 {
		h = (h ^ h>>32 ^ binary.LittleEndian.Uint64(to.start[i:])) * goldenGain
	}
	return &g[h>>(64-guessBits)], route(h<<guessBits) &^ routeMask
}

func (p *paged) guess(to *probe, r route) {
	if p.guesses == nil {
		if p.count < minGuessRows {
			return
		}
		p.guesses = new(guesses)
	}
	slot, tag := p.guesses.slot(to)
	*slot = tag | r
}

func (g *guesses) recall(to *probe) route {
	if slot, tag := g.slot(to); *slot&^routeMask == tag {
		return *slot
	}
	return noRoute
}

// follow takes a route, and reports whether it was the way to the probe. It was
// if the probe falls between two of the leaf's entries.
func (p *paged) follow(r route, to *probe, way *path) bool {
	id := p.root
	for level := p.height; level > 0; level-- {
		b, i := p.branch(id), int32(r%(1<<stepBits))
		if i >= int32(b.n) {
			return false
		}
		way[level].id, way[level].i = id, i
		id, r = b.child[i], r>>stepBits
	}
	leaf := p.leaf(id)
	i := p.search(leaf, nil, to)
	way[0].id, way[0].i = id, int32(i)
	return i > 0 && i < int(leaf.n)
}
