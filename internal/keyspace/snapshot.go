package keyspace

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/ordered"
)

// A smaller collection goes in the stream: a file for each would cost a sync for each.
const minImageBytes = 1 << 20

// A SnapshotWriter stores a stream of small values, and images of large ones.
type SnapshotWriter interface {
	io.Writer
	Image(write func(io.Writer) error) (id uint64, err error)
	Keep(id uint64) bool // reuse an earlier snapshot's image, if it is still there
}

// A SnapshotReader returns what a SnapshotWriter stored, already verified.
type SnapshotReader interface {
	io.Reader
	Image(id uint64, read func(io.Reader) error) error
}

// An entry of the stream is the bytes layout, database, type and form, and then the
// deadline and the lengths of the key and of some bytes, as varints, the key and
// those bytes. Each collection that follows is a varint: the id of its image, or 0 and then the image itself.
const (
	asBytes = iota // the bytes are the value
	asLarge        // the value's collections follow; the bytes are a board's state
)

// Write writes the picture and closes it. It calls pace often.
func (p *Picture) Write(w SnapshotWriter, pace func()) error {
	return p.consume(func(shard *shardPicture) error { return shard.write(w, pace) })
}

func (p *shardPicture) write(w SnapshotWriter, pace func()) error {
	var head []byte
	var v Value
	for row := range p.keys.All() {
		layout, f := byte(asBytes), &frozen{}
		if handle, large := v.decode(row.Value); large {
			layout, f = asLarge, p.claim(handle)
			v.Form, v.Bytes = max(v.Form, f.form), f.state // the row may be from before a promise was settled
		}
		head = append(head[:0], layout, byte(p.db), byte(v.Type), v.Form)
		for _, number := range [...]uint64{uint64(v.Deadline), uint64(len(row.Name)), uint64(len(v.Bytes))} {
			head = binary.AppendUvarint(head, number)
		}
		head = append(head, row.Name...)
		_, err := w.Write(head)
		if err == nil {
			_, err = w.Write(v.Bytes)
		}
		for i := 0; i < len(f.forks) && err == nil; i++ {
			err = writeCollection(w, &f.forks[i].Rows, pace)
		}
		if f.close(); err != nil {
			return err
		}
		pace()
	}
	return nil
}

func writeCollection(w SnapshotWriter, rows *ordered.Rows, pace func()) (err error) {
	write := func(w io.Writer) error { return rows.WriteImage(pacedWriter{w, pace}) }
	if rows.Bytes() < minImageBytes {
		_, err := w.Write([]byte{0})
		return errors.Join(err, write(w))
	}
	id := rows.Memo()
	if *id == 0 || !w.Keep(*id) {
		if *id, err = w.Image(write); err != nil {
			return err
		}
	}
	_, err = w.Write(binary.AppendUvarint(nil, *id))
	return err
}

func readCollection(r SnapshotReader, stream *bufio.Reader) (rows *ordered.Collection, err error) {
	id, err := binary.ReadUvarint(stream)
	if err != nil {
		return nil, err
	} else if id == 0 {
		return ordered.ReadImage(stream)
	}
	err = r.Image(id, func(image io.Reader) (err error) {
		if rows, err = ordered.ReadImage(image); err == nil {
			*rows.Memo() = id
		}
		return err
	})
	return rows, err
}

type pacedWriter struct {
	io.Writer
	pace func()
}

func (w pacedWriter) Write(b []byte) (int, error) {
	w.pace()
	return w.Writer.Write(b)
}

// Restore reads a snapshot into an empty keyspace.
func (k *Keyspace) Restore(r SnapshotReader) error {
	stream := bufio.NewReader(r)
	var buf []byte
	for {
		var head [4]byte
		if _, err := io.ReadFull(stream, head[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var numbers [3]uint64
		var err error
		for i := 0; i < len(numbers) && err == nil; i++ {
			numbers[i], err = binary.ReadUvarint(stream)
		}
		layout, db, t, keyLen, n := head[0], int(head[1]), Type(head[2]), int(numbers[1]), numbers[2]
		if err != nil || layout > asLarge || db >= Databases || int(t) >= len(typeNames) {
			return errors.Join(fmt.Errorf("unknown snapshot entry %v", head), err)
		}
		size := keyLen + int(n)
		buf = slices.Grow(buf[:0], size)[:size]
		if _, err := io.ReadFull(stream, buf); err != nil {
			return err
		}
		v := Value{Type: t, Bytes: buf[keyLen:]}
		if layout == asLarge {
			if v, err = readLarge(v, func() (*ordered.Collection, error) { return readCollection(r, stream) }); err != nil {
				return err
			}
		}
		if v.Type != None { // as is a promise that came to nothing
			v.Form, v.Deadline = head[3], int64(numbers[0])
			k[StripeOf(buf[:keyLen])].Shard(db).Set(buf[:keyLen], Value{}, v)
		}
	}
}

func readLarge(v Value, next func() (*ordered.Collection, error)) (Value, error) {
	if v.Type == Board {
		b, err := board.Restore(v.Bytes, next)
		return OfBoard(b), err
	}
	rows, err := next()
	if err != nil {
		return v, err
	}
	return Of(v.Type, rows), nil
}
