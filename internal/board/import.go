package board

import (
	"encoding/binary"

	"github.com/laurel/laurel/internal/ordered"
)

// Imported returns how many of a file's rows the board has taken.
func (b *Board) Imported(file []byte) (int, error) {
	var row ordered.Row
	rowsOf(b.imports).Get(file, &row)
	n, _ := binary.Varint(row.Value)
	return int(n), checkName("the file's token", file)
}

const importBatch = 32 // rows that are looked up together

// Import submits a file's rows, from the first that the board has not taken and before
// an end, and notes how far it got. It stops at one that is refused. The caller is Patient.
func (b *Board) Import(m *Moment, file []byte, end int, read func(row int, s *Submission)) (taken int, err error) {
	first, _ := b.Imported(file)
	// Where it stops is a fact, as whether the board is full depends on how its pages lie.
	stop := len(m.Facts)
	end = int(m.fact(func() int64 { return int64(end) }))
	s, mark := Submission{Backfill: true, bulk: true}, m.Mark()
	for taken = first; taken < end; taken++ {
		if m.Reuse(mark); (taken-first)%importBatch == 0 {
			for i := taken; i < min(taken+importBatch, end); i++ {
				read(i, &s)
				b.Expect(m, &m.ahead, &s)
			}
			m.ahead.Fetch()
		}
		facts := len(m.Facts)
		read(taken, &s)
		if err = s.Check(); err == nil {
			err = b.Submit(m, &s, new(Result))
		}
		if err != nil {
			if !m.Replay {
				m.Facts[stop], m.Facts = int64(taken), m.Facts[:facts]
			}
			break
		}
	}
	if taken > first {
		if b.imports == nil {
			b.imports = ordered.New(ordered.Shape{})
		}
		b.imports.Update(0, nil, file, binary.AppendVarint(nil, int64(taken)))
	}
	return taken, err
}
