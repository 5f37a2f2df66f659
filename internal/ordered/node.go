package ordered

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	leafBytes   = 512
	branchBytes = 2048
	nodeSlots   = 60
	maxEntries  = nodeSlots - 1 // the last slot always holds noEntry, which ends a search
	maxPrefix   = 28
	headBytes   = 4
)

// A node is a leaf, or the start of a branch. Its entries are in order. What
// all their rows start with is kept once, and each entry has the four bytes
// that follow, so a search seldom reads a row, however wide the keys or tied
// the scores.
type node struct {
	prefix    [maxPrefix]byte // zero past prefixLen
	prefixLen uint16
	n         uint16
	entry     [nodeSlots]entry
}

// A branch has an entry for the first row under each child.
type branch struct {
	node
	before [nodeSlots]uint32 // rows under the children before each; the total, from n on
	child  [nodeSlots]uint32

	// The rows under one branch may differ early and then late, as do those of several
	// segments, so that their heads tie. Reading each of them would cost a wait for memory.
	neck [nodeSlots]neck
}

// A neck is the sixteen bytes of a row's order that follow its head.
type neck [2]uint64

func neckOf(order []byte, n *node) neck {
	var b [16]byte
	copy(b[:], order[min(int(n.prefixLen)+headBytes, len(order)):])
	return neck{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}

// narrow returns which of some entries, whose heads are the probe's, also have its neck.
func (b *branch) narrow(to *probe, low, high int) (from, past int) {
	want := neckOf(to.order, &b.node)
	for past = high; low < past; {
		if mid := (low + past) / 2; b.neck[mid][0] < want[0] || b.neck[mid][0] == want[0] && b.neck[mid][1] < want[1] {
			low = mid + 1
		} else {
			past = mid
		}
	}
	for past < high && b.neck[past] == want {
		past++
	}
	return low, past
}

// An entry is a head, four bytes of a row's order, and then its ref.
type entry uint64

const noEntry entry = math.MaxUint64

func (e entry) ref() ref { return ref(e) }

// A probe is a place in the order that a search looks for.
type probe struct {
	start [maxPrefix + headBytes]byte // of order, padded with zeros
	order []byte
	at    ref // the row there, if it is known
}

func (p *probe) aim(order []byte, at ref) {
	if len(order) < len(p.start) {
		p.start = [len(p.start)]byte{}
	}
	copy(p.start[:], order)
	p.order, p.at = order, at
}

// entryIn returns the probe's entry in a node whose prefix it shares.
func (p *probe) entryIn(n *node) entry {
	return entry(binary.BigEndian.Uint32(p.start[n.prefixLen:]))<<32 | entry(p.at)
}

// comparePrefix orders the probe against all of a node's rows, or returns 0 if it shares their prefix.
func (p *probe) comparePrefix(n *node) int {
	if n.prefixLen >= 8 {
		return bytes.Compare(p.start[:n.prefixLen], n.prefix[:n.prefixLen])
	}
	mine := binary.BigEndian.Uint64(p.start[:]) &^ (math.MaxUint64 >> (8 * n.prefixLen))
	theirs := binary.BigEndian.Uint64(n.prefix[:])
	return below(theirs, mine) - below(mine, theirs)
}

// below compiles to no branch: in a search, one would be mispredicted half the time.
func below[T entry | uint64 | uint32](a, b T) int {
	if a < b {
		return 1
	}
	return 0
}

// countBelow searches sorted slots whose last is not below v. It compares three
// at a time, which the processor overlaps.
func countBelow[T entry | uint32](slots *[nodeSlots]T, v T) int {
	i := 16 * (below(slots[15], v) + below(slots[31], v) + below(slots[47], v))
	quarter := (*[12]T)(slots[i&48:])
	i += 4 * (below(quarter[3], v) + below(quarter[7], v) + below(quarter[11], v))
	last := (*[3]T)(slots[i:])
	return i + below(last[0], v) + below(last[1], v) + below(last[2], v)
}

// search returns how many of a node's entries come before the probe, or are its row. The branch is nil for a leaf.
func (p *paged) search(n *node, b *branch, to *probe) int {
	if c := to.comparePrefix(n); c != 0 {
		return int(n.n) * max(c, 0)
	}
	want := to.entryIn(n)
	low := countBelow(&n.entry, want&^math.MaxUint32)
	if (n.entry[low]^want)>>32 != 0 {
		return low
	} else if n.entry[low] == want {
		return low + 1
	}
	high := int(n.n)
	if head := want | math.MaxUint32; head != noEntry {
		high = countBelow(&n.entry, head)
	}
	if b != nil {
		low, high = b.narrow(to, low, high)
	}
	if to.at != 0 {
		if i := slices.Index(n.entry[low:high], want); i >= 0 {
			return low + i + 1
		}
	}
	before := func(i int) bool { return bytes.Compare(p.order(n.entry[i].ref()), to.order) < 0 }
	if len(to.order) == p.width && low < high {
		// A bound on keys alone is seldom among the rows that tie.
		if !before(low) {
			return low
		} else if before(high - 1) {
			return high
		}
	}
	for low < high {
		if mid := (low + high) / 2; before(mid) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// count adds delta, which is 1 or -1, to the rows under child i. It works on two
// counts to a word: neither overflows, so nothing carries between them.
func (b *branch) count(i, delta int) {
	pairs, high := (*[nodeSlots / 2]uint64)(unsafe.Pointer(&b.before)), uint64(delta)<<32
	pairs[i/2] += high * uint64(^i&1)
	both, rest := high+uint64(delta), pairs[i/2+1:]
	for ; len(rest) >= 4; rest = rest[4:] {
		rest[0], rest[1], rest[2], rest[3] = rest[0]+both, rest[1]+both, rest[2]+both, rest[3]+both
	}
	for j := range rest {
		rest[j] += both
	}
}

// A slot is an entry outside any node, with what a branch keeps beside it.
type slot struct {
	entry       entry
	prefixLen   uint16 // that its head follows
	child, rows uint32
	neck        neck
}

func slotFor(at ref) slot { return slot{entry: entry(at), prefixLen: math.MaxUint16} }

// gather appends the slots of a node at some level; leaves are level 0.
func (p *paged) gather(slots []slot, level int, id uint32) []slot {
	if level == 0 {
		n := p.leaf(id)
		for _, e := range n.entry[:n.n] {
			slots = append(slots, slot{entry: e, prefixLen: n.prefixLen, rows: 1})
		}
		return slots
	}
	b := p.branch(id)
	for i, e := range b.entry[:b.n] {
		slots = append(slots, slot{e, b.prefixLen, b.child[i], b.before[i+1] - b.before[i], b.neck[i]})
	}
	return slots
}

// fill makes a node hold just these slots, and returns its own slot in its parent.
func (p *paged) fill(level int, id uint32, slots []slot) slot {
	n := p.writeNode(level, id)
	n.prefix, n.prefixLen, n.n = [maxPrefix]byte{}, 0, uint16(len(slots))
	var first, row probe
	if len(slots) > 0 {
		first.aim(p.order(slots[0].entry.ref()), slots[0].entry.ref())
		row.aim(p.order(slots[len(slots)-1].entry.ref()), 0)
		n.prefixLen = uint16(copy(n.prefix[:], first.start[:sharedLen(&first, &row)]))
	}
	for i := range slots {
		if slots[i].prefixLen != n.prefixLen {
			prefetch(p.arena.locate(slots[i].entry.ref()))
		}
	}
	for i := range slots {
		s := &slots[i]
		if s.prefixLen != n.prefixLen {
			row.aim(p.order(s.entry.ref()), s.entry.ref())
			if s.entry = row.entryIn(n); level > 0 {
				s.neck = neckOf(row.order, n)
			}
		}
		n.entry[i] = s.entry
	}
	for i := len(slots); i < nodeSlots; i++ {
		n.entry[i] = noEntry
	}
	own := slotFor(first.at)
	own.child, own.rows = id, uint32(len(slots))
	if level > 0 {
		b := p.branch(id)
		own.rows = 0
		for i := range nodeSlots {
			b.before[i], b.child[i], b.neck[i] = own.rows, 0, neck{}
			if i < len(slots) {
				b.child[i], b.neck[i] = slots[i].child, slots[i].neck
				own.rows += slots[i].rows
			}
		}
	}
	return own
}

func sharedLen(a, b *probe) int {
	for i := 0; i < len(a.start); i += 8 {
		if x := binary.BigEndian.Uint64(a.start[i:]) ^ binary.BigEndian.Uint64(b.start[i:]); x != 0 {
			return i + bits.LeadingZeros64(x)/8
		}
	}
	return len(a.start)
}
