package keyspace

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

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
// deadline, the key's length and a number, as varints, and the key. The layout
// says what that number is, and what follows.
const (
	asBytes  = iota // the length of the bytes that follow
	asInline        // unused; an image follows
	asImage         // an image's id
)

// Write writes the picture and closes it. It calls pace often.
func (p *Picture) Write(w SnapshotWriter, pace func()) (err error) {
	for i := range p.shards {
		if err == nil {
			err = p.shards[i].write(w, pace)
		}
		p.shards[i].close()
	}
	return err
}

func (p *shardPicture) write(w SnapshotWriter, pace func()) error {
	var head []byte
	var v Value
	for row := range p.keys.All() {
		entry := func(layout byte, n uint64) error {
			head = append(head[:0], layout, byte(p.db), byte(v.Type), v.Form)
			for _, number := range [...]uint64{uint64(v.Deadline), uint64(len(row.Name)), n} {
				head = binary.AppendUvarint(head, number)
			}
			head = append(head, row.Name...)
			_, err := w.Write(head)
			return err
		}
		var err error
		if handle, large := v.decode(row.Value); large {
			f := p.claim(handle)
			v.Form = max(v.Form, f.object.form) // the row may be from before a promise was settled
			err = p.writeLarge(w, f, entry, pace)
		} else if err = entry(asBytes, uint64(len(v.Bytes))); err == nil {
			_, err = w.Write(v.Bytes)
		}
		if err != nil {
			return err
		}
		pace()
	}
	return nil
}

func (p *shardPicture) writeLarge(w SnapshotWriter, f *frozen, entry func(byte, uint64) error, pace func()) error {
	defer f.view.Close()
	write := func(w io.Writer) error { return f.view.WriteImage(pacedWriter{w, pace}) }
	switch {
	case f.view.Len() == 0: // a promise that came to nothing
		return nil
	case f.view.Bytes() < minImageBytes:
		return errors.Join(entry(asInline, 0), write(w))
	case f.image.id != 0 && f.image.edits == f.edits && w.Keep(f.image.id):
		return entry(asImage, f.image.id)
	}
	id, err := w.Image(write)
	if err != nil {
		return err
	}
	p.lock.Lock()
	f.object.image = image{id, f.edits}
	p.lock.Unlock()
	return entry(asImage, id)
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
		if err != nil || layout > asImage || db >= Databases || int(t) >= len(typeNames) {
			return errors.Join(fmt.Errorf("unknown snapshot entry %v", head), err)
		}
		size := keyLen
		if layout == asBytes {
			size += int(n)
		}
		buf = slices.Grow(buf[:0], size)[:size]
		if _, err := io.ReadFull(stream, buf); err != nil {
			return err
		}
		v := Value{Type: t, Bytes: buf[keyLen:]}
		read := func(from io.Reader) error {
			rows, err := ordered.ReadImage(from)
			if err == nil {
				v = Of(t, rows)
			}
			return err
		}
		switch layout {
		case asInline:
			err = read(stream)
		case asImage:
			if err = r.Image(n, read); err == nil {
				v.object.image.id = n
			}
		}
		if err != nil {
			return err
		}
		v.Form, v.Deadline = head[3], int64(numbers[0])
		k[StripeOf(buf[:keyLen])].Shard(db).Set(buf[:keyLen], Value{}, v)
	}
}
