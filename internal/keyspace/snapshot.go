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
	Keep(id uint64) bool               // reuse an earlier snapshot's image, if it is still there
	Size(id uint64) int                // of one that Keep would find, or else zero
	Sound(id uint64, pace func()) bool // reads one that Keep would find
	Map(id uint64) (ordered.File, error)
	Then(do func() error) // once the snapshot is committed
}

// A SnapshotReader returns what a SnapshotWriter stored. All but what Map gives is already verified.
type SnapshotReader interface {
	io.Reader
	Image(id uint64) (ordered.File, error) // held
	Map(id uint64) (ordered.File, error)   // likewise, but unread
}

// An entry of the stream is the bytes layout, database, type and form, and then the
// deadline and the lengths of the key and of some bytes, as varints, the key and
// those bytes.
const (
	asBytes = iota // the bytes are the value
	asLarge        // the value's collections follow; the bytes are a board's state
	asEnd          // no entry: the file, offset and size of each image of history follow
)

// A collection starts with where its rows are.
const (
	inStream  = iota // the image follows
	inImage          // the id and size of its own file follow
	inHistory        // its outline follows
)

// Write writes the picture and closes it. It calls pace often.
func (p *Picture) Write(w SnapshotWriter, pace func()) error {
	for i := range p.keyspace {
		p.keyspace[i].closed.Add(-p.closed[i])
	}
	h := &historyWriter{w: w, pace: pace, checked: map[ordered.File]bool{}}
	defer h.close()
	if err := p.consume(func(shard *shardPicture) error { return shard.write(h) }); err != nil {
		return err
	} else if _, err := w.Write([]byte{asEnd, 0, 0, 0}); err != nil {
		return err
	}
	w.Then(func() error { return p.shelve(w, h.all, pace) })
	return h.finish()
}

func (p *shardPicture) write(h *historyWriter) error {
	w := h.w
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
			err = writeCollection(h, f.forks[i], f.closed != nil && f.closed[i])
		}
		if f.close(); err != nil {
			return err
		}
		h.pace()
	}
	return nil
}

func writeCollection(h *historyWriter, rows *ordered.Collection, closed bool) error {
	w, at := h.w, rows.Memo()
	switch {
	case closed && rows.Len() > 0:
		_, err := w.Write(rows.AppendOutline([]byte{inHistory}))
		h.add(rows)
		return err
	case rows.Bytes() < minImageBytes:
		if err := h.vouch(rows); err != nil {
			return err
		}
		_, err := w.Write([]byte{inStream})
		return errors.Join(err, rows.WriteImage(&pacedWriter{Writer: w, pace: h.pace}))
	// A publication's may be in a file with history. One that has rotted would refuse the next start, and every backup.
	case at.File == 0 || at.Size != w.Size(at.File) || !w.Sound(at.File, h.pace) || !w.Keep(at.File):
		if err := h.vouch(rows); err != nil {
			return err
		} else if err := writeImages(w, []parcel{{write: rows.Drain, to: []*ordered.Location{at}}}, h.pace); err != nil {
			return err
		}
	}
	_, err := w.Write(binary.AppendUvarint(binary.AppendUvarint([]byte{inImage}, at.File), uint64(at.Size)))
	return err
}

func readCollection(r SnapshotReader, stream *bufio.Reader, warming *int) (*ordered.Collection, error) {
	switch where, err := stream.ReadByte(); {
	case err != nil:
		return nil, err
	case where == inStream:
		return ordered.ReadImage(stream)
	case where == inHistory:
		return ordered.ReadOutline(stream)
	}
	id, err := binary.ReadUvarint(stream)
	size, sizeErr := binary.ReadUvarint(stream)
	if err = errors.Join(err, sizeErr); err != nil {
		return nil, err
	}
	return loadImage(r, ordered.Location{File: id, Size: int(size)}, warming)
}

func readNumbers(stream *bufio.Reader) (numbers [3]uint64, err error) {
	for i := 0; i < len(numbers) && err == nil; i++ {
		numbers[i], err = binary.ReadUvarint(stream)
	}
	return numbers, err
}

type pacedWriter struct {
	io.Writer
	pace    func()
	written int
}

func (w *pacedWriter) Write(b []byte) (int, error) {
	w.pace()
	w.written += len(b)
	return w.Writer.Write(b)
}

// Restore reads a snapshot into an empty keyspace.
func (k *Keyspace) Restore(r SnapshotReader) error {
	stream := bufio.NewReader(r)
	var buf []byte
	var warming int
	var history []*ordered.Collection
	next := func() (*ordered.Collection, error) {
		rows, err := readCollection(r, stream, &warming)
		if err == nil && rows.Shelved() {
			history = append(history, rows)
		}
		return rows, err
	}
	for {
		var head [4]byte
		if _, err := io.ReadFull(stream, head[:]); err != nil {
			return err
		} else if head[0] == asEnd {
			k[0].warming.Store(warming > 0)
			return readHistory(r, stream, history)
		}
		numbers, err := readNumbers(stream)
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
			if v, err = readLarge(v, next); err != nil {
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
