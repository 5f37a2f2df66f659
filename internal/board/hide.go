package board

import (
	"cmp"

	"github.com/laurel/laurel/internal/ordered"
)

// Hidden returns the hidden members, in order of name.
func (b *Board) Hidden() *ordered.Collection { return b.hidden }

func (b *Board) hides(member []byte) bool { return b.hidden.Len() > 0 && has(b.hidden, member) }

func has(c *ordered.Collection, name []byte) bool {
	var row ordered.Row
	return rowsOf(c).Get(name, &row)
}

// Hide takes a member out of every view but the sealed ones, or brings it back, and reports whether that is a change.
func (b *Board) Hide(m *Moment, member []byte, hide bool) (bool, error) {
	if err := cmp.Or(checkName("the member's name", member), b.admit(m)); err != nil || b.hides(member) == hide {
		return false, err
	} else if err := b.fetchUnsealed(m); err != nil {
		return false, err
	}
	for _, each := range append([]*Board{b}, b.published...) {
		each.hide(m, member, hide)
	}
	b.trimming = !hide && b.def.MaxSize != nil
	_ = b.trim(m)
	return true, nil
}

func (b *Board) hide(m *Moment, member []byte, hide bool) {
	if hide {
		b.hidden.Put(nil, member)
		b.watchRoom(b.hidden)
	} else {
		b.hidden.Delete(member)
	}
	for _, t := range b.tables() {
		for _, mv := range b.placesOf(m, t, member) {
			r := t.ranking(mv.dimension)
			if hide {
				replace(&r.hidden, nil, mv.new)
				r.checksum -= mv.checksum()
			} else {
				replace(&r.hidden, mv.new, nil)
				r.checksum += mv.checksum()
			}
			b.recount(r, &mv)
		}
		m.unstage()
	}
}
