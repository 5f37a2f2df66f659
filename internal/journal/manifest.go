package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"syscall"
)

// The manifest says which files make up the data. Every folder has one from
// the start, so that a missing file is never mistaken for an empty database.
type manifest struct {
	manifestFields
	images map[uint64]fingerprint
}

// manifestFields start a manifest's payload. The images' fingerprints follow.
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
	images := slices.SortedFunc(maps.Values(m.images), func(a, b fingerprint) int { return cmp.Compare(a.ID, b.ID) })
	return errors.Join(binary.Write(w, order, m.manifestFields), binary.Write(w, order, images))
}

func (m *manifest) decode(r io.Reader) error {
	if err := binary.Read(r, order, &m.manifestFields); err != nil {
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
