package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/laurel/laurel/internal/vfs"
)

// An archive is a snapshot in one piece, as a backup or on its way to another
// node: a header, the manifest and its checksum, and then each file as it lies.
var archiveName = fileName{kind: kind{"archive", "LAURELAR"}}

// An Archive reads out the latest snapshot, and fails if a file of it is damaged.
type Archive struct {
	*io.PipeReader
	size int64
	note []byte
}

// Size returns how many bytes there are in all.
func (a *Archive) Size() int64 { return a.size }

// Note returns what the snapshot was committed with, which is not among those bytes.
func (a *Archive) Note() []byte { return a.note }

// OpenArchive returns the latest snapshot. Its files stay in the folder until it is read or closed.
func (j *Journal) OpenArchive() (*Archive, error) {
	m, release, err := j.pin()
	if err != nil {
		return nil, err
	}
	var listing bytes.Buffer
	_ = (&manifest{manifestFields: m.manifestFields, images: m.images}).encode(&listing) // memory takes all
	head := append(header{name: archiveName, size: int64(listing.Len())}.encode(), listing.Bytes()...)
	head = order.AppendUint32(head, checksum(listing.Bytes()))

	r, w := io.Pipe()
	go func() {
		_, err := w.Write(head)
		for name, want := range m.files() {
			if err != nil {
				break
			} else if err = j.folder.send(w, name, want); errors.As(err, new(*Damage)) {
				j.folder.mappings.recheck(name.id)
			}
		}
		release()
		w.CloseWithError(err)
	}()
	return &Archive{r, int64(len(head)) + m.snapshotBytes(), m.note}, nil
}

func (d *folder) send(w io.Writer, name fileName, want fingerprint) error {
	f, err := d.open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return copyFinished(w, io.NewSectionReader(f, 0, f.size), f.path, want)
}

// copyFinished copies a whole file. If that is not the one wanted, it holds back the trailer.
func copyFinished(w io.Writer, r io.Reader, path string, want fingerprint) error {
	sum, end, trailer := crc32.New(castagnoli), want.Size-trailerBytes, make([]byte, trailerBytes)
	_, err := io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(r, end), make([]byte, ioBytes))
	if err = cmp.Or(err, readFull(r, trailer, path)); err != nil {
		return err
	} else if sum.Sum32() != want.Checksum || !bytes.Equal(trailer, encodeTrailer(end-payloadOffset, want.Checksum)) {
		return damaged(path, "it does not match its checksum")
	}
	_, err = w.Write(trailer)
	return err
}

func readFull(r io.Reader, b []byte, path string) error {
	_, err := io.ReadFull(r, b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged(path, "it is cut short")
	}
	return err
}

// readArchive verifies an archive, and has store deal with each file by calling take once.
func readArchive(r io.Reader, store func(name fileName, want fingerprint, take func(io.Writer) error) error) (m manifest, err error) {
	const path = "the backup"
	defer func() {
		if damage, ok := errors.AsType[*Damage](err); ok && damage.Path == path {
			damage.remedy = "use another"
		}
	}()
	r, head, sum := bufio.NewReaderSize(r, ioBytes), make([]byte, headerBytes), make([]byte, 4)
	if err := readFull(r, head, path); err != nil {
		return m, err
	}
	h, err := decodeHeader(head, archiveName, path)
	if err != nil {
		return m, err
	}
	listing, err := io.ReadAll(io.LimitReader(r, h.size))
	if err = cmp.Or(err, readFull(r, sum, path)); err != nil {
		return m, err
	} else if order.Uint32(sum) != checksum(listing) || m.decode(bytes.NewReader(listing)) != nil {
		return m, damaged(path, "its list of files does not match its checksum")
	}
	for name, want := range m.files() {
		if err := store(name, want, func(w io.Writer) error { return copyFinished(w, r, path, want) }); err != nil {
			return m, err
		}
	}
	if _, err = r.Read(sum); err == nil {
		return m, damaged(path, "it goes on past its end")
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	return m, err
}

// VerifyArchive reads an archive to its end, and refuses one that is damaged, cut off or of a newer format.
func VerifyArchive(r io.Reader) error {
	_, err := readArchive(r, func(_ fileName, _ fingerprint, take func(io.Writer) error) error { return take(io.Discard) })
	return err
}

// ReadArchive makes the snapshot that of an archive, in place of anything written to it.
func (w *SnapshotWriter) ReadArchive(r io.Reader) error {
	j := w.journal
	m, err := readArchive(r, func(name fileName, want fingerprint, take func(io.Writer) error) error {
		if err := w.usable(); err != nil {
			return err
		} else if !j.manifest.needs(name) {
			return j.folder.receive(name, take)
		} else if want != j.manifest.Stream && want != j.manifest.images[name.id] {
			return fmt.Errorf("another %s is in use in %s", name, j.folder.path)
		}
		return take(io.Discard)
	})
	if err == nil {
		w.received, w.images = m.Stream, m.images
	}
	return err
}

func (d *folder) receive(name fileName, take func(io.Writer) error) error {
	f, err := d.Create(name.String())
	if err != nil {
		return err
	}
	defer f.Close()
	if err := take(&sink{file: f}); err != nil {
		return err
	}
	return f.Sync()
}

// Unpack makes a data folder of an archive. It refuses a folder that holds
// anything, as it might replace or remove that, and after any other failure leaves none of its files.
func Unpack(o Options, r io.Reader) error {
	return withFolder(o, func(d *folder, o Options) error {
		names, err := d.List()
		if err != nil {
			return err
		}
		for _, name := range names {
			if name != vfs.LockName && name != "lost+found" { // which a new volume has
				return fmt.Errorf("data folder %s already holds data, such as %q; choose an empty one", d.path, name)
			}
		}
		// Until the manifest is there, a server refuses the folder. So a crash restores no half.
		m, err := readArchive(r, func(name fileName, _ fingerprint, take func(io.Writer) error) error { return d.receive(name, take) })
		if err == nil {
			err = d.begin(&m, o.SegmentBytes)
		}
		if err != nil {
			return errors.Join(err, d.empty())
		}
		return nil
	})
}
