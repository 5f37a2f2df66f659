package keyspace

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/ordered"
)

// A Digest sums keys, so that replicas can be compared. A sum covers what a key
// means: its type, deadline and value, and nothing of how or when that was stored.
type Digest struct {
	Now  int64                                // no earlier than any change in the picture; keys that are overdue then are left out
	Want func(db int, key []byte) bool        // nil wants all
	Each func(db int, key []byte, sum uint64) // the key lasts only for the call
	Pace func(rows int) error                 // is told of the work as it is done, and ends it with an error
}

// Hashing this many bytes takes about as long as visiting a row.
const bytesPerRow = 256

// Digest visits the picture's keys, in no useful order, and closes it.
func (p *Picture) Digest(d Digest) error {
	hash := xxh3.New()
	w := bufio.NewWriter(hash) // the hash is slow with a few bytes at a time
	return p.consume(func(shard *shardPicture) error {
		for row := range shard.keys.All() {
			var v Value
			handle, large := v.decode(row.Value)
			if err := d.Pace(1 + len(v.Bytes)/bytesPerRow); err != nil {
				return err
			} else if v.Deadline != 0 && v.Deadline < d.Now || d.Want != nil && !d.Want(shard.db, row.Name) {
				continue
			}
			f := &frozen{}
			if large {
				f = shard.claim(handle)
			}
			hash.Reset()
			_, _ = w.Write(binary.AppendVarint(append(w.AvailableBuffer(), byte(v.Type)), v.Deadline))
			exists, err := d.write(w, &v, f)
			if f.close(); err != nil {
				return err
			}
			if _ = w.Flush(); exists {
				d.Each(shard.db, row.Name, hash.Sum64())
			}
		}
		return nil
	})
}

// write writes what a value means, and reports whether there is one, as a promise may come to nothing.
func (d *Digest) write(w io.Writer, v *Value, f *frozen) (exists bool, err error) {
	switch v.Type {
	case String:
		_, err = w.Write(v.Bytes)
		return true, err
	case Board:
		return true, board.Digest(w, f.state, f.forks, d.Now, d.Pace)
	}
	rows := v.Rows(new(ordered.Collection))
	if f.forks != nil {
		rows = f.forks[0]
	}
	return rows.Len() > 0, d.writeRows(w, v.Type, &rows.Rows)
}

// writeRows leaves out the places that order a list, a hash or a set, which no command shows.
func (d *Digest) writeRows(w io.Writer, t Type, rows *ordered.Rows) error {
	var b []byte
	for row := range rows.All() {
		if b = b[:0]; t == ZSet {
			b = binary.BigEndian.AppendUint64(b, row.Key.Word())
		}
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(len(row.Name))), uint64(len(row.Value)))
		for _, part := range [...][]byte{b, row.Name, row.Value} {
			_, _ = w.Write(part)
		}
		if err := d.Pace(1 + (len(row.Name)+len(row.Value))/bytesPerRow); err != nil {
			return err
		}
	}
	return nil
}
