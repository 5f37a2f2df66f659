package board

import "bytes"

// CatchUp does a slice of what earlier commands have left unfinished, and
// gives ErrUnready if some is left. Until then the board takes no command.
func (b *Board) CatchUp(m *Moment) error {
	if err := b.trim(m); err != nil {
		return err
	}
	return b.load(m)
}

// trim drops a slice of the rows that max_size or drop_below has put out. A write may ignore its error, which leaves the rest to CatchUp.
func (b *Board) trim(m *Moment) error {
	if !b.trimming {
		return nil
	}
	left, mark := m.slice(), m.Mark()
	for _, t := range b.periods.between(b.closed+1, never-1) {
		for member := b.surplus(t); member != nil; member = b.surplus(t) {
			if left -= 1 + len(b.windows) + len(b.inUse); left < 0 {
				return ErrUnready
			}
			m.Reuse(mark)
			if _, err := b.remove(m, t.n, m.clone(member)); err != nil {
				return err
			}
		}
	}
	b.trimming, b.cutoff = false, b.cutoff[:0]
	return nil
}

// surplus returns the next member that has to leave an open period, or nil.
func (b *Board) surplus(t *table) []byte {
	rows := t.visible()
	if b.def.MaxSize != nil && rows.Len() > *b.def.MaxSize {
		return rows.At(rows.Len() - 1).Name
	} else if len(b.cutoff) > 0 && rows.all.Len() > 0 {
		if row := rows.all.At(rows.all.Len() - 1); b.faded(row.Key) {
			return row.Name
		}
	}
	return nil
}

func (b *Board) faded(key []byte) bool {
	return len(b.cutoff) > 0 && bytes.Compare(key[:fadingBytes], b.cutoff) > 0
}
