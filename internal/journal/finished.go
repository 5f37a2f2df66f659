package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/laurel/laurel/internal/vfs"
)

// Streams, images and manifests are finished files: written once, as a header,
// a payload in one piece, and a trailer with the checksum of both.
const (
	payloadOffset = 4096 // a page, so that an image can be mapped
	trailerBytes  = 20
	trailerMagic  = "LAURELFN"

	// syncEveryBytes keeps little of a snapshot unsynced. The log's fsyncs
	// share the disk with it, and would wait behind a large flush.
	syncEveryBytes = 4 << 20
)

// A fingerprint identifies a finished file. The manifest lists them, so that a
// sound file from some other snapshot is refused too.
type fingerprint struct {
	ID       uint64
	Size     int64
	Checksum uint32
}

func encodeTrailer(payloadBytes int64, sum uint32) []byte {
	return append(order.AppendUint32(order.AppendUint64(nil, uint64(payloadBytes)), sum), trailerMagic...)
}

// A fileWriter takes the payload of a finished file. Its errors are sticky.
type fileWriter struct {
	*bufio.Writer
	sink sink
}

// createFinished starts the file that will be known as name, at stagedAs.
func (d *folder) createFinished(name fileName, stagedAs string) (*fileWriter, error) {
	f, err := d.Create(stagedAs)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{sink: sink{file: f, fingerprint: fingerprint{ID: name.id}}}
	w.Writer = bufio.NewWriterSize(&w.sink, ioBytes)
	page := make([]byte, payloadOffset)
	copy(page, header{name: name}.encode())
	_, _ = w.Write(page) // only buffered
	return w, nil
}

// writeFinished is createFinished, write and finish.
func (d *folder) writeFinished(name fileName, stagedAs string, write func(io.Writer) error) (fingerprint, error) {
	w, err := d.createFinished(name, stagedAs)
	if err != nil {
		return fingerprint{}, err
	}
	defer w.close()
	if err := write(w); err != nil {
		return fingerprint{}, err
	}
	return w.finish()
}

// finish adds the trailer, and syncs the file.
func (w *fileWriter) finish() (fingerprint, error) {
	if err := w.Flush(); err != nil {
		return fingerprint{}, err
	}
	s := &w.sink
	if _, err := s.file.WriteAt(encodeTrailer(s.Size-payloadOffset, s.Checksum), s.Size); err != nil {
		return fingerprint{}, err
	}
	s.Size += trailerBytes
	return s.fingerprint, s.file.Sync()
}

// close has no error to give: the file is either synced or abandoned.
func (w *fileWriter) close() { _ = w.sink.file.Close() }

// A sink appends to a file, and checksums and syncs as it goes.
type sink struct {
	file vfs.File
	fingerprint
}

func (s *sink) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		part := p[n:min(len(p), n+int(syncEveryBytes-s.Size%syncEveryBytes))]
		if _, err := s.file.WriteAt(part, s.Size); err != nil {
			return n, err
		}
		n += len(part)
		s.Size += int64(len(part))
		s.Checksum = crc32.Update(s.Checksum, castagnoli, part)
		if s.Size%syncEveryBytes == 0 {
			err = s.file.Sync()
		}
	}
	return n, err
}

// readFinished verifies a whole file, and only then lets read see its payload.
// want is nil for the manifest, which nothing else lists.
func (d *folder) readFinished(name fileName, want *fingerprint, read func(io.Reader) error) error {
	f, err := d.open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	got, err := f.verify()
	if err != nil {
		return err
	}
	if want != nil && got != *want {
		return f.damaged("it is not the file that the manifest lists")
	}
	length := f.size - payloadOffset - trailerBytes
	if err := read(bufio.NewReaderSize(io.NewSectionReader(f, payloadOffset, length), int(min(length, ioBytes)))); err != nil {
		return fmt.Errorf("loading %s: %w", f.path, err)
	}
	return nil
}

func (f *file) verify() (fingerprint, error) {
	if _, err := f.readHeader(); err != nil {
		return fingerprint{}, err
	}
	end := f.size - trailerBytes
	if end < payloadOffset {
		return fingerprint{}, f.cutShort()
	}
	sum := crc32.New(castagnoli)
	_, err := io.CopyBuffer(sum, io.NewSectionReader(f, 0, end), make([]byte, min(end, ioBytes)))
	trailer := make([]byte, trailerBytes)
	if err := cmp.Or(err, f.readAt(trailer, end)); err != nil {
		return fingerprint{}, err
	}
	return fingerprint{f.name.id, f.size, sum.Sum32()}, checkTrailer(f.path, trailer, end, sum.Sum32())
}

// checkTrailer holds a file's trailer to the length and the checksum of all before it.
func checkTrailer(path string, trailer []byte, end int64, sum uint32) error {
	if !bytes.HasSuffix(trailer, []byte(trailerMagic)) {
		return damaged(path, "it does not end with a trailer")
	} else if !bytes.Equal(trailer, encodeTrailer(end-payloadOffset, sum)) {
		return damaged(path, "it does not match its checksum")
	}
	return nil
}
