package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"syscall"
)

// The manifest says which files make up the data. Every folder has one from
// the start, so that a missing file is never mistaken for an empty database.
type manifest struct {
	manifestFields
	note   []byte // the caller's
	images map[uint64]fingerprint
}

// manifestFields start a manifest's payload. The note follows, after its length, and then the images' fingerprints.
type manifestFields struct {
	Position     uint64      // of the last record that the snapshot holds
	FirstSegment uint64      // where the records after that begin
	LastID       uint64      // the highest given to a stream or an image
	Stream       fingerprint // zero if there is no snapshot
}

// needs reports whether a file is in the snapshot, or in the log after it.
func (m *manifest) needs(name fileName) bool {
	switch name.kind {
	case segmentKind:
		return name.id >= m.FirstSegment
	case streamKind:
		return name.id == m.Stream.ID
	default:
		_, ok := m.images[name.id]
		return ok
	}
}

func (m *manifest) snapshotBytes() int64 {
	total := m.Stream.Size
	for _, image := range m.images {
		total += image.Size
	}
	return total
}

func (m *manifest) encode(w io.Writer) error {
	note := append(order.AppendUint32(nil, uint32(len(m.note))), m.note...)
	return errors.Join(binary.Write(w, order, m.manifestFields), binary.Write(w, order, note), binary.Write(w, order, m.sortedImages()))
}

func (m *manifest) sortedImages() []fingerprint {
	return slices.SortedFunc(maps.Values(m.images), func(a, b fingerprint) int { return cmp.Compare(a.ID, b.ID) })
}

// files yields those of the snapshot, the stream first.
func (m *manifest) files() iter.Seq2[fileName, fingerprint] {
	return func(yield func(fileName, fingerprint) bool) {
		more := yield(fileName{streamKind, m.Stream.ID}, m.Stream)
		for _, image := range m.sortedImages() {
			more = more && yield(fileName{imageKind, image.ID}, image)
		}
	}
}

func (m *manifest) decode(r io.Reader) (err error) {
	var noteBytes uint32
	if err := cmp.Or(binary.Read(r, order, &m.manifestFields), binary.Read(r, order, &noteBytes)); err != nil {
		return err
	}
	if m.note, err = io.ReadAll(io.LimitReader(r, int64(noteBytes))); err != nil {
		return err
	}
	m.images = map[uint64]fingerprint{}
	for {
		var image fingerprint
		if err := binary.Read(r, order, &image); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m.images[image.ID] = image
	}
}

// stageManifest writes m beside the current manifest, which stays in force.
func (d *folder) stageManifest(m *manifest) error {
	_, err := d.writeFinished(manifestName, stagedManifest, m.encode)
	return err
}

// installManifest puts the staged manifest in force. After any error but
// ErrDiskFull, nobody knows which of the two the next start will find.
func (d *folder) installManifest() error {
	// The names of the files that it lists must reach the disk before it does.
	if err := d.Sync(); err != nil {
		return err
	}
	if err := d.Rename(stagedManifest, manifestName.String()); errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("%w: %w", ErrDiskFull, err)
	} else if err != nil {
		return err
	}
	return d.Sync()
}
